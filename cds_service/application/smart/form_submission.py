"""Saves a page's answers, scores and risks to the chart. Saving is idempotent."""

import logging
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager

from cds_service.application.errors import (
    InvalidAnswersError,
    InvalidOutputError,
    InvalidRequestError,
    UnconfirmedReplacementError,
    UnknownAuthorError,
    WriteFailedError,
)
from cds_service.application.smart.chart_review import ChartReview
from cds_service.application.smart.sessions import EhrClient, SmartSession
from cds_service.application.smart.submission_resources import (
    PendingResource,
    build_pending_resources,
)
from cds_service.fhir.serialization.questionnaires import Resource
from cds_service.fhir.serialization.validation import InvalidResourceError, validate_resource
from cds_service.http.transport import FetchError

_LOCK_EXPIRY_SECONDS = 120
_LOCK_TIMEOUT_SECONDS = 20
_LOCK_POLL_SECONDS = 0.05
_log = logging.getLogger(__name__)


def save_submission(
    review: ChartReview, session: SmartSession, page_id: str, ehr: EhrClient
) -> None:
    """Validates every resource, then writes those that `session` has not yet written.

    `page_id` differs each time the page is opened. Raises a SubmissionError on failure.
    """
    _require_valid_answers(review)
    if review.form_state.has_unconfirmed_replacement:
        raise UnconfirmedReplacementError(
            "Not saved yet: this replaces your earlier entry. Check it, and save again."
        )
    if session.context.user_reference is None:
        raise UnknownAuthorError(
            "The EHR did not say who you are, so nothing can be saved in your name."
        )
    pending_resources = _build_resources(review, session, page_id)
    _validate_resources(pending_resources)
    with _hold_save_lock(session):
        _write_resources(pending_resources, session, ehr)
    session.put_value("risks", _fingerprint_risks(review))
    session.put_value("saved", len(pending_resources))


def export_submission(review: ChartReview, session: SmartSession, page_id: str) -> Resource:
    """Returns the unwritten resources as a transaction Bundle, for a user with write access."""
    _require_valid_answers(review)
    references: dict[str, str] = {}
    bundle_entries = []
    for pending_resource in _build_resources(review, session, page_id):
        urn = pending_resource.key.urn
        if (reference := session.store.get_value(urn, str)) is not None:
            references[urn] = reference
        else:
            resource = pending_resource.resolve_references(references)
            request = {"method": "POST", "url": resource["resourceType"]}
            bundle_entries.append({"fullUrl": urn, "resource": resource, "request": request})
    bundle: Resource = {"resourceType": "Bundle", "type": "transaction"}
    return bundle | ({"entry": bundle_entries} if bundle_entries else {})


def has_unsaved_results(review: ChartReview, session: SmartSession) -> bool:
    return bool(review.form_state.completed_forms or _list_unsaved_risks(review, session))


def pop_saved_count(session: SmartSession) -> int | None:
    """Returns the resource count of the last save, and None on later calls."""
    return session.store.pop_value("saved", int)


def _require_valid_answers(review: ChartReview) -> None:
    if review.form_state.errors:
        raise InvalidAnswersError("Correct the marked answers first. Nothing was saved.")


def _fingerprint_risks(review: ChartReview) -> dict[str, str]:
    return {model_id: repr((review.as_of, risk)) for model_id, risk in review.savable_risks.items()}


def _list_unsaved_risks(review: ChartReview, session: SmartSession) -> list[str]:
    """Returns the ids of the models whose risk differs from the one that `session` last saved."""
    saved_fingerprints = session.store.get_value("risks", dict[str, str]) or {}
    return [
        model_id
        for model_id, fingerprint in _fingerprint_risks(review).items()
        if saved_fingerprints.get(model_id) != fingerprint
    ]


def _build_resources(
    review: ChartReview, session: SmartSession, page_id: str
) -> list[PendingResource]:
    if not page_id:
        raise InvalidRequestError("The form is incomplete. Reload the page and try again.")
    model_ids = _list_unsaved_risks(review, session)
    return build_pending_resources(review, model_ids, session.context, page_id)


def _validate_resources(pending_resources: Iterable[PendingResource]) -> None:
    try:
        for pending_resource in pending_resources:
            validate_resource(pending_resource.resource)
    except InvalidResourceError as error:
        _log.error("A save was stopped: %s", error)
        raise InvalidOutputError(_describe_failure(f"{error}. Nothing was written")) from None


@contextmanager
def _hold_save_lock(session: SmartSession) -> Generator[None]:
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    while not session.store.claim_key("saving", _LOCK_EXPIRY_SECONDS):
        if time.monotonic() > deadline:
            raise WriteFailedError(_describe_failure("an earlier save is still under way"))
        time.sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        session.store.release_key("saving")


def _write_resources(
    pending_resources: Sequence[PendingResource], session: SmartSession, ehr: EhrClient
) -> None:
    references: dict[str, str] = {}
    for pending_resource in pending_resources:
        urn = pending_resource.key.urn
        reference = session.store.get_value(urn, str)
        if reference is None:
            attempt_marker = f"tried {pending_resource.key}"
            # The marker remains if an earlier request may have written the resource.
            is_retry = not session.store.claim_key(attempt_marker, session.remaining_seconds)
            try:
                reference = ehr.create_resource(
                    pending_resource.resolve_references(references), is_retry
                )
            except FetchError as error:
                # Only a 4xx status shows that the resource was not written.
                if not is_retry and error.status in range(400, 500):
                    session.store.release_key(attempt_marker)
                progress = _describe_progress(list(references.values()))
                raise WriteFailedError(_describe_failure(f"{error}. {progress}")) from None
            session.put_value(urn, reference)
        references[urn] = reference


def _describe_progress(references: Sequence[str]) -> str:
    resource_types = ", ".join(
        dict.fromkeys(reference.partition("/")[0] for reference in references)
    )
    return f"Only part was written ({resource_types})" if references else "Nothing is confirmed"


def _describe_failure(cause: str) -> str:
    return f"Not saved: {cause}. Your answers are still here."
