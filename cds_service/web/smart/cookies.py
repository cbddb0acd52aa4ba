"""Binds a SMART session to one browser, with a cookie and a CSRF token."""

import secrets

from flask import redirect, request
from werkzeug import Response
from werkzeug.exceptions import BadRequest

from cds_service.application.smart.sessions import LaunchContext, SessionManager, SmartSession
from cds_service.auth.smart_oauth import LaunchGrant
from cds_service.web.pages import build_href, get_public_origin

_SESSION_COOKIE_NAME = "cds_visit"


def start_session(
    manager: SessionManager, context: LaunchContext, grant: LaunchGrant | None = None
) -> Response:
    """Returns a redirect to the new session's page, with a cookie for that path alone."""
    session_id, secret = manager.create_session(context, grant)
    path = build_href("patient.show_page", visit_id=session_id)
    response = redirect(path, 303)
    set_cookie(response, _SESSION_COOKIE_NAME, secret, path, manager.lifetime_seconds)
    return response


def resume_session(manager: SessionManager, session_id: str) -> SmartSession:
    """Loads the session with the request's cookie. A POST also needs its CSRF token."""
    session = manager.load_session(session_id, request.cookies.get(_SESSION_COOKIE_NAME, ""))
    if request.method == "POST":
        require_csrf_token(session.csrf_token)
    return session


def require_csrf_token(expected_token: str) -> None:
    if not secrets.compare_digest(request.form.get("csrf", "").encode(), expected_token.encode()):
        raise BadRequest("The form did not come from this page. Reload it and try again.")


def set_cookie(
    response: Response, name: str, value: str, path: str, max_age_seconds: float
) -> None:
    """Sets an HttpOnly cookie, which is also Secure and Partitioned in an iframe or over HTTPS.

    Browsers accept a Partitioned cookie in an EHR's iframe even if they block third-party cookies.
    """
    # Not every browser accepts a Secure cookie from plain HTTP on loopback.
    is_in_iframe = request.headers.get("Sec-Fetch-Dest") == "iframe"
    is_secure = is_in_iframe or get_public_origin().startswith("https:")
    response.set_cookie(
        name,
        value,
        max_age=int(max_age_seconds),
        path=path,
        httponly=True,
        secure=is_secure,
        partitioned=is_secure,
        samesite="None" if is_secure else "Lax",
    )
