"""Seeded properties: no detectable loss silences a warning, and no answer erases an attempt."""

from copy import deepcopy
from datetime import date

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cds_service.demo.charts import SimulatedChart, build_bundle
from tests.support.fhir_servers import build_operation_outcome
from tests.support.hooks import create_test_client, post_hook, request_cards
from tests.support.random_charts import DRUGS, add_events

OPTIONAL_KEYS = ["medicationDispenses", "surveyObservations"]
SELF_HARM_KEYS = ["patient", "conditions", "observations", "questionnaireResponses"]
PRIMARY_KEYS = [*SELF_HARM_KEYS, "medicationRequests", "procedures"]
URGENT_INDICATORS = {"warning", "critical"}


def build_notice_page(code):
    entry = {"resource": build_operation_outcome("warning", code), "search": {"mode": "outcome"}}
    return build_bundle([]) | {"entry": [entry]}


def replace_fields(page, fields):
    return build_bundle([entry["resource"] | fields for entry in page.get("entry", [])])


# Each maps a prefetch value to its faulty replacement.
LOSSES = {
    "error": lambda _: build_operation_outcome("error", "exception"),
    "forbidden": lambda _: build_operation_outcome("error", "forbidden"),
    "suppressed": lambda _: build_notice_page("suppressed"),
    "too-costly": lambda _: build_notice_page("too-costly"),
    "html": lambda _: "<html>Bad gateway</html>",
    "empty-object": lambda _: {},
    "malformed-entries": lambda _: build_bundle([]) | {"entry": "truncated"},
    "malformed-resources": lambda page: replace_fields(page, {"id": [1], "status": {}, "code": 7}),
    "unread-page": lambda _: build_bundle([]) | {"link": [{"relation": "next", "url": "page2"}]},
    "short-of-total": lambda page: build_bundle([]) | {"total": len(page.get("entry", [])) or 1},
}


@pytest.fixture(scope="module")
def client(content):
    return create_test_client(content)


@st.composite
def draw_hook_calls(draw):
    """Few events and an optional diagnosis, so that a warning often depends on one source."""
    chart = SimulatedChart(date.today(), "loss")
    if draw(st.booleans()):
        chart.add_condition("F32.1", days_ago=200)
    if draw(st.booleans()):
        add_events(draw, chart, days_ago_choices=(0, 10, 45, 100), max_event_count=5)
    else:
        chart.add_named_drug("phenelzine 15 mg", days_ago=45).add_named_drug(
            "sertraline 50 mg", days_ago=10
        )
    if draw(st.booleans()):
        chart.add_answers({"44260-8": 2}, days_ago=3)
    drug = draw(st.sampled_from([None] * len(DRUGS) + DRUGS))
    body = (
        chart.build_hook_request("order-sign", [chart.build_named_draft(drug)])
        if drug
        else chart.build_hook_request()
    )
    if draw(st.integers(0, 3)) == 0:
        survey_chart = SimulatedChart(date.today(), "loss").add_observation(
            "44260-8", 1, days_ago=5, id="survey"
        )
        body["prefetch"]["surveyObservations"] = build_bundle(survey_chart.resources)
    return body


def is_absence_detectable(key, hook):
    """An EHR may omit any other key for every patient, and then only an order hook reports it."""
    return key in PRIMARY_KEYS or (key not in OPTIONAL_KEYS and hook != "patient-view")


def get_indicators(client, body):
    """A 412 tells the EHR that the check failed, so it counts as a warning."""
    response = post_hook(client, body)
    if response.status_code == 412:
        return {"warning"}
    assert response.status_code == 200, response.text
    return {card["indicator"] for card in response.json["cards"]}


@pytest.mark.parametrize("loss", [*LOSSES, "dropped"])
@given(body=draw_hook_calls())
def test_the_loss_of_any_source_never_silences_a_warning(client, loss, body):
    assume(get_indicators(client, body) & URGENT_INDICATORS)
    for key in body["prefetch"]:
        faulty_body = deepcopy(body)
        page = faulty_body["prefetch"].pop(key)
        if loss != "dropped":
            faulty_body["prefetch"][key] = LOSSES[loss](page)
        elif not is_absence_detectable(key, body["hook"]):
            continue

        indicators = get_indicators(client, faulty_body)

        assert indicators, key
        assert indicators & URGENT_INDICATORS or key not in SELF_HARM_KEYS, key


@given(
    code=st.sampled_from(["T14.91XA", "T43.222A", "X78.1XXA"]),
    days_ago=st.sampled_from([1, 29, 30, 31, 45, 200, 365]),
    data=st.data(),
)
def test_no_later_answer_erases_an_attempt(client, code, days_ago, data):
    status = data.draw(st.sampled_from(["active", "resolved"]))
    chart = SimulatedChart(date.today(), "attempt").add_condition(
        code, days_ago=days_ago, status=status
    )
    for answer_days_ago in data.draw(st.lists(st.integers(0, days_ago), min_size=1, max_size=4)):
        if data.draw(st.booleans()):
            chart.add_phq9(data.draw(st.integers(0, 12)), days_ago=answer_days_ago, item9=0)
        else:
            chart.add_form("c-ssrs", [0, 0], days_ago=answer_days_ago)

    indicator = request_cards(client, chart.build_hook_request())["selfharm"]["indicator"]

    assert indicator == ("critical" if days_ago <= 30 else "warning")
