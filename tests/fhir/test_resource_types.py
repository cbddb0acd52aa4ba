"""Every row of the resource type table has a parser, a query, a scope and card text."""

import pytest
from msgspec import json
from msgspec.structs import fields

from cds_service.application.smart.scopes import build_scope_parameter
from cds_service.content.loading import load_content
from cds_service.domain.resource_types import PREFETCH_TYPES, RESOURCE_TYPES, SOURCE_TYPES
from cds_service.fhir.client.searches import (
    build_prefetch_template,
    build_searches,
    list_readable_types,
)
from cds_service.fhir.dates import Calendar
from cds_service.fhir.parsing.chart_loading import load_chart
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.parsing.resource_structs import RESOURCE_STRUCTS
from cds_service.population.assessment.missing_resource_types import ABSENCE_EFFECTS

PATIENT_RECORD_TYPES = [
    resource_type for resource_type, row in RESOURCE_TYPES.items() if row.patient_field
]
# These are read only from a supplied file or from a Questionnaire's `contained`.
UNFETCHED_TYPES = {"ValueSet", "CodeSystem"}


@pytest.fixture(scope="module")
def content_with_every_source(tmp_path_factory):
    site_directory = tmp_path_factory.mktemp("site")
    (site_directory / "hooks").mkdir()
    services = {"depression-patient-view": {"prefetch": list(SOURCE_TYPES)}}
    (site_directory / "hooks" / "services.yaml").write_bytes(json.encode({"services": services}))
    return load_content(site_directory)


def test_every_resource_type_has_a_struct():
    assert RESOURCE_STRUCTS.keys() == RESOURCE_TYPES.keys()


@pytest.mark.parametrize("resource_type", PATIENT_RECORD_TYPES)
def test_struct_decodes_the_patient_field_and_the_inherited_date_field(resource_type):
    json_names = {
        field.name: field.encode_name for field in fields(RESOURCE_STRUCTS[resource_type])
    }
    assert json_names["subject"] == RESOURCE_TYPES[resource_type].patient_field
    assert RESOURCE_TYPES[resource_type].date_fields[0] in json_names.values()


@pytest.mark.parametrize("resource_type", PATIENT_RECORD_TYPES)
def test_load_chart_reads_every_patient_record_type(resource_type, content):
    resource_json = json.encode(
        {RESOURCE_TYPES[resource_type].patient_field: {"reference": "Patient/p2"}}
    )
    reader = ChartReader(content, Calendar(None))
    reader.resources[resource_type][f"{resource_type}/1"] = json.decode(
        resource_json, type=RESOURCE_STRUCTS[resource_type]
    )
    # Only a resource that `load_chart` reads can be counted as another patient's.
    assert load_chart(reader, "p1", "files").other_patient_resource_count == 1


@pytest.mark.parametrize(("prefetch_key", "resource_type"), PREFETCH_TYPES.items())
def test_every_prefetch_key_has_a_template_and_a_search(prefetch_key, resource_type, content):
    assert build_prefetch_template(prefetch_key, content).startswith(
        (f"{resource_type}?patient=", f"{resource_type}/")
    )
    assert {search.resource_type for search in build_searches(prefetch_key, content, ())} == {
        resource_type
    }


def test_every_fetched_type_has_a_backend_scope(content_with_every_source):
    expected_types = RESOURCE_TYPES.keys() - UNFETCHED_TYPES
    assert set(list_readable_types(content_with_every_source)) == expected_types


def test_every_fetched_type_has_an_app_scope(content_with_every_source):
    requested_scopes = build_scope_parameter(
        content_with_every_source, (), is_standalone=False
    ).split()
    expected_scopes = {
        f"patient/{resource_type}.read" for resource_type in RESOURCE_TYPES.keys() - UNFETCHED_TYPES
    }
    assert {scope for scope in requested_scopes if scope.endswith(".read")} == expected_scopes


@pytest.mark.parametrize("prefetch_key", PREFETCH_TYPES)
def test_every_prefetch_key_has_a_name_in_the_incomplete_data_card(prefetch_key, content):
    assert content.cards["incompletedata"].text[prefetch_key]


def test_population_summary_explains_the_absence_of_every_required_or_standard_type():
    roles = ("required", "standard")
    assert ABSENCE_EFFECTS.keys() == {
        resource_type for resource_type, row in RESOURCE_TYPES.items() if row.role in roles
    }
