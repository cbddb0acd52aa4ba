"""Allergies as real records code them, checked against a draft order."""

import pytest

from cds_service.content.terminology import RXNORM, SNOMED
from cds_service.demo.charts import build_concept
from tests.support.charts import SERTRALINE_50, build_empty_chart
from tests.support.orders import get_order_findings

ALLERGY_CARD = ("warning", "Allergy or intolerance to sertraline is on record")
CLASS_ALLERGY_CARD = (
    "warning",
    "Allergy or intolerance to SSRIs is on record, and sertraline is one",
)
ANAPHYLAXIS_CARD = ("critical", "Anaphylaxis to sertraline is on record")
ANAPHYLACTIC_REACTION = {"manifestation": [build_concept(SNOMED, "39579001")]}


def build_status(*codes):
    return {"coding": [{"code": code} for code in codes]}


def build_allergy_chart(name="Zoloft", **fields):
    return build_empty_chart().add_allergy(name, days_ago=900, **fields)


def get_draft_cards(chart, drug_name):
    findings = get_order_findings(chart, chart.build_named_draft(drug_name))
    return [(finding.indicator, finding.summary) for finding in findings.values()]


SERTRALINE_DRAFT_CASES = {
    "a product code": (
        build_allergy_chart(code=build_concept(RXNORM, SERTRALINE_50)),
        ALLERGY_CARD,
    ),
    "reaction.substance alone": (
        build_allergy_chart(code=None, reaction=[{"substance": {"text": "sertraline"}}]),
        ALLERGY_CARD,
    ),
    "reaction.substance under a vague code": (
        build_allergy_chart(
            "Drug allergy", reaction=[{}, {"substance": build_concept(RXNORM, "36437")}]
        ),
        ALLERGY_CARD,
    ),
    "text that contradicts the code": (
        build_allergy_chart(code=build_concept(RXNORM, "2556") | {"text": "Zoloft"}),
        ALLERGY_CARD,
    ),
    "another substance": (
        build_allergy_chart("Nuts", reaction=[{"substance": {"text": "pecan"}}]),
        None,
    ),
    "no status": (build_allergy_chart(clinicalStatus=None), ALLERGY_CARD),
    "unconfirmed": (
        build_allergy_chart(verificationStatus=build_status("unconfirmed")),
        ALLERGY_CARD,
    ),
    "refuted in the second coding": (
        build_allergy_chart(verificationStatus=build_status("7", "refuted")),
        None,
    ),
    "entered in error, as text": (
        build_allergy_chart(verificationStatus={"text": "Entered in Error"}),
        None,
    ),
    "resolved in the second coding": (
        build_allergy_chart(clinicalStatus=build_status("inactive", "resolved")),
        None,
    ),
    "resolved and active": (
        build_allergy_chart(clinicalStatus=build_status("resolved", "active")),
        ALLERGY_CARD,
    ),
    "inactive": (
        build_allergy_chart(clinicalStatus=build_status("inactive")),
        ("warning", f"{ALLERGY_CARD[1]} (marked inactive)"),
    ),
    "SSRI": (build_allergy_chart("SSRI"), CLASS_ALLERGY_CARD),
    "the class in full": (build_allergy_chart("Serotonin Reuptake Inhibitors"), CLASS_ALLERGY_CARD),
    "the class with an example": (build_allergy_chart("SSRIs (Prozac)"), CLASS_ALLERGY_CARD),
    "a drug with its class": (build_allergy_chart("Prozac (SSRI)"), None),
    "another class": (build_allergy_chart("Serotonin and norepinephrine reuptake inhibitor"), None),
    "coded anaphylaxis": (build_allergy_chart(reaction=[ANAPHYLACTIC_REACTION]), ANAPHYLAXIS_CARD),
    "anaphylaxis in the description": (
        build_allergy_chart(reaction=[{"description": "Anaphylactic shock"}]),
        ANAPHYLAXIS_CARD,
    ),
    "anaphylaxis denied": (
        build_allergy_chart(reaction=[{"description": "Hives, no anaphylaxis"}]),
        ALLERGY_CARD,
    ),
    "never had anaphylaxis": (
        build_allergy_chart(reaction=[{"description": "never had anaphylaxis"}]),
        ALLERGY_CARD,
    ),
    "non-anaphylactic": (
        build_allergy_chart(reaction=[{"description": "Non-anaphylactic rash"}]),
        ALLERGY_CARD,
    ),
    "anaphylaxis in a relative": (
        build_allergy_chart(reaction=[{"description": "Mother had anaphylaxis"}]),
        ALLERGY_CARD,
    ),
    "anaphylaxis after a negated symptom": (
        build_allergy_chart(reaction=[{"description": "No rash, anaphylaxis"}]),
        ANAPHYLAXIS_CARD,
    ),
    "tolerates sertraline": (
        build_allergy_chart("Prozac, tolerates sertraline", reaction=[ANAPHYLACTIC_REACTION]),
        None,
    ),
    "sertraline tolerated": (build_allergy_chart("Prozac (sertraline tolerated)"), None),
    "barely tolerated": (
        build_allergy_chart("Adverse reaction, sertraline barely tolerated"),
        ALLERGY_CARD,
    ),
    "tolerated in part": (
        build_allergy_chart("Hives, sertraline tolerated but hives later"),
        ALLERGY_CARD,
    ),
    "another drug tolerated": (
        build_allergy_chart("Pt tolerates Prozac but rash on sertraline"),
        ALLERGY_CARD,
    ),
    "not tolerated": (build_allergy_chart("Prozac, sertraline not tolerated"), ALLERGY_CARD),
    "unable to tolerate": (
        build_allergy_chart("Prozac; unable to tolerate sertraline"),
        ALLERGY_CARD,
    ),
    "a lower dose tolerated": (build_allergy_chart("Sertraline (tolerated 25 mg)"), ALLERGY_CARD),
    "anaphylaxis to another drug": (
        build_allergy_chart(
            reaction=[ANAPHYLACTIC_REACTION | {"substance": {"text": "bupropion"}}]
        ),
        ALLERGY_CARD,
    ),
    "anaphylaxis among two records": (
        build_allergy_chart(reaction=[ANAPHYLACTIC_REACTION]).add_allergy("SSRI", days_ago=5),
        ANAPHYLAXIS_CARD,
    ),
    "anaphylaxis to a current drug": (
        build_allergy_chart(reaction=[ANAPHYLACTIC_REACTION]).add_drug(SERTRALINE_50, days_ago=50),
        ANAPHYLAXIS_CARD,
    ),
    "anaphylaxis to the class": (
        build_allergy_chart("SSRIs", reaction=[ANAPHYLACTIC_REACTION]),
        ("critical", "Anaphylaxis to SSRIs is on record, and sertraline is one"),
    ),
    "resolved anaphylaxis": (
        build_allergy_chart(
            reaction=[ANAPHYLACTIC_REACTION], clinicalStatus=build_status("resolved")
        ),
        ("warning", f"{ANAPHYLAXIS_CARD[1]} (marked inactive)"),
    ),
    "refuted anaphylaxis": (
        build_allergy_chart(
            reaction=[ANAPHYLACTIC_REACTION], verificationStatus=build_status("refuted")
        ),
        None,
    ),
}


@pytest.mark.parametrize(
    ("chart", "expected"), SERTRALINE_DRAFT_CASES.values(), ids=SERTRALINE_DRAFT_CASES
)
def test_an_allergy_record_determines_the_card_for_a_sertraline_draft(chart, expected):
    assert get_draft_cards(chart, "sertraline") == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("allergen", "draft_name", "expected"),
    [
        ("SNRIs", "duloxetine", ["warning"]),
        ("Tricyclic compounds", "nortriptyline", ["warning"]),
        ("Tricyclic compounds", "bupropion", []),
        ("MAOIs", "phenelzine", ["warning"]),
        ("Lamictal", "lamotrigine", ["warning"]),
        ("levomilnacipran", "milnacipran", ["warning"]),
        ("risperidone", "paliperidone", ["warning"]),
    ],
)
def test_every_recognized_draft_is_checked_for_allergies(allergen, draft_name, expected):
    cards = get_draft_cards(build_allergy_chart(allergen), draft_name)
    assert [indicator for indicator, _ in cards] == expected
