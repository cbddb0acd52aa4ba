"""The assessment, from `assess` and from `cds_service.assess_bundle`."""

import gzip
import json

import pytest

from cds_service import assess_bundle
from tests.contract import charts
from tests.contract.charts import build_bundle, build_chart, build_condition, build_phq9
from tests.contract.documented import BELIVEAU, LOPARO, MODEL_IDS, PERLIS, VAN_BRONSWIJK, WANG
from tests.contract.support import run_command, select_fields

ASSESSMENT_FIELDS = "phase failed_trials unresolved_trials scores predictions findings notes gaps"
PREDICTION_FIELDS = "status estimate low high missing reason"
# From each instrument to its item count, a score for every item, and the total that results.
INSTRUMENT_FORMS = {
    "phq-9": (9, 1, 9),
    "phq-9-teen": (9, 1, 9),
    "phq-2": (2, 1, 2),
    "epds": (10, 1, 10),
    "gad-7": (7, 1, 7),
    "qids-sr": (16, 1, 9),  # Nine domains.
    "ham-d-17": (17, 1, 17),
    "bdi-ii": (21, 1, 21),
    "bdi-i": (21, 1, 21),
    "ctq-sf": (28, 3, 75),  # 25 scored items; reversal leaves a 3 unchanged.
    "bhs": (20, 1, 11),  # Nine items are reversed.
    "madrs": (10, 1, 10),
    "ham-a": (14, 1, 14),
    "sds": (3, 1, 3),
    "q-les-q-sf": (16, 2, 28),  # 14 scored items.
    "pc-ptsd-5": (5, 1, 5),
}
# The names in mappings/inputs.yaml, which the docs give as codes and as the columns of a table.
WANG_INPUTS = {
    "sex": "female",
    "age": 45,
    "marital_status": "married",
    "race_white": True,
    "mdd_past_year": True,
    "episodes": 2,
    "gad_or_specific_phobia": False,
    "avoidant_personality": False,
    "concentration_difficulty": True,
    "increased_appetite": False,
    "guilt": True,
    "took_medication": True,
    "sf12_pcs": 41,
    "sf12_mcs": 46,
    "racial_discrimination": False,
    "physical_abuse": False,
    "sexual_assault": False,
    "childhood_insults": "sometimes",
    "childhood_left_alone": "often",
}


def assess_resources(*resources):
    return assess_bundle(
        build_bundle(build_chart(*resources)), as_of=charts.format_date(days_ago=0)
    )


@pytest.fixture(scope="module")
def assess_arguments(tmp_path_factory):
    """Two patients in two formats. The last score is later than `--as-of`."""
    directory = tmp_path_factory.mktemp("assess")
    chart = build_chart(
        *charts.PERLIS_COMPLETE, *charts.RECENT_SELF_HARM, build_phq9(20, days_ago=0)
    )
    (directory / "a.json").write_text(json.dumps(build_bundle(chart)))
    second_chart = charts.format_ndjson(build_chart(patient_id="p2"))
    (directory / "b.ndjson.gz").write_bytes(gzip.compress(second_chart.encode()))
    options = ["--patient", "p1", "--as-of", charts.format_date(days_ago=1)]
    return ["assess", directory / "a.json", directory / "b.ndjson.gz", *options]


@pytest.fixture(scope="module")
def assessment(assess_arguments):
    return json.loads(run_command(*assess_arguments, "--format", "json").stdout)


def test_json_has_the_assessment_fields(assessment):
    expected = {"phase": "acute", "failed_trials": 0, "unresolved_trials": 0}

    assert select_fields(assessment, expected) == expected
    assert isinstance(assessment["notes"], list)
    assert isinstance(assessment["gaps"], list)


def test_json_has_each_score_with_its_sources(assessment):
    expected = {
        "instrument": "qids-sr",
        "date": charts.format_date(days_ago=5),
        "total": 16,
        "sources": ["QuestionnaireResponse/p1-2"],
        "basis": "recorded",
    }

    assert [select_fields(score, expected) for score in assessment["scores"]] == [expected]


def test_json_has_a_prediction_for_each_model(assessment):
    predictions = select_fields(assessment["predictions"], MODEL_IDS)

    assert {model_id: prediction["status"] for model_id, prediction in predictions.items()} == {
        PERLIS: "estimated",
        WANG: "not-applicable",
        LOPARO: "unavailable",
        VAN_BRONSWIJK: "unavailable",
        BELIVEAU: "unavailable",
    }
    for model_id, prediction in predictions.items():
        assert prediction.keys() >= set(PREDICTION_FIELDS.split())
        assert bool(prediction["reason"]) == (model_id != PERLIS)
    for field in ("estimate", "low", "high"):
        assert predictions[PERLIS][field] == pytest.approx(charts.PERLIS_RISK, abs=1e-6)


