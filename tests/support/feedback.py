"""Builds and posts card feedback as an EHR does."""

from datetime import UTC, date, datetime, timedelta

from cds_service.demo.charts import SimulatedChart

PATIENT_VIEW_PATH = "/cds-services/depression-patient-view"
FEEDBACK_PATH = f"{PATIENT_VIEW_PATH}/feedback"


def build_current_chart(patient_id="p1"):
    return SimulatedChart(date.today(), patient_id)


def build_self_harm_warning_chart(patient_id="p1"):
    """Returns a chart whose positive item 9, 100 days ago, yields a `selfharm` warning."""
    return build_current_chart(patient_id).add_phq9(8, days_ago=100, item9=1)


def build_feedback_body(card, result="overridden", **fields):
    item = {
        "card": card["uuid"],
        "outcome": result,
        "outcomeTimestamp": datetime.now(UTC).isoformat(),
    }
    return {"feedback": [item | fields]}


def post_override(client, card, **fields):
    response = client.post(FEEDBACK_PATH, json=build_feedback_body(card, **fields))
    assert response.status_code == 200, response.text


def build_epilepsy_chart():
    return (
        build_current_chart()
        .add_condition("G40.909", days_ago=900)
        .add_named_drug("bupropion 150 mg", days_ago=100)
    )


def format_timestamp(days_ago):
    return (datetime.now(UTC) - timedelta(days_ago)).isoformat()
