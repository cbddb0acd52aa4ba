"""The default sources, and the card text when an EHR lacks one or sends a notice."""

import re
from datetime import date

import pytest

from cds_service.application.bundle_assessment import assess_bundle
from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC
from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from cds_service.domain.errors import ContentError
from cds_service.fhir.client.searches import build_prefetch_template
from cds_service.onboarding.overlay_checks import review_overlay
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.feedback import post_override
from tests.support.fhir_servers import (
    EpicServer,
    ScriptedFhirServer,
    build_fhir_error,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.hooks import create_test_client, prepare_fetching_call, request_cards

PRIMARY_KEYS = (
    "patient conditions observations questionnaireResponses medicationRequests procedures"
)
NOT_CHECKED_LINE = "Not checked: allergies, reported medications, referrals and survey answers."
SURVEY_CATEGORY = [
    build_concept("http://terminology.hl7.org/CodeSystem/observation-category", "survey")
]
PHENELZINE = {"status": "active", "medicationCodeableConcept": {"text": "phenelzine 15 mg"}}


def keep_primary_keys(body):
    return body | {"prefetch": {key: body["prefetch"][key] for key in PRIMARY_KEYS.split()}}


def build_order_call(chart):
    return chart.build_hook_request("order-sign", [chart.build_draft(SERTRALINE_50)])


def build_depressed_chart():
    return (
        SimulatedChart(date.today())
        .add_condition("F32.1", days_ago=70)
        .add_phq9(20, days_ago=70, item9=0)
    )


def build_responding_chart():
    return (
        build_depressed_chart()
        .add_drug(SERTRALINE_50, days_ago=70)
        .add_phq9(8, days_ago=2, item9=0)
    )


def add_outcome(body, key, *issue):
    entries = body["prefetch"][key].setdefault("entry", [])
    entries.append({"resource": build_operation_outcome(*issue)})
    return body


def get_incompletedata_indicator(body, content=None):
    cards = request_cards(create_test_client(content), body)
    return cards.get("incompletedata", {}).get("indicator")


def get_not_checked_lines(cards):
    lines = {code: re.findall("Not checked.*", card["detail"]) for code, card in cards.items()}
    return {code: matches for code, matches in lines.items() if matches}


@pytest.mark.parametrize("server_class", [ScriptedFhirServer, EpicServer])
def test_statements_and_allergies_are_fetched_by_default(healthy_chart, server_class):
    healthy_chart.add_resource(
        "MedicationStatement", PHENELZINE | {"dateAsserted": healthy_chart.format_date(days_ago=3)}
    )
    body = keep_primary_keys(
        build_order_call(healthy_chart.add_allergy("sertraline", days_ago=100))
    )
    with server_class(healthy_chart).start() as server:
        cards = request_cards(
            prepare_fetching_call(server, healthy_chart)[0], body | {"fhirServer": server.base_url}
        )

    assert {"maoi", "priortrial"} <= cards.keys()
    assert "incompletedata" not in cards
    assert get_not_checked_lines(cards) == {}


def test_prefetching_only_primary_keys_adds_only_the_not_checked_line():
    body = build_responding_chart().build_hook_request()
    complete_cards = request_cards(create_test_client(), body)
    partial_cards = request_cards(create_test_client(), keep_primary_keys(body))

    assert get_not_checked_lines(complete_cards) == {}
    assert get_not_checked_lines(partial_cards) == {"progress": [NOT_CHECKED_LINE]}
    complete_detail = complete_cards["progress"]["detail"]
    assert partial_cards["progress"]["detail"] == f"{complete_detail}\n\n{NOT_CHECKED_LINE}"
    assert [(card["summary"], card["indicator"]) for card in partial_cards.values()] == [
        (card["summary"], card["indicator"]) for card in complete_cards.values()
    ]


def test_only_drug_advice_has_the_not_checked_line(healthy_chart):
    untreated_chart = build_depressed_chart().add_phq9(20, days_ago=1, item9=0)
    screened_chart = SimulatedChart(date.today()).add_phq9(15, days_ago=1, item9=1)

    def get_cards(chart):
        return request_cards(create_test_client(), keep_primary_keys(chart.build_hook_request()))

    assert get_cards(healthy_chart) == {}
    assert get_not_checked_lines(get_cards(untreated_chart)) == {"progress": [NOT_CHECKED_LINE]}
    assert get_cards(screened_chart).keys() == {"selfharm", "progress"}
    assert get_not_checked_lines(get_cards(screened_chart)) == {}


def test_unchecked_sources_add_an_info_card_and_a_line_on_each_order_card(healthy_chart):
    assert get_incompletedata_indicator(build_order_call(healthy_chart)) is None

    cards = request_cards(
        create_test_client(),
        keep_primary_keys(build_order_call(healthy_chart.add_condition("F31.9", days_ago=400))),
    )

    assert cards["incompletedata"]["indicator"] == "info"
    assert get_not_checked_lines(cards) == {
        "bipolar": [NOT_CHECKED_LINE],
        "incompletedata": [NOT_CHECKED_LINE],
    }


def test_an_unrelated_order_gets_no_card(healthy_chart):
    body = healthy_chart.build_hook_request(
        "order-sign", [healthy_chart.build_named_draft("amoxicillin 500 mg")]
    )

    assert request_cards(create_test_client(), keep_primary_keys(body)) == {}


def test_a_notice_does_not_lower_a_warning(healthy_chart):
    body = keep_primary_keys(build_order_call(healthy_chart))
    del body["prefetch"]["medicationRequests"]

    cards = request_cards(create_test_client(), body)

    assert cards["incompletedata"]["indicator"] == "warning"
    assert get_not_checked_lines(cards) == {"incompletedata": [NOT_CHECKED_LINE]}


@pytest.mark.parametrize(
    ("issue", "view_indicator", "order_indicator"),
    [
        (("warning", "processing", "4101"), None, None),
        (("information", "informational"), None, None),
        (("warning", "not-supported"), None, None),
        (("warning", "processing", "4119"), None, "info"),
        (("warning", "suppressed", "59204"), None, "info"),
        (("error", "suppressed", "59204"), "warning", "warning"),
        (("warning", "suppressed"), "warning", "warning"),
        (("information", "suppressed", "1"), "warning", "warning"),
        (("warning", "too-costly"), "warning", "warning"),
        (("warning", "forbidden"), "warning", "warning"),
        (("warning", "timeout"), "warning", "warning"),
        (("warning", "incomplete"), "warning", "warning"),
    ],
)
def test_an_operation_outcome_in_a_search_result_sets_the_incompletedata_indicator(
    healthy_chart, issue, view_indicator, order_indicator
):
    healthy_chart.add_phq9(1, days_ago=3)
    body = add_outcome(healthy_chart.build_hook_request(), "observations", *issue)
    assert get_incompletedata_indicator(body) == view_indicator
    body = add_outcome(build_order_call(healthy_chart), "observations", *issue)
    assert get_incompletedata_indicator(body) == order_indicator
    response = build_fhir_response(
        build_bundle([*healthy_chart.resources, build_operation_outcome(*issue)])
    )
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda request: "Observ" in request.path and response
    ).start() as server:
        cards = request_cards(*prepare_fetching_call(server, healthy_chart))
        assert list(cards) == ["incompletedata"] * bool(view_indicator)


