"""Each chart in `CASES` gives the same expected findings through every interface."""

import json
import re
from datetime import date
from typing import NamedTuple

import pytest
import requests
from typer.testing import CliRunner
from werkzeug import Response

from cds_service.cli.app import app
from cds_service.demo.charts import SimulatedChart, build_bundle, build_concept
from tests.support.charts import SERTRALINE_50
from tests.support.fhir_servers import build_fhir_response
from tests.support.hooks import create_test_client, put_resources, remove_prefetch, request_cards
from tests.support.population import read_csv_rows, write_ndjson
from tests.support.scripted_server import start_scripted_server
from tests.support.smart_ehr import start_smart_ehr

TODAY = date.today()
INDICATORS = ["critical", "warning", "info"]
SERVER_INTERFACES = ("hook_prefetch", "hook_fetch", "app")


class Case(NamedTuple):
    chart: SimulatedChart
    expected: dict
    """From finding code to indicator. No other finding may appear."""
    excluded_interfaces: tuple = ()
    is_storable: bool = True
    """False where a conformant FHIR server would reject the Observations, or not return them."""


def build_empty_chart(patient_id):
    return SimulatedChart(TODAY, patient_id)


def build_treated_chart(patient_id):
    """Returns a chart whose PHQ-9 falls from 18 to 7 in 5 weeks on sertraline: a response."""
    chart = (
        build_empty_chart(patient_id)
        .add_condition("F32.1", days_ago=38)
        .add_drug(SERTRALINE_50, days_ago=38)
    )
    return chart.add_phq9(18, days_ago=38, item9=0).add_phq9(7, days_ago=3, item9=0)


def build_resistant_chart(patient_id):
    chart = (
        build_empty_chart(patient_id)
        .add_condition("F32.1", days_ago=150)
        .add_phq9(20, days_ago=150, item9=0)
    )
    chart.add_named_drug("sertraline 100 mg", days_ago=150, duration_days=70).add_phq9(
        19, days_ago=82, item9=0
    )
    return chart.add_named_drug("venlafaxine 150 mg", days_ago=80).add_phq9(19, days_ago=3, item9=0)


def build_wrong_patient_chart():
    chart = build_empty_chart("wrong-patient")
    chart.resources += build_empty_chart("someone-else").add_phq9(21, days_ago=3, item9=3).resources
    return chart


def build_merged_chart():
    retired_chart, chart = (
        build_empty_chart("retired").add_phq9(4, days_ago=3, item9=1),
        build_empty_chart("merged"),
    )
    retired_chart.patient["link"] = [
        {"type": "replaced-by", "other": {"reference": "Patient/merged"}}
    ]
    chart.patient["link"] = [{"type": "replaces", "other": {"reference": "Patient/retired"}}]
    chart.resources += [retired_chart.patient, *retired_chart.resources]
    return chart


def build_container_chart(patient_id, resource_type, reference_field):
    members = build_empty_chart(patient_id).add_phq9(4, days_ago=3, item9=1).resources
    chart = build_empty_chart(patient_id)
    fields = {
        "id": f"{patient_id}-container",
        "status": "final",
        "code": build_concept("http://loinc.org", "44249-1"),
        "effectiveDateTime": chart.format_date(days_ago=3),
        "contained": members,
        reference_field: [{"reference": f"#{member['id']}"} for member in members],
    }
    return chart.add_resource(resource_type, fields)


def build_maoi_statement_chart():
    chart = build_treated_chart("maoi-statement")
    drug = {"medicationCodeableConcept": {"text": "phenelzine 15 mg tablet"}}
    dates = {
        "dateAsserted": chart.format_date(days_ago=2),
        "effectivePeriod": {"start": chart.format_date(days_ago=2)},
    }
    return chart.add_resource("MedicationStatement", {"status": "active", **drug, **dates})


def add_condition(chart, code, *, days_ago):
    chart.add_condition("F32.1", days_ago=days_ago).resources[-1]["code"] = code
    return chart


ICD_9_BIPOLAR = build_concept("http://hl7.org/fhir/sid/icd-9-cm", "296.7")
CASES = [
    Case(build_treated_chart("treated"), {"progress": "info"}),
    Case(build_empty_chart("well").add_phq9(2, days_ago=10, item9=0), {}),
    Case(
        build_empty_chart("old-attempt")
        .add_condition("T14.91XA", days_ago=45)
        .add_phq9(2, days_ago=5, item9=0),
        {"selfharm": "warning"},
    ),
    # `population` groups resources by `subject`, so a chart never has another patient's.
    Case(
        build_wrong_patient_chart(),
        {"incompletedata": "warning"},
        ("population",),
        is_storable=False,
    ),
    Case(build_merged_chart(), {"selfharm": "critical"}),
    # These interfaces neither prefetch nor search for DiagnosticReport.
    Case(
        build_container_chart("in-report", "DiagnosticReport", "result"),
        {"selfharm": "critical"},
        SERVER_INTERFACES,
    ),
    Case(build_container_chart("in-panel", "Observation", "hasMember"), {"selfharm": "critical"}),
    Case(build_maoi_statement_chart(), {"progress": "warning"}),
    Case(
        add_condition(build_empty_chart("text-attempt"), {"text": "Suicide attempt"}, days_ago=4),
        {"selfharm": "warning"},
    ),
    Case(build_resistant_chart("resistant"), {"progress": "warning", "trdcriteria": "warning"}),
    # Resistance is not declared in bipolar illness.
    Case(
        add_condition(build_resistant_chart("icd9-bipolar"), ICD_9_BIPOLAR, days_ago=900),
        {"progress": "warning"},
    ),
    # The higher score counts: 24 is worse than the baseline, and 7 alone would be a response.
    Case(build_treated_chart("two-scores").add_phq9(24, days_ago=3), {"progress": "warning"}),
    Case(
        build_empty_chart("malformed").add_observation(
            "44261-6", None, days_ago=3, valueQuantity="twenty"
        ),
        {"incompletedata": "warning"},
        is_storable=False,
    ),
]


