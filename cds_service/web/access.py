"""The access level that each route declares. Authentication, CORS and admission all follow it."""

from collections.abc import Callable
from enum import Enum, auto

from flask import current_app, request
from werkzeug.exceptions import MethodNotAllowed
from werkzeug.routing import RequestRedirect

_ACCESS_ATTRIBUTE = "declared_access"
_CLIENT_NAMESPACES = ("/cds-services", "/api/")
"""An unknown path under these gets 401 before 404. They never apply to a path that has a route."""


class Access(Enum):
    PUBLIC = auto()
    """No credentials. The route must not read a chart."""
    CLIENT_JWT = auto()
    """A CDS client that sends a JWT from a trusted issuer."""
    ANONYMOUS_CLIENT = auto()
    """A CDS client without credentials: discovery under CDS_OPEN_DISCOVERY."""
    SMART_SESSION = auto()
    """A browser with a SMART session. The view checks the session cookie itself."""


def declare_access[View: Callable[..., object]](access: Access) -> Callable[[View], View]:
    """Returns the decorator that every view needs: a route without it is refused with 403."""

    def mark_view(view: View) -> View:
        setattr(view, _ACCESS_ATTRIBUTE, access)
        return view

    return mark_view


def get_declared_access(view: Callable[..., object]) -> Access | None:
    return getattr(view, _ACCESS_ATTRIBUTE, None)


def get_request_access() -> Access | None:
    """Returns the access level of the current request, or None if its route declares none."""
    if endpoint := request.endpoint or _find_endpoint_for_allowed_method():
        return get_declared_access(current_app.view_functions[endpoint])
    return Access.CLIENT_JWT if request.path.startswith(_CLIENT_NAMESPACES) else Access.PUBLIC


def is_client_request() -> bool:
    """Returns whether the current request is for the hooks or the JSON API."""
    return get_request_access() in (Access.CLIENT_JWT, Access.ANONYMOUS_CLIENT)


def _find_endpoint_for_allowed_method() -> str | None:
    """Returns the endpoint at the request's path, if routing failed only on the HTTP method."""
    if not isinstance(request.routing_exception, MethodNotAllowed):
        return None
    try:
        # Flask adds OPTIONS to every route.
        rule, _ = current_app.url_map.bind("").match(request.path, "OPTIONS", return_rule=True)
    except RequestRedirect:
        return None  # The path matches a route only after its repeated slashes are merged.
    return str(rule.endpoint)