def test_a_notice_does_not_change_the_treatment_step():
    body = build_depressed_chart().add_phq9(20, days_ago=1, item9=0).build_hook_request()
    expected = request_cards(create_test_client(), body)["progress"]["detail"]
    add_outcome(body, "medicationRequests", "warning", "processing", "4119")

    detail = request_cards(create_test_client(), body)["progress"]["detail"]

    assert detail == f"{expected}\n\nNot checked: any medications that the EHR did not send."


def test_a_notice_on_every_search_is_summarized_once(healthy_chart):
    body = build_order_call(healthy_chart)
    for key in ("conditions", "observations", "medicationRequests", "procedures"):
        add_outcome(body, key, "warning", "processing", "4119")

    summary = request_cards(create_test_client(), body)["incompletedata"]["summary"]

    assert summary == "Order not checked against any records that the EHR did not send"


def test_a_notice_disables_assume_absent(write_overlay):
    content = load_content(write_overlay("inputs: {ptsd: {assume_absent: true}}"))

    def count_assumed_inputs(*documents):
        predictions = assess_bundle(*documents, content=content).predictions.values()
        return sum(
            value.basis == "assumed"
            for prediction in predictions
            for value in prediction.inputs.values()
        )

    chart = build_depressed_chart().add_phq9(20, days_ago=1).to_bundle()

    assert count_assumed_inputs(chart) > 0
    notice = build_bundle([build_operation_outcome("warning", "suppressed", "59204")])
    assert count_assumed_inputs(chart, notice) == 0


