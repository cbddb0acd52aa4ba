"""Servers and calls shaped as Epic and Oracle document them. No real EHR is involved."""

from datetime import date

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import LOINC, RXNORM
from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from cds_service.fhir.client.concurrent_requests import RequestScheduler
from tests.support.charts import SERTRALINE_50, build_perlis_chart
from tests.support.fhir_servers import (
    EpicServer,
    OracleServer,
    ScriptedFhirServer,
    build_fhir_error,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.hooks import create_test_client, post_hook, prepare_fetching_call, request_cards
from tests.support.jwts import JwtIssuer

FLOWSHEET_SYSTEM = "urn:oid:1.2.840.114350.1.13.0.1.7.2.707679"
CODE_SET_72 = "https://fhir.cerner.com/ec2458f2/codeSet/72"
LONG_ID = "e" + "Xy.-3" * 38
PROBLEM_LIST_CATEGORY = [
    build_concept("http://terminology.hl7.org/CodeSystem/condition-category", "problem-list-item")
]
SERTRALINE = {
    "resourceType": "Medication",
    "id": "m1",
    "code": {
        "coding": [
            {"system": "urn:oid:2.16.840.1.113883.6.162", "code": "58160070100320"},
            {"system": RXNORM, "code": "36437"},
            {"system": "urn:oid:2.16.840.1.113883.6.88", "code": SERTRALINE_50},
        ]
    },
}


def build_reference_fields(reference, **fields):
    drug = {"medicationCodeableConcept": None, "medicationReference": {"reference": reference}}
    return drug | fields


def get_card_texts(cards):
    return {code: (card["summary"], card.get("detail")) for code, card in cards.items()}


def request_prefetched_card_texts(body, content=None):
    return get_card_texts(request_cards(create_test_client(content), body))


def build_treated_chart(**drug):
    chart = SimulatedChart(date.today(), LONG_ID).add_condition(
        "F32.1", days_ago=70, category=PROBLEM_LIST_CATEGORY
    )
    chart.add_phq9(20, days_ago=70, item9=0).add_phq9(18, days_ago=2, item9=1).add_observation(
        "qids-sr.total", 17, days_ago=70
    )
    return chart.add_observation("82590-1", 14, days_ago=5).add_drug(
        SERTRALINE_50, days_ago=70, **drug
    )


@pytest.mark.parametrize("server_class", [ScriptedFhirServer, EpicServer, OracleServer])
def test_each_vendor_gives_the_same_cards_as_full_prefetch(server_class):
    expected = request_prefetched_card_texts(build_treated_chart().build_hook_request())
    assert {"selfharm", "trdrisk"} <= expected.keys()
    chart = build_treated_chart(**build_reference_fields("Medication/m1"))
    if server_class is OracleServer:
        summary, detail = expected["progress"]
        line = "Not checked: reported medications."
        expected["progress"] = summary, f"{detail}\n\n{line}"
    with server_class(chart, SERTRALINE).start() as server:
        assert get_card_texts(request_cards(*prepare_fetching_call(server, chart))) == expected
    assert not any(
        {"_sort", "_lastUpdated", "date"} & request.args.keys() for request in server.request_log
    )


@pytest.mark.parametrize("server_class", [ScriptedFhirServer, EpicServer, OracleServer])
def test_a_well_patient_gets_no_card_from_any_vendor(server_class, healthy_chart):
    with server_class(healthy_chart).start() as server:
        assert request_cards(*prepare_fetching_call(server, healthy_chart)) == {}


@pytest.mark.parametrize("server_class", [EpicServer, OracleServer])
def test_a_rejected_search_is_not_repeated(server_class):
    chart = build_treated_chart()
    with server_class(chart).start() as server:
        client, body = prepare_fetching_call(server, chart)
        first_card_texts = get_card_texts(request_cards(client, body))
        server.request_log.clear()
        assert get_card_texts(request_cards(client, body)) == first_card_texts
    searches = [
        (request.path.split("/")[3], request.args) for request in server.request_log if request.args
    ]
    rejected_types = {
        resource_type
        for resource_type, arguments in searches
        if server.validate_search(resource_type, arguments)
    }
    assert rejected_types <= {"QuestionnaireResponse", "MedicationStatement"}


def test_a_rejection_for_one_patient_does_not_narrow_another_patients_search(at_risk_chart):
    def intercept_request(request):
        return request.args.get("patient") == "unknown" and build_fhir_error("invalid")

    with ScriptedFhirServer(at_risk_chart, interceptor=intercept_request).start() as server:
        client, body = prepare_fetching_call(server, at_risk_chart)
        hook_response = post_hook(
            *prepare_fetching_call(server, SimulatedChart(date.today(), "unknown"))
        )
        assert hook_response.status_code == 412
        server.request_log.clear()
        request_cards(client, body)
    search_filters = {
        "code" in request.args or request.args.get("category")
        for request in server.get_requests("Observation")
    }
    assert search_filters == {True, "survey"}


def test_included_medications_are_not_read_again():
    chart = build_treated_chart(**build_reference_fields("Medication/m1"))
    with ScriptedFhirServer(chart, SERTRALINE).start() as server:
        assert "incompletedata" not in request_cards(*prepare_fetching_call(server, chart))
    assert server.get_requests("Medication/") == []


def restrict_observation_search(*allowed_parameters):
    def intercept_request(request):
        parameter = next(iter({"code", "category"} & request.args.keys()), "patient")
        return (
            request.path.endswith("/Observation")
            and parameter not in allowed_parameters
            and build_fhir_error("required")
        )

    return intercept_request


@pytest.fixture
def exam_category_chart(healthy_chart):
    return healthy_chart.add_observation(
        "44260-8", 2, days_ago=1, category=[build_concept("urn:local", "exam")]
    )


@pytest.mark.parametrize("allowed_parameters", [["code"], ["patient"], ["patient", "category"]])
def test_a_score_is_found_whatever_its_category(exam_category_chart, allowed_parameters):
    chart = exam_category_chart
    with ScriptedFhirServer(
        chart, interceptor=restrict_observation_search(*allowed_parameters)
    ).start() as server:
        for _ in ("first call", "cached search strategy"):
            card_texts = get_card_texts(request_cards(*prepare_fetching_call(server, chart)))
            assert card_texts == request_prefetched_card_texts(chart.build_hook_request())


def test_a_search_limited_to_default_categories_yields_incompletedata(
    exam_category_chart, at_risk_chart
):
    interceptor = restrict_observation_search("category")
    with ScriptedFhirServer(exam_category_chart, interceptor=interceptor).start() as server:
        for _ in ("first call", "cached search strategy"):
            cards = request_cards(*prepare_fetching_call(server, exam_category_chart))
            assert "only the usual categories were read." in cards["incompletedata"]["detail"]
    with ScriptedFhirServer(at_risk_chart, interceptor=interceptor).start() as server:
        cards = get_card_texts(request_cards(*prepare_fetching_call(server, at_risk_chart)))
    assert cards.pop("incompletedata")
    assert cards == request_prefetched_card_texts(at_risk_chart.build_hook_request())


def test_a_site_can_name_the_categories_of_its_scores(exam_category_chart, monkeypatch):
    monkeypatch.setenv("CDS_OBSERVATION_CATEGORIES", "survey, exam")
    chart = exam_category_chart
    with ScriptedFhirServer(
        chart, interceptor=restrict_observation_search("category")
    ).start() as server:
        card_texts = get_card_texts(request_cards(*prepare_fetching_call(server, chart)))
        assert card_texts == request_prefetched_card_texts(chart.build_hook_request())


def test_a_health_concern_is_found_where_a_category_is_required(healthy_chart):
    healthy_chart.add_condition(
        "R45.851", days_ago=2, category=[build_concept("urn:local", "health-concern")]
    )
    with EpicServer(healthy_chart).start() as server:
        assert "selfharm" in request_cards(*prepare_fetching_call(server, healthy_chart))


@pytest.mark.parametrize(("status", "expected"), [(400, []), (403, ["incompletedata"])])
@pytest.mark.parametrize("category", ["health-concern", "social-history"])
def test_a_forbidden_category_yields_incompletedata(healthy_chart, category, status, expected):
    def intercept_request(request):
        return request.args.get("category") == category and build_fhir_error("processing", status)

    with EpicServer(healthy_chart, interceptor=intercept_request).start() as server:
        for _ in ("first call", "cached search strategy"):
            assert list(request_cards(*prepare_fetching_call(server, healthy_chart))) == expected


@pytest.mark.parametrize("server_class", [ScriptedFhirServer, EpicServer, OracleServer])
def test_a_first_call_takes_two_round_trips(server_class, monkeypatch):
    """A request's depth is one more than that of the request whose response triggered it."""
    depth_by_location, depths, current_depth = {}, [], [0]
    schedule_request = RequestScheduler.schedule_request
    schedule_speculative_request = RequestScheduler.schedule_speculative_request

    def record_request(self, location, *callbacks):
        depth = depth_by_location.setdefault(location, current_depth[0] + 1)
        depth = max(depth, current_depth[0])
        depths.append(depth)

        def wrap_callback(callback):
            return lambda value: (current_depth.__setitem__(0, depth), callback(value))

        schedule_request(self, location, *map(wrap_callback, callbacks))

    def record_speculative_request(self, location):
        depth_by_location[location] = current_depth[0] + 1
        schedule_speculative_request(self, location)

    monkeypatch.setattr(RequestScheduler, "schedule_request", record_request)
    monkeypatch.setattr(
        RequestScheduler, "schedule_speculative_request", record_speculative_request
    )
    chart = build_treated_chart(**build_reference_fields("Medication/m1"))
    with server_class(chart, SERTRALINE).start() as server:
        assert "incompletedata" not in request_cards(*prepare_fetching_call(server, chart))
    assert max(depths) == (1 if server_class is ScriptedFhirServer else 2)
    assert len(server.request_log) == len(depth_by_location), "a request was sent twice"


def test_an_outage_does_not_cache_a_search_as_supported(healthy_chart):
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda request: build_fhir_error("transient", 503)
    ).start() as server:
        assert post_hook(*prepare_fetching_call(server, healthy_chart)).status_code == 412
        server.interceptor, server.request_log = lambda request: None, []
        request_cards(*prepare_fetching_call(server, healthy_chart))
    assert {"_count" in request.args for request in server.get_requests("Condition")} == {
        True,
        False,
    }


