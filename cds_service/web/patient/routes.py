"""The routes of the patient page: viewing, previewing, saving and downloading answers."""

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import json
from werkzeug.exceptions import NotFound

from cds_service.application.errors import (
    InvalidAnswersError,
    SubmissionError,
    UnconfirmedReplacementError,
)
from cds_service.application.smart.chart_review import ChartReview, resume_review, start_review
from cds_service.application.smart.encrypted_store import generate_secret
from cds_service.application.smart.form_submission import (
    export_submission,
    has_unsaved_results,
    pop_saved_count,
    save_submission,
)
from cds_service.application.smart.sessions import SmartSession
from cds_service.web.access import Access, declare_access
from cds_service.web.errors import get_status
from cds_service.web.pages import build_href, create_page_blueprint
from cds_service.web.patient.figure_sizes import FIGURE_WIDTHS
from cds_service.web.patient.note import build_note
from cds_service.web.patient.view import PatientView
from cds_service.web.runtime import Runtime
from cds_service.web.smart.cookies import resume_session

# matplotlib takes longer to import than the rest of the service.
lazy from cds_service.web.patient import figures

# `visit_id` is the session id. The URL rule keeps that name, as a label in metrics and logs.
_SESSION_PATH = "/smart/app/<visit_id>"


def create_blueprint(runtime: Runtime) -> Blueprint:
    blueprint, content = create_page_blueprint("patient", runtime.settings), runtime.content

    def load_review(session_id: str) -> tuple[SmartSession, ChartReview]:
        session = resume_session(runtime.sessions, session_id)
        return session, resume_review(session, request.form.to_dict(flat=False), content)

    @blueprint.get(f"{_SESSION_PATH}/")
    @declare_access(Access.SMART_SESSION)
    def show_page(visit_id: str) -> str:
        session = resume_session(runtime.sessions, visit_id)
        review = start_review(session, runtime.sessions.connect_ehr(session), content)
        return _render_page(session, review, saved_count=pop_saved_count(session))

    @blueprint.post(f"{_SESSION_PATH}/")
    @declare_access(Access.SMART_SESSION)
    def preview_answers(visit_id: str) -> str:
        return _render_page(*load_review(visit_id))

    @blueprint.post(f"{_SESSION_PATH}/save")
    @declare_access(Access.SMART_SESSION)
    def save_answers(visit_id: str) -> ResponseReturnValue:
        session, review = load_review(visit_id)
        try:
            save_submission(review, session, _get_page_id(), runtime.sessions.connect_ehr(session))
        except SubmissionError as error:
            # The download is offered only where the user cannot correct the cause.
            is_correctable = isinstance(error, InvalidAnswersError | UnconfirmedReplacementError)
            html = _render_page(
                session, review, error_message=str(error), can_download=not is_correctable
            )
            return html, get_status(error)
        return redirect(build_href("patient.show_page", visit_id=visit_id), 303)

    @blueprint.post(f"{_SESSION_PATH}/download")
    @declare_access(Access.SMART_SESSION)
    def download_answers(visit_id: str) -> ResponseReturnValue:
        session, review = load_review(visit_id)
        try:
            bundle = export_submission(review, session, _get_page_id())
        except SubmissionError as error:
            html = _render_page(session, review, error_message=str(error), can_download=True)
            return html, get_status(error)
        body = json.format(json.encode(bundle))
        headers = {"Content-Disposition": "attachment; filename=depression-answers.json"}
        return Response(body, headers=headers, mimetype="application/fhir+json")

    @blueprint.get(f"{_SESSION_PATH}/history")
    @declare_access(Access.SMART_SESSION)
    def show_history(visit_id: str) -> str:
        return render_template("history.html", view=PatientView(load_review(visit_id)[1]))

    @blueprint.get(
        f"{_SESSION_PATH}/<any(all, recent, risk):figure>-<any(wide, medium, narrow):size>.svg"
    )
    @declare_access(Access.SMART_SESSION)
    def show_figure(visit_id: str, figure: str, size: str) -> Response:
        course = PatientView(load_review(visit_id)[1]).course
        if figure == "risk":
            if course.risk_history is None:
                raise NotFound("There are no earlier assessments.")
            svg = figures.render_risk_history(
                course.risk_history, course.full_timeline, FIGURE_WIDTHS[size]
            )
        else:
            # The page adds `neutral` if its unsaved answers withhold reassurance.
            is_withheld = course.assessment.withholds_reassurance or "neutral" in request.args
            timeline = course.get_timeline(figure)
            svg = figures.render_timeline(timeline, FIGURE_WIDTHS[size], is_withheld=is_withheld)
        headers = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
        return Response(svg, headers=headers, mimetype="image/svg+xml")

    return blueprint


def _get_page_id() -> str:
    return request.form.get("page", "")


def _render_page(
    session: SmartSession,
    review: ChartReview,
    *,
    saved_count: int | None = None,
    error_message: str = "",
    can_download: bool = False,
) -> str:
    view = PatientView(review)
    return render_template(
        "patient.html",
        smart_session=session,
        view=view,
        page_id=_get_page_id() or generate_secret(),
        note=build_note(view),
        figure_widths=FIGURE_WIDTHS,
        can_save=has_unsaved_results(review, session),
        saved_count=saved_count,
        error_message=error_message,
        can_download=can_download,
    )
