"""A drug record with a malformed date can raise a finding, but cannot suppress one."""

import pytest

from tests.support.charts import build_empty_chart
from tests.support.orders import get_order_findings

MALFORMED_DATE = "05/01/2026"
NOT_TAKEN_EXTENSION = {
    "url": "http://hl7.org/fhir/us/core/StructureDefinition/us-core-medication-adherence",
    "extension": [{"url": "medicationAdherence", "valueCodeableConcept": {"text": "not taking"}}],
}


@pytest.mark.parametrize(
    ("lithium_fields", "expects_warning"),
    [
        ({}, False),
        ({"intent": "proposal"}, True),
        ({"dosageInstruction": [{"asNeededBoolean": True}]}, True),
        ({"extension": [NOT_TAKEN_EXTENSION]}, True),
    ],
    ids=["taken", "proposed", "as-needed", "not-taken"],
)
def test_only_lithium_that_is_taken_suppresses_the_bipolar_warning(lithium_fields, expects_warning):
    chart = build_empty_chart().add_condition("F31.9", days_ago=900)
    chart.add_named_drug("lithium 300 mg", days_ago=30, authoredOn=MALFORMED_DATE, **lithium_fields)

    findings = get_order_findings(chart, chart.build_named_draft("sertraline 50 mg"))

    assert ("bipolar" in findings) == expects_warning
    assert "incompletedata" in findings


def test_a_proposed_maoi_with_a_malformed_date_still_interacts():
    chart = build_empty_chart()
    chart.add_named_drug("phenelzine", days_ago=30, authoredOn=MALFORMED_DATE, intent="proposal")

    assert "maoi" in get_order_findings(chart, chart.build_named_draft("sertraline 50 mg"))
