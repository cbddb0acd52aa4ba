"""The HTTP statuses of use cases' errors."""

from cds_service.application import errors
from cds_service.web.errors import get_status, to_http_exception


def test_every_concrete_error_becomes_an_http_error_with_its_message():
    base_classes = (errors.UseCaseError, errors.SubmissionError)
    error_classes = [
        value
        for value in vars(errors).values()
        if isinstance(value, type) and value not in base_classes
    ]
    assert errors.MissingDataError in error_classes

    for error_class in error_classes:
        error = error_class.__new__(error_class, "The cause.")
        exception = to_http_exception(error)
        assert (exception.code, exception.description) == (get_status(error), "The cause.")
