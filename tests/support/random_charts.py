"""Hypothesis helpers that add random events to a simulated chart."""

from hypothesis import strategies as st

CONDITIONS = ["F32.1", "F33.1", "F32.5", "F53.0", "F31.81", "R45.851", "G40.909"]
DRUGS = [
    "sertraline 50 mg",
    "sertraline 100 mg",
    "venlafaxine 150 mg",
    "fluoxetine 20 mg",
    "trazodone 50 mg",
    "phenelzine 15 mg",
    "lithium 300 mg",
    "unknown",
]


def add_statement(patient, name, *, days_ago, status):
    fields = {
        "medicationCodeableConcept": {"text": name},
        "effectiveDateTime": patient.format_date(days_ago=days_ago),
    }
    return patient.add_resource("MedicationStatement", fields | {"status": status})


def add_fill(patient, name, *, days_ago):
    fields = {
        "medicationCodeableConcept": {"text": name},
        "whenHandedOver": patient.format_date(days_ago=days_ago),
    }
    supply = {"quantity": {"value": 30}, "daysSupply": {"value": 30}, "status": "completed"}
    return patient.add_resource("MedicationDispense", fields | supply)


def add_events(draw, patient, *, days_ago_choices, max_event_count):
    def draw_choice(*options):
        return draw(st.sampled_from(options))

    for _ in range(draw(st.integers(1, max_event_count))):
        days_ago = draw_choice(*days_ago_choices)
        match draw_choice("score", "score", "order", "order", "order", "condition", "other"):
            case "score":
                patient.add_phq9(
                    draw_choice(2, 7, 12, 18, 23), days_ago=days_ago, item9=draw_choice(None, 0, 1)
                )
            case "order":
                status = draw_choice({}, {}, {"status": "stopped"}, {"status": "active"})
                patient.add_named_drug(
                    draw_choice(*DRUGS),
                    days_ago=days_ago,
                    duration_days=draw_choice(None, 30, 70),
                    tablets_per_day=draw_choice(1, None),
                    **status,
                )
            case "condition":
                patient.add_condition(
                    draw_choice(*CONDITIONS),
                    days_ago=days_ago,
                    status=draw_choice("active", "resolved"),
                )
            case _:
                match draw_choice("fill", "statement", "therapy", "allergy", "referral"):
                    case "fill":
                        add_fill(patient, draw_choice(*DRUGS), days_ago=days_ago)
                    case "statement":
                        add_statement(
                            patient,
                            draw_choice(*DRUGS),
                            days_ago=days_ago,
                            status=draw_choice("active", "stopped"),
                        )
                    case "therapy":
                        patient.add_procedure("228557008", days_ago=days_ago)
                    case "allergy":
                        patient.add_allergy(draw_choice(*DRUGS), days_ago=days_ago)
                    case _:
                        patient.add_service_request("183524004", days_ago=days_ago)