@pytest.fixture(scope="module")
def fhir_base(fhir_server_url):
    """The URL of a proxy for the sekmet server, which itself serves the unstorable Observations."""
    unstorable_resources = {
        case.chart.id: case.chart.resources for case in CASES if not case.is_storable
    }
    resources = [case.chart.patient for case in CASES]
    resources += [*case.chart.resources for case in CASES if case.is_storable]
    put_resources(fhir_server_url, {"resourceType": "Practitioner", "id": "dr"}, *resources)

    def proxy_request(request):
        if request.path == "/Observation" and request.args["patient"] in unstorable_resources:
            return build_fhir_response(build_bundle(unstorable_resources[request.args["patient"]]))
        response = requests.get(f"{fhir_server_url}{request.full_path}", timeout=60)
        return Response(response.content, response.status_code, mimetype="application/fhir+json")

    with start_scripted_server(proxy_request) as origin:
        yield origin


@pytest.fixture(scope="module")
def client(content):
    return create_test_client(content)


def read_cards(client, body):
    return {code: card["indicator"] for code, card in request_cards(client, body).items()}


def read_findings(assessment):
    return {finding["code"]: finding["indicator"] for finding in assessment["findings"]}


def invoke_command(*arguments):
    result = CliRunner().invoke(
        app, list(map(str, arguments)), env={"CDS_BATCH_PROCESSES": "1"}, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def run_hook_prefetch(client):
    return lambda chart: read_cards(client, chart.build_hook_request())


@pytest.fixture(scope="module")
def run_hook_fetch(content, fhir_base):
    client = create_test_client(content, fhir_servers=fhir_base, fhir_deadline_seconds=60)
    return lambda chart: read_cards(client, remove_prefetch(chart.build_hook_request(), fhir_base))


@pytest.fixture(scope="module")
def run_app(tmp_path_factory, fhir_base):
    def get_indicators(chart):
        with requests.Session() as session:
            response = session.get(ehr.build_launch_url(chart.id), timeout=90)
        assert response.status_code == 200, response.text
        articles = re.findall(r'class="finding (\w+)" id="finding-([a-z]+)', response.text)
        return {code: indicator for indicator, code in articles}

    with start_smart_ehr(tmp_path_factory.mktemp("smart"), fhir_base) as ehr:
        yield get_indicators


@pytest.fixture(scope="module")
def run_api(client):
    return lambda chart: read_findings(client.post("/api/v1/assess", json=chart.to_bundle()).json)


@pytest.fixture
def run_assess(tmp_path):
    def get_indicators(chart):
        (path := tmp_path / "chart.json").write_text(json.dumps(chart.to_bundle()))
        return read_findings(json.loads(invoke_command("assess", path, "--format", "json")))

    return get_indicators


@pytest.fixture(scope="module")
def worklist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("population")
    charts = [case.chart for case in CASES if "population" not in case.excluded_interfaces]
    resources = [*(chart.patient, *chart.resources) for chart in charts]
    source = write_ndjson(directory / "export", *resources)
    invoke_command("population", source, "--out", directory / "out")
    return {row["patient"]: row for row in read_csv_rows(directory / "out/patients.csv")}


def select_cases(interface):
    return [case for case in CASES if interface not in case.excluded_interfaces]


@pytest.mark.parametrize(
    ("interface", "case"),
    [
        pytest.param(interface, case, id=f"{interface}-{case.chart.id}")
        for interface in (*SERVER_INTERFACES, "api", "assess")
        for case in select_cases(interface)
    ],
)
def test_interface_returns_the_expected_findings(interface, case, request):
    assert request.getfixturevalue(f"run_{interface}")(case.chart) == case.expected


@pytest.mark.parametrize("case", select_cases("population"), ids=lambda case: case.chart.id)
def test_worklist_row_has_the_expected_findings_and_highest_indicator(case, worklist):
    row = worklist.get(case.chart.id, {"findings": "", "urgency": None})

    assert set(filter(None, row["findings"].split(";"))) == case.expected.keys()
    assert row["urgency"] == min(case.expected.values(), key=INDICATORS.index, default=None)


def test_worklist_has_no_row_for_an_unexpected_patient(worklist):
    assert worklist.keys() <= {case.chart.id for case in CASES}