def test_a_search_cached_as_supported_sends_no_speculative_request(healthy_chart):
    with ScriptedFhirServer(healthy_chart).start() as server:
        request_cards(*prepare_fetching_call(server, healthy_chart))
        server.request_log.clear()
        request_cards(*prepare_fetching_call(server, healthy_chart))
    assert all("_count" in request.args for request in server.request_log if request.args)


@pytest.mark.parametrize("entry", [{"response": {"status": "403"}}, {"fullUrl": "urn:uuid:1"}])
def test_bundle_entries_without_resources_return_412(healthy_chart, entry):
    body = healthy_chart.build_hook_request()
    body["prefetch"]["observations"] = {"resourceType": "Bundle", "entry": [entry]}
    assert post_hook(create_test_client(), body).status_code == 412


def test_medications_are_found_where_intent_is_required():
    def intercept_request(request):
        is_order_search = request.path.endswith("/MedicationRequest")
        return is_order_search and "intent" not in request.args and build_fhir_error("required")

    with ScriptedFhirServer(build_treated_chart(), interceptor=intercept_request).start() as server:
        card_texts = get_card_texts(
            request_cards(*prepare_fetching_call(server, build_treated_chart()))
        )
        assert card_texts == request_prefetched_card_texts(
            build_treated_chart().build_hook_request()
        )


