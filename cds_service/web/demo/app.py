"""Builds the demonstration app, which shows the cards and pages of simulated patients."""

from typing import Any

from flask import Flask, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadGateway, BadRequest, Conflict
from werkzeug.test import Client

from cds_service.application.smart.encrypted_store import generate_secret
from cds_service.application.smart.launch import parse_app_context
from cds_service.application.smart.sessions import LaunchContext
from cds_service.content.loading import load_site_content
from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import DemoPatient
from cds_service.demo.trained import add_demo_models
from cds_service.web.access import Access, declare_access
from cds_service.web.app import build_app
from cds_service.web.demo.patient_repository import DemoPatientRepository, MemoryEhr
from cds_service.web.demo.worklist import build_worklist
from cds_service.web.pages import build_href, create_page_blueprint
from cds_service.web.runtime import create_runtime
from cds_service.web.settings import WebSettings
from cds_service.web.smart.cookies import require_csrf_token, start_session

_DRUG_LABELS = {
    "312941": "Sertraline 50 mg",
    "349332": "Escitalopram 10 mg",
    "310385": "Fluoxetine 20 mg",
    "313581": "Venlafaxine ER 150 mg",
    "993557": "Bupropion XL 300 mg",
    "312347": "Phenelzine 15 mg",
    "835603": "Tramadol 50 mg",
}
_STATUS_MESSAGES = {
    "accepted": "The suggestion was carried out.",
    "signed": "The order was signed.",
}
_CHART_PATH = "/patients/<patient_id>"


def create_demo_app(repository: DemoPatientRepository | None = None) -> Flask:
    settings = WebSettings(no_auth=True, broker_url=None, fhir_servers=(), public_url=None)
    repository = repository or DemoPatientRepository()
    csrf_token = generate_secret()
    content = add_demo_models(load_site_content())
    runtime = create_runtime(
        settings,
        content,
        lambda session: MemoryEhr(repository.find_patient(session.context.patient_id).chart),
    )
    app, sessions = build_app(runtime), runtime.sessions
    blueprint = create_page_blueprint("demo", settings)

    def post_to_service(path: str, body: object) -> Any:
        response = Client(app).post(f"/cds-services/depression-{path}", json=body)
        if response.status_code != 200:
            raise BadGateway(f"The hook answered {response.status_code}.")
        return response.get_json()

    def fetch_cards(chart: SimulatedChart, hook: str) -> Any:
        drafts = [chart.build_draft(_get_draft_code(), "draft")] if hook != "patient-view" else []
        hook_request = chart.build_hook_request(hook, drafts)
        hook_request["context"]["userId"] = repository.clinician_reference
        return post_to_service(hook, hook_request)["cards"]

    @blueprint.before_request
    def check_csrf_token() -> None:
        if request.method == "POST":
            require_csrf_token(csrf_token)

    @blueprint.get("/", endpoint="index")
    @blueprint.get(_CHART_PATH)
    @declare_access(Access.PUBLIC)
    def show_chart(patient_id: str | None = None) -> str:
        scenario, chart = repository.find_patient(patient_id)[:2]
        draft_code = _get_draft_code() if "draft" in request.args else None
        return render_template(
            "demo.html",
            patients=[(patient, _find_scenario_drug(patient)) for patient in repository.patients],
            chart=chart,
            scenario=scenario,
            cards=fetch_cards(chart, "patient-view"),
            drug_labels=_DRUG_LABELS,
            draft_code=draft_code,
            order_cards=fetch_cards(chart, "order-sign") if draft_code else [],
            status_message=_STATUS_MESSAGES.get(request.args.get("done", "")),
            csrf_token=csrf_token,
        )

    @blueprint.get(f"{_CHART_PATH}/launch")
    @declare_access(Access.PUBLIC)
    def launch_app(patient_id: str) -> ResponseReturnValue:
        chart = repository.find_patient(patient_id).chart
        app_context = parse_app_context(request.args.get("appContext"))
        return_url = build_href(
            "demo.show_chart", patient_id=chart.id, draft=request.args.get("draft")
        )
        context = LaunchContext(
            chart.id, "Practitioner/simulated", None, app_context.finding, return_url
        )
        return start_session(sessions, context)

    @blueprint.post(f"{_CHART_PATH}/accept")
    @declare_access(Access.PUBLIC)
    def accept_suggestion(patient_id: str) -> ResponseReturnValue:
        chart, draft_code = repository.find_patient(patient_id).chart, request.args.get("draft")
        hook = "order-sign" if request.form.get("hook") == "order-sign" else "patient-view"
        suggestions_by_label = {
            suggestion["label"]: (card, suggestion)
            for card in fetch_cards(chart, hook)
            for suggestion in card.get("suggestions", ())
        }
        if (label := request.form.get("suggestion")) not in suggestions_by_label:
            raise Conflict("That suggestion is no longer offered.")
        card, suggestion = suggestions_by_label[label]
        outcome = {"outcome": "accepted", "acceptedSuggestions": [{"id": suggestion["uuid"]}]}
        post_to_service(f"{hook}/feedback", {"feedback": [{"card": card["uuid"], **outcome}]})
        for action in suggestion["actions"]:
            if action["type"] == "delete":
                draft_code = None
            else:
                MemoryEhr(chart).create_resource(_sign_resource(action["resource"]))
        return redirect(
            build_href("demo.show_chart", patient_id=chart.id, draft=draft_code, done="accepted"),
            303,
        )

    @blueprint.post(f"{_CHART_PATH}/sign")
    @declare_access(Access.PUBLIC)
    def sign_order(patient_id: str) -> ResponseReturnValue:
        chart = repository.find_patient(patient_id).chart
        MemoryEhr(chart).create_resource(_sign_resource(chart.build_draft(_get_draft_code())))
        return redirect(build_href("demo.show_chart", patient_id=chart.id, done="signed"), 303)

    @blueprint.get("/worklist")
    @declare_access(Access.PUBLIC)
    def show_worklist() -> Response:
        # The report has its own stricter Content-Security-Policy, which allows its inline script.
        headers = {"Content-Security-Policy": "frame-ancestors 'self'"}
        return Response(
            build_worklist(patient.chart for patient in repository.patients), headers=headers
        )

    @blueprint.post("/reset")
    @declare_access(Access.PUBLIC)
    def reset_patients() -> ResponseReturnValue:
        repository.reset_patients()
        return redirect(build_href("demo.index"), 303)

    app.register_blueprint(blueprint)
    return app


def _find_scenario_drug(patient: DemoPatient) -> str | None:
    """Returns the drug code of the draft order in the patient's scenario, unless it is signed."""
    signed_drugs = [
        resource.get("medicationCodeableConcept")
        for resource in patient.chart.resources
        if resource.get("authoredOn") == patient.chart.format_date(days_ago=0)
    ]
    draft_drugs = (resource["medicationCodeableConcept"] for resource in patient.drafts)
    codes = (drug["coding"][0]["code"] for drug in draft_drugs if drug not in signed_drugs)
    return next((code for code in codes if code in _DRUG_LABELS), None)


def _get_draft_code() -> str:
    if (code := request.args.get("draft", "")) not in _DRUG_LABELS:
        raise BadRequest("Choose a drug from the list.")
    return code


def _sign_resource(resource: dict[str, Any]) -> dict[str, Any]:
    is_draft = resource.get("status") == "draft"
    return resource | {"status": "active", "intent": "order"} if is_draft else resource
