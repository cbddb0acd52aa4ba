"""A server need not move a merged record's resources to the surviving id."""

from datetime import date

import pytest

from cds_service.demo.charts import SimulatedChart, build_bundle
from tests.support.fhir_servers import (
    ScriptedFhirServer,
    build_fhir_error,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.hooks import create_test_client, prepare_fetching_call, request_cards


class PatientFilteringServer(ScriptedFhirServer):
    def build_search_page(self, resource_type, resources, arguments):
        reference = f"Patient/{arguments.get('patient')}"
        patient_resources = [
            resource
            for resource in resources
            if resource.get("subject", {}).get("reference") == reference
        ]
        return super().build_search_page(resource_type, patient_resources, arguments)


def forbid_merged_id(request):
    is_merged_id = request.args.get("patient") == "other" or request.path.endswith("/other")
    return build_fhir_error("forbidden", 403) if is_merged_id else None


def fetch_cards(link_type, references, hook="patient-view", **options):
    chart = SimulatedChart(date.today(), "opened")
    chart.patient["link"] = [
        {"type": link_type, "other": {"reference": reference}} for reference in references
    ]
    merged_chart = SimulatedChart(date.today(), "other").add_phq9(4, days_ago=3, item9=1)
    with PatientFilteringServer(
        chart, merged_chart.patient, *merged_chart.resources, **options
    ).start() as server:
        client, body = prepare_fetching_call(server, chart)
        if hook != "patient-view":
            order_call = chart.build_hook_request(
                hook, [chart.build_named_draft("sertraline 50 mg")]
            )
            body |= {"hook": hook, "context": order_call["context"]}
        cards = request_cards(client, body)
    return cards, {request.args.get("patient") for request in server.get_requests("Condition")}


@pytest.mark.parametrize(
    ("link_type", "reference", "is_read"),
    [
        ("replaces", "Patient/other", True),
        ("replaced-by", "Patient/other", True),
        ("seealso", "Patient/other", False),
        ("replaces", "https://elsewhere.example.org/Patient/other", False),
    ],
)
def test_a_merged_id_is_searched(link_type, reference, is_read):
    cards, searched_ids = fetch_cards(link_type, [reference])

    assert ("selfharm" in cards) == is_read
    assert ("other" in searched_ids) == is_read


def test_at_most_three_merged_ids_are_searched():
    _, searched_ids = fetch_cards("replaces", [f"Patient/old-{index}" for index in range(5)])

    assert searched_ids == {"opened", "old-0", "old-1", "old-2"}


@pytest.mark.parametrize(
    ("link_type", "hook", "expected"),
    [
        ("replaced-by", "patient-view", "warning"),
        ("replaces", "patient-view", None),
        ("replaces", "order-sign", "info"),
    ],
)
def test_an_unread_merged_record_is_reported(link_type, hook, expected):
    cards, _ = fetch_cards(link_type, ["Patient/other"], hook, interceptor=forbid_merged_id)

    assert cards.get("incompletedata", {}).get("indicator") == expected


@pytest.mark.parametrize(
    "response",
    [
        build_fhir_error("exception", 500),
        build_fhir_response(build_bundle([build_operation_outcome("warning", "suppressed")])),
    ],
)
def test_a_failed_search_of_a_retired_record_is_a_warning(response):
    def fail_merged_id(request):
        return request.args.get("patient") == "other" and response

    cards, _ = fetch_cards("replaces", ["Patient/other"], interceptor=fail_merged_id)

    assert cards["incompletedata"]["indicator"] == "warning"


def test_an_absolute_link_is_resolved_without_an_allowed_server():
    base_url, chart = "https://ehr.example.org/fhir", SimulatedChart(date.today(), "opened")
    chart.patient["link"] = [
        {"type": "replaces", "other": {"reference": f"{base_url}/Patient/other"}}
    ]
    chart.resources += (
        SimulatedChart(date.today(), "other").add_condition("T14.91XA", days_ago=3).resources
    )

    cards = request_cards(
        create_test_client(), chart.build_hook_request() | {"fhirServer": base_url}
    )

    assert cards["selfharm"]["indicator"] == "critical"
