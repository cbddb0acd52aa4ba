"""Builds common charts, and assesses them on the fixed date TODAY."""

from datetime import date

from cds_service import assess_bundle
from cds_service.demo.charts import SimulatedChart

TODAY = date(2026, 6, 1)
PERLIS_MODEL_ID, WANG_MODEL_ID = "trd-perlis-2013", "recurrence-wang-2014"
SERTRALINE_25, SERTRALINE_50, SERTRALINE_100 = "312940", "312941", "312938"
BUPROPION_300, VENLAFAXINE_150, TRAZODONE_50 = "993557", "313581", "856377"
# Total 16; middle insomnia 2, late insomnia 1, energy 2; no self-harm.
QIDS_16 = [1, 2, 1, 0, 3, 2, 0, 0, 0, 2, 2, 0, 2, 2, 1, 0]
# The risk that the paper's coefficients give for `build_perlis_chart`, computed independently.
PERLIS_RISK = 0.224192


def build_empty_chart(**demographics):
    return SimulatedChart(TODAY, **demographics)


def assess_chart(chart, *extra_documents, content=None):
    return assess_bundle(chart.to_bundle(), *extra_documents, as_of=chart.today, content=content)


def get_findings_by_code(chart, **options):
    return {finding.code: finding for finding in assess_chart(chart, **options).findings}


def get_score_totals(chart, *extra_documents, **options):
    return [
        (score.instrument, score.total)
        for score in assess_chart(chart, *extra_documents, **options).scores
    ]


def build_perlis_chart(today=TODAY, patient_id="p1"):
    """Returns a chart with every input of the Perlis model."""
    patient = SimulatedChart(today, patient_id, marital_status="M", race="white")
    patient.add_condition("F33.1", days_ago=5).add_form(
        "qids-sr", QIDS_16, days_ago=5
    ).add_observation("82590-1", 14, days_ago=5)
    history = {
        "ptsd": False,
        "witnessed_trauma": False,
        "experienced_trauma": True,
        "psychosis_screen": False,
        "family_impact": 3,
    }
    return patient.add_answers(history, days_ago=5)


def build_diagnosed_chart(*, days_ago, code="F32.1", **demographics):
    """Returns a chart with the diagnosis `code` and a PHQ-9 of 18, both dated `days_ago`."""
    return (
        build_empty_chart(**demographics)
        .add_condition(code, days_ago=days_ago)
        .add_phq9(18, days_ago=days_ago)
    )


def build_treated_chart(*, days_ago, code="F32.1", **demographics):
    """Returns `build_diagnosed_chart` with sertraline 50 mg started on the same day."""
    return build_diagnosed_chart(days_ago=days_ago, code=code, **demographics).add_drug(
        SERTRALINE_50, days_ago=days_ago
    )


def get_progress_text(patient):
    finding = get_findings_by_code(patient).get("progress")
    return f"{finding.summary}\n{finding.detail}" if finding else ""


def get_current_doses(chart):
    return [(drug.ingredient, drug.daily_mg) for drug in assess_chart(chart).course.current_drugs]
