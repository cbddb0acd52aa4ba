"""The routes of SMART App Launch."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from cds_service.application.errors import LaunchCookieError
from cds_service.application.smart.launch import (
    SIGN_IN_TIMEOUT_SECONDS,
    AuthorizationResponse,
    SmartLauncher,
    hash_secret,
)
from cds_service.store.expiring import ExpiringStore
from cds_service.web.access import Access, declare_access
from cds_service.web.errors import get_status
from cds_service.web.pages import (
    build_href,
    create_page_blueprint,
    get_public_origin,
    render_problem_page,
)
from cds_service.web.runtime import Runtime
from cds_service.web.smart.cookies import set_cookie, start_session


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, settings = create_page_blueprint("smart", runtime.settings), runtime.settings
    store, session_manager = ExpiringStore(runtime.database), runtime.sessions
    launcher = SmartLauncher(store, runtime.content, settings.fhir_servers, settings)

    @blueprint.get("/smart/launch", endpoint="launch")
    @declare_access(Access.PUBLIC)
    def start_launch() -> ResponseReturnValue:
        issuer, launch_token = request.args.get("iss", ""), request.args.get("launch") or None
        if not (issuer.rstrip("/") or launch_token):
            return render_template("standalone.html", servers=launcher.fhir_servers)
        url, state, verifier = launcher.start_launch(issuer, launch_token, _get_redirect_uri())
        response, callback_path = redirect(url), build_href("smart.callback")
        set_cookie(
            response, _get_cookie_name(state), verifier, callback_path, SIGN_IN_TIMEOUT_SECONDS
        )
        return response

    @blueprint.get("/smart/callback", endpoint="callback")
    @declare_access(Access.PUBLIC)
    def complete_launch() -> ResponseReturnValue:
        query = request.args
        authorization = AuthorizationResponse(
            query.get("state", ""), query.get("code"), query.get("error"), query.get("iss")
        )
        cookie_name = _get_cookie_name(authorization.state)
        verifier = request.cookies.get(cookie_name, "")
        try:
            context, grant = launcher.complete_launch(authorization, verifier, _get_redirect_uri())
        except LaunchCookieError as error:
            launch_url = build_href("smart.launch", iss=error.fhir_base, launch=error.launch_token)
            return render_problem_page(get_status(error), str(error), launch_url)
        response = start_session(session_manager, context, grant)
        set_cookie(response, cookie_name, "", build_href("smart.callback"), 0)
        return response

    return blueprint


def _get_redirect_uri() -> str:
    return get_public_origin() + build_href("smart.callback")


def _get_cookie_name(state: str) -> str:
    return f"cds_launch_{hash_secret(state)[:16]}"