def test_json_finding_has_indicator_summary_and_detail(assessment):
    finding = next(finding for finding in assessment["findings"] if finding["code"] == "selfharm")

    assert finding["indicator"] == "critical"
    assert finding["summary"]
    assert finding["detail"]


def test_fhir_format_gives_percentages_and_prints_safety_findings(assess_arguments, assessment):
    result = run_command(*assess_arguments, "--format", "fhir")

    bundle = json.loads(result.stdout)
    [risk] = [entry["resource"] for entry in bundle["entry"]]
    assert (bundle["resourceType"], risk["resourceType"]) == ("Bundle", "RiskAssessment")
    assert risk["prediction"][0]["probabilityDecimal"] == pytest.approx(22.4, abs=0.05)
    assert assessment["findings"][0]["summary"] in result.stderr


def test_python_result_has_the_json_fields_as_attributes():
    result = assess_resources(*charts.PERLIS_INCOMPLETE)
    prediction = result.predictions[PERLIS]

    assert not [name for name in ASSESSMENT_FIELDS.split() if not hasattr(result, name)]
    assert (prediction.status, prediction.estimate, prediction.reason) == ("bounded", None, None)
    assert 0 < prediction.low < charts.PERLIS_RISK < prediction.high < 1
    assert "education_years" in prediction.missing


def test_assess_bundle_takes_json_text():
    text = json.dumps(build_bundle(build_chart(*charts.ONE_FAILED_TRIAL)))

    assert assess_bundle(text).failed_trials == 1


def test_assess_bundle_raises_value_error_if_not_fhir():
    with pytest.raises(ValueError, match="FHIR"):
        assess_bundle({"name": "not a resource"})


@pytest.mark.parametrize(
    ("phase", "resources"),
    [
        ("none", []),
        ("suspected", [build_phq9(12, days_ago=3)]),
        ("acute", charts.UNTREATED),
        ("remission", charts.REMISSION),
        ("unmeasured", [build_condition("F32.1", days_ago=250), build_phq9(15, days_ago=250)]),
    ],
)
def test_chart_has_the_documented_phase_value(phase, resources):
    assert assess_resources(*resources).phase == phase


def test_notes_and_gaps_report_inconsistent_and_unreadable_records():
    form = charts.build_form("phq-9", [2] * 8 + [0], days_ago=3)

    assert assess_resources(form, build_phq9(5, days_ago=3)).notes
    assert assess_resources(build_phq9(12, days_ago=3) | {"status": ["final"]}).gaps


@pytest.mark.parametrize(("instrument", "form"), INSTRUMENT_FORMS.items())
def test_item_numbers_are_link_ids(instrument, form):
    item_count, item_score, total = form

    scores = assess_resources(
        charts.build_form(instrument, [item_score] * item_count, days_ago=3)
    ).scores

    assert (instrument, total) in [(score.instrument, score.total) for score in scores]


@pytest.mark.parametrize(
    ("instrument", "total"),
    [*((name, form[2]) for name, form in INSTRUMENT_FORMS.items()), ("slcs-r", 40)],
)
def test_totals_are_observation_codes(instrument, total):
    [score] = assess_resources(
        charts.build_observation(f"{instrument}.total", total, days_ago=3)
    ).scores

    assert (score.instrument, score.total) == (instrument, total)


def test_c_ssrs_items_are_link_ids():
    result = assess_resources(charts.build_response({"c-ssrs.1": 1}, days_ago=3))

    assert "selfharm" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "sf12_resources", [charts.REMISSION[-2:], [charts.build_form("sf-12", [2] * 12, days_ago=10)]]
)
def test_sf12_scales_and_items_supply_the_inputs(sf12_resources):
    inputs = {"sf12_pcs", "sf12_mcs"}
    without_sf12 = charts.REMISSION[:-2]

    assert inputs <= set(assess_resources(*without_sf12).predictions[WANG].missing)
    prediction = assess_resources(*without_sf12, *sf12_resources).predictions[WANG]
    assert prediction.status == "bounded"
    assert inputs.isdisjoint(prediction.missing)


def test_input_names_are_observation_codes():
    answers = [
        charts.build_observation(name, value, days_ago=10) for name, value in WANG_INPUTS.items()
    ]

    prediction = assess_resources(*charts.REMISSION[:-2], *answers).predictions[WANG]

    assert prediction.status == "estimated"
    assert prediction.inputs.keys() == WANG_INPUTS.keys()
