"""Builds seeded random charts and draft orders that together cover most kinds of finding."""

from random import Random

from cds_service.demo.charts import SimulatedChart
from cds_service.demo.patients import CBT
from tests.support.charts import QIDS_16, TODAY
from tests.support.random_charts import CONDITIONS, add_fill, add_statement

_DAYS_AGO = (0, 3, 10, 20, 45, 70, 100, 130, 160, 200, 400, 700)
_COMMON_DRUGS = ("sertraline 50 mg", "sertraline 100 mg", "venlafaxine 150 mg", "citalopram 40 mg")
_DRUGS = (
    *_COMMON_DRUGS,
    *("sertraline 25 mg", "fluoxetine 20 mg", "escitalopram 10 mg", "amitriptyline 50 mg"),
    *("Wellbutrin 300 mg", "Zyban 150 mg", "phenelzine 15 mg", "linezolid 600 mg", "unknown"),
    *("lithium 300 mg", "quetiapine 50 mg", "lamotrigine 200 mg", "St John's wort 300 mg"),
    *("trazodone 50 mg", "zuranolone 50 mg"),
)
_CONDITIONS = (*CONDITIONS, "F31.9", "F50.2", "F50.9", "T14.91XA", "Z91.51", "Z34.90")
_CONDITION_TEXTS = ("Suicide attempt", "Bipolar disorder", "Epilepsy", "Bulimia", "Pregnancy")
_PSYCHIATRY_REFERRAL = "183524004"


def build_seeded_chart(seed):
    """Returns a chart, and up to three draft orders for it."""
    random = Random(seed)
    age = random.choice([16, 22, 45, 45, 45, 70])
    chart = SimulatedChart(TODAY, f"seeded-{seed}", age=age, marital_status="M", race="white")
    if random.random() < 0.8:
        days_ago = random.choice(_DAYS_AGO)
        chart.add_condition("F32.1", days_ago=days_ago).add_phq9(18, days_ago=days_ago, item9=0)
        if random.random() < 0.7:
            chart.add_named_drug(
                random.choice(_COMMON_DRUGS),
                days_ago=days_ago,
                duration_days=random.choice([None, 60, 150]),
            )
    for _ in range(random.randint(1, 9)):
        _add_event(chart, random)
    drafts = [
        chart.build_named_draft(
            name, f"draft-{index}", status=random.choice(["draft"] * 4 + ["stopped"])
        )
        for index, name in enumerate(random.choices(_DRUGS, k=random.randint(1, 3)))
    ]
    return chart, drafts


def _add_event(chart, random):
    days_ago, drug = random.choice(_DAYS_AGO), random.choice(_DRUGS)
    match random.choice(
        ["score", "score", "score", "order", "order", "condition", "other", "other"]
    ):
        case "score":
            item9 = random.choice([None, 0, 0, 0, 0, 1])
            chart.add_phq9(random.choice([2, 3, 7, 12, 18, 23]), days_ago=days_ago, item9=item9)
        case "order":
            intolerance = {"status": "stopped", "statusReason": {"text": "nausea"}}
            fields = random.choice([{}, {}, {}, {"status": "active"}, intolerance])
            duration_days = random.choice([None, None, 30, 70])
            tablets_per_day = random.choice([1, 1, None])
            chart.add_named_drug(
                drug,
                days_ago=days_ago,
                duration_days=duration_days,
                tablets_per_day=tablets_per_day,
                **fields,
            )
        case "condition":
            chart.add_condition(random.choice(_CONDITIONS), days_ago=days_ago)
        case "other":
            _add_uncommon_event(chart, drug, days_ago, random)


def _add_uncommon_event(chart, drug, days_ago, random):
    anaphylaxis = {"reaction": [{"manifestation": [{"text": "anaphylaxis"}]}]}
    condition_text, score_text = {"text": random.choice(_CONDITION_TEXTS)}, {"text": "PHQ-9 score"}
    events = [
        lambda: add_fill(chart, drug, days_ago=days_ago),
        lambda: add_statement(chart, drug, days_ago=days_ago, status="active"),
        lambda: chart.add_procedure(CBT, days_ago=days_ago),
        lambda: chart.add_service_request(_PSYCHIATRY_REFERRAL, days_ago=days_ago),
        lambda: chart.add_allergy(drug, days_ago=days_ago),
        lambda: chart.add_allergy(drug, days_ago=days_ago, **anaphylaxis),
        lambda: chart.add_form("qids-sr", QIDS_16, days_ago=days_ago),
        lambda: chart.add_observation("sf-12.pcs", 41.5, days_ago=10).add_observation(
            "sf-12.mcs", 46.0, days_ago=10
        ),
        lambda: chart.add_observation("55758-7", 5, days_ago=days_ago),
        lambda: chart.add_observation("44260-8", "unreadable", days_ago=days_ago),
        lambda: chart.add_resource(
            "Condition",
            {"code": condition_text, "recordedDate": chart.format_date(days_ago=days_ago)},
        ),
        lambda: chart.add_resource(
            "Observation",
            {
                "code": score_text,
                "status": "final",
                "valueInteger": random.choice([2, 19]),
                "effectiveDateTime": chart.format_date(days_ago=days_ago),
            },
        ),
    ]
    random.choice(events)()
