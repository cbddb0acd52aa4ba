"""The errors that use cases raise. `web.errors` maps each to an HTTP status."""

RELAUNCH_ADVICE = "Open the app again from the patient's chart."
SESSION_EXPIRED_MESSAGE = f"This session has ended. {RELAUNCH_ADVICE}"


class UseCaseError(Exception):
    """The message is safe to show to the caller: it holds no chart data and no secret."""


class InvalidRequestError(UseCaseError):
    """The request is malformed, or contradicts itself."""


class RequestTooLargeError(UseCaseError):
    """The request exceeds a documented limit."""


class UnknownServiceError(UseCaseError):
    """No CDS service has the requested id."""


class AccessDeniedError(UseCaseError):
    """This EHR or user may not use the app."""


class PatientMismatchError(UseCaseError):
    """The card's `appContext` and the SMART launch identify different patients."""


class SessionExpiredError(UseCaseError):
    """The SMART session has expired or is unreadable, or the caller lacks its secret."""


class MissingDataError(UseCaseError):
    """A required source is unavailable, and there is no safety finding to return."""

    dropped_draft_count = 0
    """The value for `HookResult.dropped_draft_count`, since the call returns no HookResult."""


class EhrError(UseCaseError):
    """A request to the EHR's FHIR server or authorization server failed."""


class StorageUnavailableError(UseCaseError):
    """The database is unavailable. The caller should repeat the request."""


class LaunchCookieError(InvalidRequestError):
    """The browser did not return the launch's PKCE verifier. The launch can be repeated."""

    def __init__(self, fhir_base: str, launch_token: str | None) -> None:
        super().__init__("The browser did not keep the app's cookie here.")
        self.fhir_base, self.launch_token = fhir_base, launch_token


class SubmissionError(UseCaseError):
    """The answers were not saved or exported, so the page must keep showing them."""


class InvalidAnswersError(SubmissionError):
    """`FormState.errors` is not empty."""


class UnconfirmedReplacementError(SubmissionError):
    """Saving would replace an earlier entry that the page did not offer to replace."""


class UnknownAuthorError(SubmissionError):
    """The launch has no verified `fhirUser`."""


class InvalidOutputError(SubmissionError):
    """A resource that the app built is not valid FHIR, so none was written."""


class WriteFailedError(SubmissionError):
    """The EHR did not confirm every resource. Saving again writes only the remainder."""
