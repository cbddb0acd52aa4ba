"""Validates a resource against the R4B models of `fhir.resources`."""

import threading

# The models take about 0.2 s to import, and only saving needs them.
lazy from fhir.resources.R4B import get_fhir_model_class
lazy from pydantic import ValidationError

from cds_service.fhir.serialization.questionnaires import Resource

# The library imports and builds each model on first use, and saves can be concurrent.
_models_lock = threading.Lock()


class InvalidResourceError(Exception):
    """The message names the resource type and the invalid elements, never their values."""


def validate_resource(resource: Resource) -> None:
    """Checks element names, cardinality and primitive formats, but not value set bindings."""
    resource_type = resource["resourceType"]
    try:
        with _models_lock:
            get_fhir_model_class(resource_type).model_validate(resource)
    except ValidationError as error:
        # pydantic's own message quotes the values, which are patient data.
        paths = (".".join(map(str, (resource_type, *details["loc"]))) for details in error.errors())
        raise InvalidResourceError(
            f"the app built invalid FHIR at {', '.join(dict.fromkeys(paths))}"
        ) from None