@pytest.mark.parametrize("resource_type", ["Observation", "Condition"])
@pytest.mark.parametrize(
    "response",
    [
        build_fhir_error("required"),
        build_fhir_error("not-found", 404),
        build_fhir_error("exception", 500),
        build_fhir_error("required", 200),
        build_fhir_response(build_bundle([build_operation_outcome("error", "exception")])),
        build_fhir_response({"resourceType": "Bundle", "entry": 3}),
        build_fhir_response({"resourceType": "CapabilityStatement"}),
        build_fhir_response("<html>"),
    ],
)
def test_a_failed_search_of_a_required_type_returns_412(healthy_chart, resource_type, response):
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda request: resource_type in request.path and response
    ).start() as server:
        assert post_hook(*prepare_fetching_call(server, healthy_chart)).status_code == 412


@pytest.mark.parametrize(
    ("resource_type", "response", "healthy_chart_indicator"),
    [
        ("QuestionnaireResponse", build_fhir_error("not-found", 404), "info"),
        ("QuestionnaireResponse", build_fhir_error("not-supported"), "info"),
        ("QuestionnaireResponse", build_fhir_error("forbidden", 403), "warning"),
        ("QuestionnaireResponse", build_fhir_error("invalid"), "warning"),
        ("MedicationRequest", build_fhir_error("not-found", 404), "info"),
    ],
)
def test_a_rejected_search_of_an_optional_type_yields_incompletedata(
    healthy_chart, resource_type, response, healthy_chart_indicator
):
    for chart, expected in (
        (healthy_chart, healthy_chart_indicator),
        (build_treated_chart(), "warning"),
    ):
        with ScriptedFhirServer(
            chart, interceptor=lambda request: resource_type in request.path and response
        ).start() as server:
            cards = request_cards(*prepare_fetching_call(server, chart))
            assert cards["incompletedata"]["indicator"] == expected