def test_a_notice_does_not_end_an_override():
    client = create_test_client()
    chart = (
        SimulatedChart(date.today(), "overridden")
        .add_condition("F32.1", days_ago=70)
        .add_phq9(20, days_ago=70)
    )
    body = (
        chart.add_drug(SERTRALINE_50, days_ago=70)
        .add_phq9(19, days_ago=2)
        .add_phq9(140, days_ago=1)
        .build_hook_request()
    )
    shown_cards = request_cards(client, body)
    for code in ("progress", "incompletedata"):
        post_override(client, shown_cards[code])

    cards = request_cards(client, keep_primary_keys(body))
    assert cards.keys().isdisjoint({"progress", "incompletedata"})


def test_a_bundle_is_complete_unless_it_contains_a_notice():
    def get_details(*documents):
        return "".join(finding.detail for finding in assess_bundle(*documents).findings)

    chart = build_responding_chart().to_bundle()
    notice = build_operation_outcome("warning", "processing", "4119")

    assert "Not checked" not in get_details(chart)
    assert "Not checked: any records that the EHR did not send." in get_details(chart, notice)


@pytest.mark.parametrize(
    ("resource_type", "response", "source_label"),
    [
        ("AllergyIntolerance", build_fhir_error("not-found", 404), "allergies"),
        ("MedicationStatement", build_fhir_error("forbidden", 403), "reported medications"),
        ("ServiceRequest", build_fhir_error("exception", 500), "referrals"),
    ],
)
def test_a_failed_supplementary_search_is_listed_as_not_checked(
    healthy_chart, resource_type, response, source_label
):
    for chart, expected in (
        (healthy_chart, []),
        (build_responding_chart(), [f"Not checked: {source_label}."]),
    ):
        with ScriptedFhirServer(
            chart, interceptor=lambda request: resource_type in request.path and response
        ).start() as server:
            cards = request_cards(*prepare_fetching_call(server, chart))
        assert "incompletedata" not in cards
        assert get_not_checked_lines(cards).get("progress", []) == expected


@pytest.mark.parametrize(
    ("overlay", "indicator"),
    [
        ("{absent_sources: [allergies, medicationStatements, serviceRequests]}", "info"),
        ("{absent_sources: [allergies], expected_notices: [59204]}", "info"),
        (
            "{absent_sources: [allergies, medicationStatements, serviceRequests],"
            " expected_notices: [59204]}",
            None,
        ),
    ],
)
def test_absent_sources_and_expected_notices_suppress_the_card_but_not_the_line(
    healthy_chart, write_overlay, overlay, indicator
):
    body = keep_primary_keys(build_order_call(healthy_chart.add_condition("F31.9", days_ago=400)))
    add_outcome(body, "conditions", "warning", "suppressed", "59204")

    cards = request_cards(create_test_client(load_content(write_overlay(f"site: {overlay}"))), body)

    assert cards.get("incompletedata", {}).get("indicator") == indicator
    assert get_not_checked_lines(cards)["bipolar"] == [
        "Not checked: allergies, reported medications, referrals, survey answers"
        " and any diagnoses that the EHR did not send."
    ]


