"""Each documented YAML key of the overlay in `site/` has its effect."""

import math
from pathlib import Path

import polars as pl
import pytest

from tests.contract import charts
from tests.contract.charts import (
    LOINC,
    NO_RESPONSE,
    PERLIS_INCOMPLETE,
    UNTREATED,
    build_concept,
    build_condition,
    build_form,
    build_observation,
    build_order,
    build_response,
)
from tests.contract.documented import PERLIS, WANG
from tests.contract.support import run_command, select_fields, start_service, write_files

SITE = Path(__file__).with_name("site")
SERTRALINE = "sertraline 50 mg tablet"
BIPOLAR_1 = build_condition("F31.9", days_ago=400)
BIPOLAR_2 = build_condition("BIP2", days_ago=400, system="urn:oid:1.2.3.6")
INTAKE_FORM = {"questionnaire": "https://example.org/Questionnaire/intake"}
UNKNOWN_DOSE = {"dosageInstruction": [{"text": "as directed"}]}
ORAL_ROUTE = {"route": {"text": "oral"}}


def build_local_answer(code):
    return {"valueCoding": {"system": "urn:oid:1.2.3.5", "code": code}}


def build_local_condition(code):
    return build_condition(code, days_ago=5, system="urn:oid:1.2.3.6")


def build_local_order(code, **options):
    return build_order(build_concept("urn:oid:1.2.3.7", code), days_ago=60, **options)


