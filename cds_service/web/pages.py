"""The security headers, links, template filters and error page of all HTML pages."""

from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, current_app, render_template, request, url_for
from jinja2 import StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from cds_service import __version__
from cds_service.advice.rendering.formatting import (
    format_count,
    format_date,
    format_list,
    lowercase_label,
)
from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.store.database import StoreError
from cds_service.web.models.input_rows import UNBOUNDED_MAX
from cds_service.web.responses import convert_error
from cds_service.web.settings import WebSettings

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image").enable("table")
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
)
_DATABASE_UNAVAILABLE_MESSAGE = (
    "The app's database is unavailable, so nothing is known about this patient."
)


@lru_cache(maxsize=256)
def _render_markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def build_href(endpoint: str, **values: Any) -> str:
    """Returns the path of `endpoint` for the browser, including any prefix that a proxy strips."""
    prefix = "" if request.script_root else urlsplit(current_app.config["PUBLIC_URL"]).path
    return f"{prefix}{url_for(endpoint, **values)}"


def get_public_origin() -> str:
    parts = urlsplit(current_app.config["PUBLIC_URL"] or request.host_url)
    return f"{parts.scheme}://{parts.netloc}"


def configure_templates(app: Flask, settings: WebSettings) -> None:
    app.config["PUBLIC_URL"] = settings.public_url or ""
    # By default a missing attribute renders as nothing, which would silently omit a warning.
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        build_href=build_href,
        format_count=format_count,
        version=__version__,
        UNBOUNDED_MAX=UNBOUNDED_MAX,
    )
    app.jinja_env.filters.update(
        render_markdown=_render_markdown,
        format_date=format_date,
        format_list=format_list,
        lowercase_label=lowercase_label,
        describe_gap=describe_gap,
    )


def create_page_blueprint(name: str, settings: WebSettings) -> Blueprint:
    """Returns a blueprint whose responses have the security headers and an HTML error page."""
    server_urls = (urlsplit(base_url) for base_url in settings.fhir_servers)
    frame_ancestors = settings.smart_frame_ancestors or dict.fromkeys(
        f"{url.scheme}://{url.netloc}" for url in server_urls
    )
    policy = " ".join((_CONTENT_SECURITY_POLICY, *frame_ancestors))
    blueprint = Blueprint(name, __name__)
    blueprint.register_error_handler(Exception, _render_error_page)

    @blueprint.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", policy)
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return blueprint


def render_problem_page(
    status: int, message: str, new_window_url: str | None = None
) -> tuple[str, int]:
    return render_template("error.html", message=message, new_window_url=new_window_url), status


def _render_error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, StoreError):
        return render_problem_page(503, _DATABASE_UNAVAILABLE_MESSAGE)
    http_error = convert_error(error)
    return render_problem_page(http_error.code or 500, str(http_error.description))