def test_an_absent_source_is_not_requested_but_is_read_when_sent(healthy_chart, write_overlay):
    content = load_content(write_overlay("site: {absent_sources: [allergies]}"))
    client = create_test_client(content)

    assert "allergies" not in client.get("/cds-services").json["services"][0]["prefetch"]
    assert "priortrial" in request_cards(
        client, build_order_call(healthy_chart.add_allergy("sertraline", days_ago=9))
    )


@pytest.mark.parametrize("source", ["observations", "medicationRequests"])
def test_an_essential_source_cannot_be_named_absent(write_overlay, source):
    with pytest.raises(ContentError, match="absent_sources"):
        load_content(write_overlay(f"site: {{absent_sources: [{source}]}}"))


def test_review_overlay_warns_of_omitted_prefetch_keys_and_findings(healthy_chart, write_overlay):
    keys = ", ".join(PRIMARY_KEYS.split())
    service_yaml = f"{{prefetch: [{keys}], findings: [selfharm, priortrial, incompletedata]}}"
    overlay = write_overlay(
        f"services: {{depression-order-sign: {service_yaml}}}", "hooks/local.yaml"
    )
    client = create_test_client(load_content(overlay))
    body = build_order_call(healthy_chart.add_allergy("sertraline", days_ago=9))

    prefetch_warning, findings_warning = review_overlay(overlay).warnings

    assert "leaves out medicationStatements, serviceRequests, allergies." in prefetch_warning
    assert "findings leaves out maoi, bupropion" in findings_warning
    assert request_cards(client, body).keys() == {"priortrial"}
    cards = request_cards(client, keep_primary_keys(body))
    assert get_not_checked_lines(cards) == {"incompletedata": [NOT_CHECKED_LINE]}


@pytest.mark.parametrize("key", ["surveyObservations", "labResults"])
def test_an_observation_counts_under_any_observation_key(healthy_chart, key):
    body = healthy_chart.build_hook_request()
    body["prefetch"][key] = build_bundle(
        healthy_chart.add_observation("44260-8", 2, days_ago=1).resources
    )

    assert request_cards(create_test_client(), body)["selfharm"]["indicator"] == "critical"


@pytest.mark.parametrize("has_primary_keys", [False, True])
def test_the_survey_category_is_searched(healthy_chart, has_primary_keys):
    """Only a search by category can return this component, since its panel's code is unmapped."""
    body = keep_primary_keys(healthy_chart.build_hook_request()) if has_primary_keys else {}
    component = {"code": build_concept(LOINC, "44260-8"), "valueInteger": 2}
    healthy_chart.add_observation(
        "44249-1", None, days_ago=1, component=[component], category=SURVEY_CATEGORY
    )
    healthy_chart.resources[0]["code"] = build_concept("urn:local", "intake")
    with ScriptedFhirServer(healthy_chart).start() as server:
        client, fetching_body = prepare_fetching_call(server, healthy_chart)
        assert "selfharm" in request_cards(client, fetching_body | body)


def test_discovery_prefetches_the_survey_category():
    for service in create_test_client().get("/cds-services").json["services"]:
        assert service["prefetch"]["surveyObservations"] == (
            "Observation?patient={{context.patientId}}&category=survey"
        )


def test_a_score_found_by_code_and_by_category_counts_once():
    chart = build_perlis_chart(date.today())
    expected = request_cards(create_test_client(), chart.build_hook_request())
    with ScriptedFhirServer(chart).start() as server:
        cards = request_cards(*prepare_fetching_call(server, chart))

    assert [card["detail"] for card in cards.values()] == [
        card["detail"] for card in expected.values()
    ]


def test_a_mapped_code_outside_the_survey_category_is_requested(healthy_chart, write_overlay):
    content = load_content(
        write_overlay("observations: {http://loinc.org: {82810-3: phq-9.total}}")
    )
    with ScriptedFhirServer(healthy_chart).start() as server:
        request_cards(*prepare_fetching_call(server, healthy_chart, content=content))

    assert f"{LOINC}|82810-3" in build_prefetch_template("observations", content)
    assert any(
        f"{LOINC}|82810-3" in request.args.get("code", "")
        for request in server.get_requests("Observation")
    )