# From a key to a chart's resources, and the instrument and total of each score.
SCORE_CASES = {
    "observations": (
        [build_observation("2100100060", 12, days_ago=3, system="urn:oid:1.2.3.4")],
        {"phq-9": 12},
    ),
    "leading zeros": (
        [build_observation("0017", 9, days_ago=3, system="urn:oid:1.2.3.4")],
        {"gad-7": 9},
    ),
    "null removes a key": ([build_observation("55758-7", 4, days_ago=3, system=LOINC)], {}),
    "maps merge": ([charts.build_phq9(12, days_ago=3)], {"phq-9": 12}),
    "systems": (
        [build_observation("44261-6", 12, days_ago=3, system="urn:example:loinc-alias")],
        {"phq-9": 12},
    ),
    "answers": (
        [build_form("phq-9", map(build_local_answer, "DDCCBBAAA"), days_ago=3)],
        {"phq-9": 12},
    ),
    "instruments": (
        [build_observation("MOOD", 7, days_ago=3, system="urn:example:codes")],
        {"mood-3": 7},
    ),
    "item_range, reversed, sum": (
        [build_form("mood-3", [4, 1, 0], days_ago=3)],
        {"mood-3": 4 + 3 + 0},
    ),
    "weights": ([build_form("weighted-2", [1, 0], days_ago=3)], {"weighted-2": 10 + 5}),
}
# From a key to a chart's resources, and fields of the assessment.
COURSE_CASES = {
    "tracking": (
        [build_condition("F32.1", days_ago=60), build_observation("mood-3.total", 2, days_ago=3)],
        {"phase": "remission"},
    ),
    "conditions.group": ([build_local_condition("DEP2")], {"phase": "acute"}),
    "conditions prefix": ([build_local_condition("DEP91")], {"phase": "acute"}),
    "conditions.remission": ([build_local_condition("DEP3")], {"phase": "remission"}),
    "medications.mg": ([*NO_RESPONSE, build_local_order("11350")], {"failed_trials": 1}),
    "medications.liquid": (
        [*NO_RESPONSE, build_local_order("LIQUID", dose=(5, "mL"))],
        {"failed_trials": 1},
    ),
    "medications.other_indication": (
        [*NO_RESPONSE, build_local_order("OTHER")],
        {"failed_trials": 0, "unresolved_trials": 0},
    ),
    "min_daily_mg": (
        [*NO_RESPONSE, build_order("alphadrug 40 mg", days_ago=60)],
        {"failed_trials": 1},
    ),
    "below min_daily_mg": (
        [*NO_RESPONSE, build_order("alphadrug 30 mg", days_ago=60)],
        {"failed_trials": 0},
    ),
    "names": ([*NO_RESPONSE, build_order("Localbrand 40 mg", days_ago=60)], {"failed_trials": 1}),
    "other_brands": (
        [*NO_RESPONSE, build_order("Otherbrand 40 mg", days_ago=60)],
        {"failed_trials": 0},
    ),
    "role": ([*NO_RESPONSE, build_order("kappadrug 40 mg", days_ago=60)], {"failed_trials": 0}),
    "oral": (
        [*NO_RESPONSE, build_order("epsilondrug 40 mg", days_ago=60, **ORAL_ROUTE)],
        {"failed_trials": 0},
    ),
    "other_uses": (
        [*NO_RESPONSE, build_order("betadrug 10 mg tablet", days_ago=60) | UNKNOWN_DOSE],
        {"unresolved_trials": 0},
    ),
    "without other_uses": (
        [*NO_RESPONSE, build_order("alphadrug 10 mg tablet", days_ago=60) | UNKNOWN_DOSE],
        {"unresolved_trials": 1},
    ),
    "adequate_trial_days": (
        [*NO_RESPONSE, build_order(SERTRALINE, days_ago=50)],
        {"failed_trials": 0},
    ),
}
# From a key to additional resources, an input of Perlis's model, and its basis (None: unknown).
INPUT_CASES = {
    "withhold_race": ([build_observation("race_black", True, days_ago=5)], "race_black", None),
    "forms": (
        [build_response({"q7": 12}, days_ago=5) | INTAKE_FORM],
        "education_years",
        "recorded",
    ),
    "forms.any": ([build_response({"q8": 3}, days_ago=5)], "family_impact", "recorded"),
    "answers of an input": (
        [build_response({"marital_status": build_local_answer("W")}, days_ago=5)],
        "marital_status",
        "recorded",
    ),
    "score, map": ([build_form("weighted-2", [1, 1], days_ago=5)], "psychosis_screen", "proxy"),
    "window": ([build_form("weighted-2", [1, 1], days_ago=80)], "psychosis_screen", None),
    "diagnosis": ([build_condition("F41.1", days_ago=400)], "witnessed_trauma", "derived"),
    "course": ([build_order(SERTRALINE, days_ago=4)], "experienced_trauma", "proxy"),
    "expires_days": (
        [build_observation("education_years", 12, days_ago=40)],
        "education_years",
        None,
    ),
}
# From a key to a chart's resources, a draft order, a finding code, and whether it gets a card.
CARD_CASES = {
    "self_harm": ([build_form("mood-3", [0, 4, 1], days_ago=3)], None, "selfharm", True),
    "observations item": (
        [build_observation("2100100059", 2, days_ago=3, system="urn:oid:1.2.3.4")],
        None,
        "selfharm",
        True,
    ),
    "answers.text": (
        [build_response({"phq-9.9": "frequently"}, days_ago=3)],
        None,
        "selfharm",
        True,
    ),
    "also": ([build_local_order("COMBINATION")], "tramadol 50 mg tablet", "maoi", True),
    "drug_class": ([build_order("alphadrug 40 mg", days_ago=30)], SERTRALINE, "duplicate", True),
    "other_brands": (
        [build_order("Otherbrand 40 mg", days_ago=30)],
        "phenelzine 15 mg",
        "maoi",
        True,
    ),
    "maoi_washout_days": (
        [build_order("alphadrug 40 mg", days_ago=80, duration_days=30)],
        "phenelzine 15 mg",
        "maoi",
        True,
    ),
    "interacting": (
        [build_order("gammadrug 5 mg", days_ago=5, **ORAL_ROUTE)],
        SERTRALINE,
        "maoi",
        True,
    ),
    "oral": ([build_order("deltadrug 5 mg", days_ago=5, **ORAL_ROUTE)], SERTRALINE, "maoi", False),
    "antimanic_mg": (
        [BIPOLAR_1, build_order("zetadrug 20 mg", days_ago=30)],
        SERTRALINE,
        "bipolar",
        False,
    ),
    "below antimanic_mg": (
        [BIPOLAR_1, build_order("zetadrug 10 mg", days_ago=30)],
        SERTRALINE,
        "bipolar",
        True,
    ),
    "bipolar_2": (
        [BIPOLAR_2, build_order("thetadrug 5 mg", days_ago=30)],
        SERTRALINE,
        "bipolar",
        False,
    ),
    "bipolar_2_only": (
        [BIPOLAR_1, build_order("thetadrug 5 mg", days_ago=30)],
        SERTRALINE,
        "bipolar",
        True,
    ),
}
# From a model to the columns of a table, and each row's expected estimate, low and high.
MODEL_CASES = {
    "example-risk": ({"qids_total": [10], "episodes": [3]}, [[1 / (1 + math.exp(0.5))] * 3]),
    # `other_readings` doubles the term, and an unknown `sleep_hours` spans its range.
    "example-identity": (
        {"housing": ["rented", "rented"], "sleep_hours": [6, "unknown"]},
        [[1 + 0.5 * 6, 1 + 0.5 * 6, 1 + 6], [None, 1, 1 + 24]],
    ),
    "example-square": ({"mood-3.1": [2]}, [[(1 + 2 * 2) ** 2] * 3]),
}
# From a file to the overlay's text, in which `typo` is an unknown key.
MISSPELT_FILES = [
    ("mappings/a.yaml", "typo: {}"),
    ("mappings/a.yaml", "site: {typo: true}"),
    ("mappings/a.yaml", "conditions: {urn:a: {A: {group: mdd, typo: true}}}"),
    ("mappings/a.yaml", "medications: {urn:a: {A: {ingredient: sertraline, typo: 1}}}"),
    ("mappings/a.yaml", "ingredients: {sertraline: {typo: 1}}"),
    ("mappings/a.yaml", "instruments: {phq-9: {typo: 1}}"),
    ("mappings/a.yaml", "inputs: {ptsd: {typo: 1}}"),
    ("mappings/a.yaml", "rules: {typo: {value: 1, source: a}}"),
    ("hooks/a.yaml", "services: {depression-order-sign: {typo: []}}"),
    ("hooks/a.yaml", "cards: {trdrisk: {text: {typo: a}}}"),
    (f"models/{PERLIS}.yaml", "typo: 1"),
]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with start_service(tmp_path_factory.mktemp("overlay"), "--no-auth", CDS_SITE=SITE) as client:
        yield client


