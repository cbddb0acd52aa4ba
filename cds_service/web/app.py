"""Builds the Flask application."""

from flask import Flask

from cds_service.content.catalog import Content
from cds_service.content.loading import load_site_content
from cds_service.web.access import Access, declare_access
from cds_service.web.api import jwks_routes, questionnaire_routes
from cds_service.web.api import routes as api_routes
from cds_service.web.cds_hooks import feedback_routes
from cds_service.web.cds_hooks import routes as hook_routes
from cds_service.web.middleware.admission import register_admission
from cds_service.web.middleware.authentication import register_authentication
from cds_service.web.middleware.cors import register_cors
from cds_service.web.middleware.instrumentation import register_instrumentation
from cds_service.web.models import calculator_routes, model_card_routes
from cds_service.web.observability import health_routes, metrics_routes
from cds_service.web.pages import configure_templates
from cds_service.web.patient import routes as patient_routes
from cds_service.web.responses import build_error_response
from cds_service.web.runtime import Runtime, create_runtime
from cds_service.web.settings import WebSettings
from cds_service.web.smart import routes as smart_routes


def create_app(settings: WebSettings | None = None, content: Content | None = None) -> Flask:
    """The entry point of a web process. Loads each omitted argument from the environment."""
    return build_app(create_runtime(settings or WebSettings.load(), content or load_site_content()))


def build_app(runtime: Runtime) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = runtime.settings.max_body_bytes
    app.register_error_handler(Exception, build_error_response)
    configure_templates(app, runtime.settings)
    declare_access(Access.PUBLIC)(app.view_functions["static"])

    # Requests pass through these in order. Instrumentation is first, so that it times rejected
    # requests too. Authentication precedes admission, so that an unknown caller cannot make the
    # service read a body or acquire a concurrency slot.
    register_instrumentation(app, runtime)
    register_cors(app, runtime.settings.cors_origins)
    register_authentication(app, runtime)
    register_admission(app, runtime)

    app.register_blueprint(hook_routes.create_blueprint(runtime))
    app.register_blueprint(feedback_routes.create_blueprint(runtime))
    app.register_blueprint(api_routes.create_blueprint(runtime))
    app.register_blueprint(questionnaire_routes.create_blueprint(runtime))
    app.register_blueprint(smart_routes.create_blueprint(runtime))
    app.register_blueprint(patient_routes.create_blueprint(runtime))
    app.register_blueprint(calculator_routes.create_blueprint(runtime))
    app.register_blueprint(model_card_routes.create_blueprint(runtime))
    app.register_blueprint(health_routes.create_blueprint(runtime))
    app.register_blueprint(metrics_routes.create_blueprint(runtime))
    if runtime.settings.backend_key:
        app.register_blueprint(jwks_routes.create_blueprint(runtime.settings.backend_key))
    return app
