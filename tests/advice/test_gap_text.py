"""The text of a gap's reason."""

import pytest

from cds_service.advice.rendering.gap_text import describe_gap
from cds_service.domain.chart import Gap
from cds_service.domain.gap_reasons import GapReason


def test_every_reason_has_a_distinct_text():
    gaps = [
        Gap("conditions", "partial", reason, GapReason.INVALID_NUMBER, parameters=("x", "y"))
        for reason in GapReason
    ]
    assert len(set(map(describe_gap, gaps))) == len(GapReason)


@pytest.mark.parametrize(
    ("reason", "cause", "parameters", "expected_text"),
    [
        (
            GapReason.UNREAD_DRAFT,
            GapReason.UNKNOWN_DRUG_WITH_SIMILAR_NAME,
            ("sertraline",),
            "in a draft order, a drug could not be identified; its name is like sertraline",
        ),
        (
            GapReason.UNREAD_SELF_HARM_ANSWER,
            GapReason.VALUE_WITHHELD,
            (),
            "a self-harm answer was not read: the server withheld a value",
        ),
        (
            GapReason.SCOPE_LACKS_CATEGORIES,
            None,
            ("survey", "exam"),
            "the access token covers only some Observation resources, "
            "without the category survey or exam",
        ),
        (
            GapReason.NESTED_RECORD,
            None,
            (),
            "a record is nested too deeply (the limit is 1,000 levels)",
        ),
        (GapReason.REQUEST_FAILED, None, ("{cause} {0}",), "{cause} {0}"),
    ],
)
def test_text_includes_the_cause_and_the_parameters(reason, cause, parameters, expected_text):
    gap = Gap("surveyObservations", "partial", reason, cause, parameters)
    assert describe_gap(gap) == expected_text