def assess_resources(service, *resources, age=45):
    bundle = charts.build_bundle(charts.build_chart(*resources, age=age))
    return service.get_json(f"/api/v1/assess?as_of={charts.TODAY}", bundle)


def get_cards(service, resources, draft=None, hook=None, age=45):
    chart = charts.build_chart(*resources, age=age)
    return service.get_cards(charts.build_hook_request(chart, draft, hook))


def test_mappings_check_accepts_the_overlay_and_lists_its_changes():
    assert "adequate_trial_days" in run_command("mappings", "check", CDS_SITE=SITE).stdout


@pytest.mark.parametrize(("file_name", "text"), MISSPELT_FILES)
def test_misspelt_key_is_refused_by_name(file_name, text, tmp_path_factory):
    site = write_files(tmp_path_factory.mktemp("site"), {file_name: text})

    result = run_command("mappings", "check", expected_status=2, CDS_SITE=site)

    assert "typo" in result.stderr
    assert "line 1" in result.stderr


@pytest.mark.parametrize("key", SCORE_CASES)
def test_key_changes_the_scores(service, key):
    resources, expected = SCORE_CASES[key]

    scores = assess_resources(service, *resources)["scores"]

    assert {score["instrument"]: score["total"] for score in scores} == expected


@pytest.mark.parametrize("key", COURSE_CASES)
def test_key_changes_the_course(service, key):
    resources, expected = COURSE_CASES[key]

    assert select_fields(assess_resources(service, *resources), expected) == expected