def test_a_site_can_state_that_its_server_has_no_forms(healthy_chart, write_overlay):
    content = load_content(write_overlay("site: {absent_sources: [questionnaireResponses]}"))
    response = build_fhir_error("not-found", 404)
    with ScriptedFhirServer(
        healthy_chart, interceptor=lambda request: "Questionnaire" in request.path and response
    ).start() as server:
        cards = request_cards(*prepare_fetching_call(server, healthy_chart, content=content))
        assert cards == {}


@pytest.mark.parametrize(
    ("server_class", "system", "category"),
    [(EpicServer, FLOWSHEET_SYSTEM, "survey"), (OracleServer, CODE_SET_72, "laboratory")],
)
def test_hundreds_of_local_codes_are_searched_in_short_urls(
    write_overlay, healthy_chart, server_class, system, category
):
    codes = ", ".join(f"'{1570400000 + index}': phq-9.9" for index in range(300))
    content = load_content(write_overlay(f"observations: {{'{system}': {{{codes}}}}}"))
    healthy_chart.add_observation(
        "44260-8", 2, days_ago=1, category=[build_concept("urn:local", category)]
    )
    healthy_chart.resources[0]["code"] = build_concept(system, "1570400299")
    with server_class(healthy_chart).start() as server:
        assert "selfharm" not in request_cards(*prepare_fetching_call(server, healthy_chart))
        cards = request_cards(*prepare_fetching_call(server, healthy_chart, content=content))
        assert "selfharm" in cards
    assert max(len(request.url) for request in server.request_log) < 2048


def test_the_newest_score_is_read_from_oracles_last_page(healthy_chart):
    for days_ago in range(130, 10, -1):
        healthy_chart.add_phq9(3, days_ago=days_ago)
    with OracleServer(healthy_chart.add_phq9(15, days_ago=1, item9=2)).start() as server:
        card_texts = get_card_texts(request_cards(*prepare_fetching_call(server, healthy_chart)))
        assert card_texts == request_prefetched_card_texts(healthy_chart.build_hook_request())
    assert {request.args.get("start") for request in server.request_log} == {None, "50", "100"}


@pytest.mark.parametrize(("total", "expected"), [(2, []), (3, ["incompletedata"])])
@pytest.mark.parametrize("source", ["prefetch", "search"])
def test_paging_that_ends_short_of_the_total_is_incomplete(healthy_chart, source, total, expected):
    healthy_chart.add_observation("44261-6", 2, days_ago=9)
    healthy_chart.add_observation("44261-6", 2, days_ago=1)
    first_score, second_score = healthy_chart.resources

    def build_first_page():
        link = {"relation": "next", "url": f"{server.base_url}/more"}
        return build_bundle([first_score]) | {"total": total, "link": [link]}

    def intercept_request(request):
        if request.path.endswith("/more"):
            return build_fhir_response(build_bundle([second_score]))
        return "Observation" in request.path and build_fhir_response(build_first_page())

    with ScriptedFhirServer(healthy_chart, interceptor=intercept_request).start() as server:
        client, body = prepare_fetching_call(server, healthy_chart)
        body["prefetch"] = {"observations": build_first_page()} if source == "prefetch" else {}
        assert list(request_cards(client, body)) == expected


