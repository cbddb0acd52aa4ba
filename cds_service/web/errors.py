"""Maps the errors of use cases to HTTP statuses."""

from werkzeug.exceptions import HTTPException, ServiceUnavailable, default_exceptions

from cds_service.application import errors

_RETRY_AFTER_SECONDS = 5
_STATUS_BY_ERROR_TYPE: dict[type[errors.UseCaseError], int] = {
    errors.InvalidRequestError: 400,
    errors.LaunchCookieError: 400,
    errors.AccessDeniedError: 403,
    errors.UnknownAuthorError: 403,
    errors.UnknownServiceError: 404,
    errors.PatientMismatchError: 409,
    errors.UnconfirmedReplacementError: 409,
    errors.SessionExpiredError: 410,
    errors.MissingDataError: 412,
    errors.RequestTooLargeError: 413,
    errors.InvalidAnswersError: 422,
    errors.InvalidOutputError: 500,
    errors.EhrError: 502,
    errors.WriteFailedError: 502,
    errors.StorageUnavailableError: 503,
}


def get_status(error: errors.UseCaseError) -> int:
    return _STATUS_BY_ERROR_TYPE[type(error)]


def to_http_exception(error: errors.UseCaseError) -> HTTPException:
    if isinstance(error, errors.StorageUnavailableError):
        return ServiceUnavailable(str(error), retry_after=_RETRY_AFTER_SECONDS)
    return default_exceptions[get_status(error)](str(error))