@pytest.mark.parametrize("key", INPUT_CASES)
def test_key_changes_an_input(service, key):
    resources, name, expected_basis = INPUT_CASES[key]

    prediction = assess_resources(service, *PERLIS_INCOMPLETE, *resources)["predictions"][PERLIS]

    assert prediction["status"] == "bounded"
    assert prediction["inputs"].get(name, {}).get("basis") == expected_basis


@pytest.mark.parametrize("key", CARD_CASES)
def test_key_changes_the_cards(service, key):
    resources, draft, code, is_shown = CARD_CASES[key]

    assert (code in get_cards(service, resources, draft)) == is_shown


@pytest.mark.parametrize("model_id", MODEL_CASES)
def test_model_file_is_scored(model_id, tmp_path):
    columns, expected_rows = MODEL_CASES[model_id]
    pl.DataFrame(columns, strict=False).write_parquet(tmp_path / "table.parquet")

    run_command("score", model_id, "table.parquet", "--out", "out.csv", cwd=tmp_path, CDS_SITE=SITE)

    rows = pl.read_csv(tmp_path / "out.csv").select("estimate", "low", "high").rows()
    assert rows == [pytest.approx(tuple(expected)) for expected in expected_rows]


def test_unreleased_model_is_unavailable_for_a_chart(service):
    predictions = assess_resources(service, *charts.PERLIS_COMPLETE)["predictions"]

    assert predictions["example-risk"]["status"] == "unavailable"


def test_time_zone_decides_the_day_of_a_score(service):
    score = charts.build_phq9(12, days_ago=3) | {
        "effectiveDateTime": f"{charts.format_date(days_ago=3)}T02:00:00Z"
    }

    assert assess_resources(service, score)["scores"][0]["date"] == charts.format_date(days_ago=4)


def test_assume_absent_labels_the_input_assumed(service):
    inputs = assess_resources(service, *charts.REMISSION)["predictions"][WANG]["inputs"]

    assert inputs["avoidant_personality"]["basis"] == "assumed"


def test_recurrent_episode_means_two_or_more(service):
    prediction = assess_resources(service, build_local_condition("DEP2"))["predictions"][PERLIS]

    assert prediction["status"] == "bounded"
    assert "episodes" not in prediction["missing"]


@pytest.mark.parametrize(("code", "age"), [("DEP4", 45), ("DEP2", 55)], ids=["psychotic", "ages"])
def test_model_is_not_applicable_to_an_excluded_patient(service, code, age):
    assessment = assess_resources(service, build_local_condition(code), age=age)

    assert assessment["predictions"][PERLIS]["status"] == "not-applicable"


def test_local_procedure_is_therapy(service):
    sessions = [
        charts.build_procedure("TALK", days_ago=days_ago, system="urn:oid:1.2.3.8")
        for days_ago in (58, 30, 5)
    ]

    assert get_cards(service, NO_RESPONSE)["progress"]["indicator"] == "info"
    assert get_cards(service, [*NO_RESPONSE, *sessions])["progress"]["indicator"] == "warning"


@pytest.mark.parametrize(("daily_mg", "is_warning"), [(50, False), (60, True)])
def test_max_mg_when_older_limits_the_dose(service, daily_mg, is_warning):
    cards = get_cards(
        service, [*UNTREATED, build_order(f"alphadrug {daily_mg} mg", days_ago=4)], age=70
    )

    assert ("warning" in [card["indicator"] for card in cards.values()]) == is_warning


def test_card_has_the_local_text_and_threshold(service):
    card = get_cards(service, charts.PERLIS_COMPLETE)["trdrisk"]

    assert card["summary"].startswith("Local wording: 22")
    assert card["indicator"] == "warning"


def test_service_has_the_local_prefetch_list(service):
    services = {entry["id"]: entry for entry in service.get_json("/cds-services")["services"]}

    assert services["depression-order-sign"]["prefetch"].keys() >= charts.PREFETCH_TYPES.keys()


@pytest.mark.parametrize(("hook", "is_shown"), [("order-sign", True), ("order-select", False)])
def test_service_has_the_local_findings_list(service, hook, is_shown):
    assert ("trdrisk" in get_cards(service, charts.PERLIS_COMPLETE, SERTRALINE, hook)) == is_shown