@pytest.mark.parametrize(("total", "is_incomplete"), [(1, False), (2, True)])
def test_an_included_medication_does_not_count_towards_bundle_total(total, is_incomplete):
    chart = build_treated_chart(**build_reference_fields("Medication/m1"))
    body = chart.build_hook_request()
    orders = build_bundle([chart.resources[-1], SERTRALINE]) | {"total": total}
    body["prefetch"]["medicationRequests"] = orders
    assert ("incompletedata" in request_prefetched_card_texts(body)) == is_incomplete


def test_components_are_found_by_their_panels_code(healthy_chart):
    component = {"code": build_concept(LOINC, "44260-8"), "valueInteger": 2}
    chart = healthy_chart.add_observation("44249-1", None, days_ago=1, component=[component])
    with OracleServer(chart).start() as server:
        assert "selfharm" in request_cards(*prepare_fetching_call(server, healthy_chart))


@pytest.mark.parametrize(
    "medication_location", ["contained", "sibling", "read", "absolute read", "ingredient"]
)
def test_a_drafts_medication_is_found_wherever_epic_puts_it(medication_location):
    chart = build_perlis_chart(date.today())
    expected = request_prefetched_card_texts(
        chart.build_hook_request("order-select", [chart.build_draft(SERTRALINE_50)])
    ).keys()
    assert "trdrisk" in expected
    ingredient_fields = {
        "code": {"text": "x"},
        "ingredient": [{"itemCodeableConcept": SERTRALINE["code"]}],
    }
    with EpicServer(chart, *[SERTRALINE] * ("read" in medication_location)).start() as server:
        fields, siblings = {
            "contained": (build_reference_fields("#m1", contained=[SERTRALINE]), []),
            "sibling": (build_reference_fields("Medication/m1"), [SERTRALINE]),
            "read": (build_reference_fields("Medication/m1"), []),
            "absolute read": (build_reference_fields(f"{server.base_url}/Medication/m1"), []),
            "ingredient": (
                build_reference_fields("Medication/m1"),
                [SERTRALINE | ingredient_fields],
            ),
        }[medication_location]
        subject = {"reference": f"{server.base_url}/Patient/p1"}
        draft = chart.build_draft("", "f" * 190, subject=subject, **fields)
        body = chart.build_hook_request("order-select", [draft, *siblings]) | {
            "fhirServer": server.base_url
        }
        assert request_cards(prepare_fetching_call(server, chart)[0], body).keys() == expected
    assert len(server.request_log) == ("read" in medication_location)


def test_a_draft_with_an_unreadable_medication_yields_incompletedata(at_risk_chart):
    body = at_risk_chart.build_hook_request(
        "order-sign", [at_risk_chart.build_draft("", **build_reference_fields("Medication/gone"))]
    )
    with EpicServer(at_risk_chart).start() as server:
        cards = request_cards(
            prepare_fetching_call(server, at_risk_chart)[0], body | {"fhirServer": server.base_url}
        )
    assert "could not be identified" in cards["incompletedata"]["detail"]


def test_an_epic_shaped_call_is_answered(tmp_path, at_risk_chart):
    chart = at_risk_chart.add_condition("F32.1", days_ago=9, category=PROBLEM_LIST_CATEGORY)
    with EpicServer(chart).start() as server:
        epic = JwtIssuer(tmp_path, iss=server.base_url, alg="RS384")
        client, body = prepare_fetching_call(server, at_risk_chart, **epic.build_settings())
        body["fhirServer"] += "/"
        body["context"]["userId"] = "PractitionerRole/e-QokEGUJIzyynNdkCFrs9w3"
        body["extension"] = {"com.epic.cdshooks.request.bpa-trigger-action": "60"}
        body["fhirAuthorization"] = {"access_token": "t", "scope": "OBSERVATION.SEARCH(LABS)"}
        body["prefetch"] = {
            "patient": at_risk_chart.patient,
            "observations": build_operation_outcome("fatal", "value"),
        }
        response = epic.post_signed_hook(client, body, sub="hand-configured")
    assert response.json["cards"][0]["indicator"] == "critical"


def test_a_request_without_prefetch_or_draft_orders_returns_an_error(healthy_chart):
    client, body = create_test_client(), healthy_chart.build_hook_request("order-sign")
    del body["prefetch"], body["context"]["draftOrders"]
    assert "scopes" in post_hook(client, body).json["issue"][0]["diagnostics"]
    assert post_hook(client, body | {"hook": "patient-view"}).status_code == 412
