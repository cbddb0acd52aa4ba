"""ICD-9-CM and ICD-10 codes map to condition groups in any spelling and system alias."""

import pytest

from cds_service.content.loading import load_content
from cds_service.content.terminology import ICD_10_CM
from cds_service.fhir.datatypes import Coding
from cds_service.fhir.parsing.conditions.diagnosis_codes import find_condition_codes

ICD_9 = "http://hl7.org/fhir/sid/icd-9-cm"
WHO_ICD_10 = "http://hl7.org/fhir/sid/icd-10"
LOCAL_SYSTEM = "https://ehr.example/diagnoses"


def find_group(content, system, code, display="", text=""):
    condition_codes = find_condition_codes([Coding(system, code, display)], content, text)
    return condition_codes[0].group if condition_codes else None


# By group, with None for neighbouring codes. From CMS's ICD-9-CM descriptions, version 32.
ICD_9_CODES = {
    "bipolar_mania": "296.00 296.16 296.40 296.56 296.7 296.80 296.81 296.89 301.13",
    "mdd": "296.20 296.22 296.26 296.30 296.36",
    "depression_unspecified": "311 296.82 298.0",
    "dysthymia": "300.4",
    "psychosis": "295.30 295.70 297.1 298.9",
    "seizure_disorder": "345.10 345.3 345.90 649.43",
    "anorexia_bulimia": "307.1 307.51",
    "eating_disorder_other": "307.50 307.59",
    "self_harm": "E950.0 E953.0 E956 E958.9",
    "self_harm_history": "E959",
    "suicidal_ideation": "V62.84",
    "ptsd": "309.81",
    "gad": "300.02",
    "specific_phobia": "300.29",
    "avoidant_personality": "301.82",
    "pregnancy": "V22.1 V23.9 V72.42 648.43 644.03 633.11",
    "pregnancy_ended": "V27.0 V24.2 650 648.41 648.44 634.92 632 633.10",
    None: "296.90 296.99 298.2 300.00 307.52 780.31 E850.2 E980.0 V62.85 V72.41 V24.1 638.9 648.40",
}
# From the ICD-10-CM tabular list of April 2026, and the WHO's ICD-10 of 2019.
ICD_10_CODES = {
    "self_harm": "T39.1X2A T39.1X2D T40.4X2A T43.92XA T71.162A X78.1XXA R45.88 X60 X64.0 X70 X84",
    "self_harm_history": "T39.1X2S X78.1XXS Z91.5 Z91.52 Y87.0",
    "suicide_attempt": "T14.91XA T14.91",
    "suicide_attempt_history": "T14.91XS Z91.51",
    "psychosis": "F22 F22.0 F23.1",
    "seizure_disorder": "G40.909 G41.9",
    "depression_unspecified": "F32 F32.8 F32.A",
    "pregnancy": "O09.90 O20.0 O24.410 O26.612 O60.03 O99.342 O99.891 O00.111 Z32.1 Z35.9 Z36.0",
    "pregnancy_ended": "O03.9 O02.1 O24.430 O26.63 O60.14X0 O80 O99.345 O99.892 O00.101 Z37.0",
    None: "T39.1X1A T39.1X4A T39.1X5A X59 X85 Y87.1 F32.81 O07.4 O99.3 O92.5 Z39.1 Z32.0 Z32.02",
}


@pytest.mark.parametrize(
    ("system", "group", "codes"),
    [(ICD_9, *row) for row in ICD_9_CODES.items()]
    + [(system, *row) for row in ICD_10_CODES.items() for system in (ICD_10_CM, WHO_ICD_10)],
)
def test_a_code_has_its_group_in_any_spelling(content, system, group, codes):
    groups_by_spelling = {
        spelling: find_group(content, system, spelling)
        for code in codes.split()
        for spelling in (code, code.replace(".", ""), f"{code.lower()} ")
    }
    assert groups_by_spelling == dict.fromkeys(groups_by_spelling, group)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("296.20", {}),
        ("296.22", {"episode": "single"}),
        ("296.34", {"episode": "recurrent", "psychotic": True}),
        ("296.35", {"episode": "recurrent", "remission": "partial"}),
        ("296.26", {"episode": "single", "remission": "full"}),
        ("296.89", {}),
    ],
)
def test_an_icd_9_code_has_its_qualifiers(content, code, expected):
    (condition_code,) = find_condition_codes([Coding(ICD_9, code)], content)
    assert condition_code.model_dump(exclude={"group"}, exclude_defaults=True) == expected


@pytest.mark.parametrize(
    ("system", "code", "display", "expected"),
    [
        ("urn:oid:2.16.840.1.113883.6.103", "29640", "", "bipolar_mania"),
        ("urn:oid:2.16.840.1.113883.6.2", "296.40", "", "bipolar_mania"),
        (f"{ICD_9}/diagnosis", "29640", "", "bipolar_mania"),
        (f"{ICD_9}/procedure", "311", "", None),
        ("urn:oid:2.16.840.1.113883.6.3", "X61", "", "self_harm"),
        ("https://icd.who.int/browse10/2019/en", "T391X2A", "", "self_harm"),
        ("http://fhir.de/CodeSystem/bfarm/icd-10-gm", "F31.3", "Störung", "bipolar_mania"),
        ("ICD10", "X78", "", "self_harm"),
        ("https://snomed.info/sct/", "13746004", "", "bipolar_mania"),
        ("", "F319", "", "bipolar_mania"),
        ("", "296.40", "", "bipolar_mania"),
        (LOCAL_SYSTEM, "F31.9", "", "bipolar_mania"),
        (LOCAL_SYSTEM, "F319", "F319", "bipolar_mania"),
        (LOCAL_SYSTEM, "F319", "Trastorno bipolar", "bipolar_mania"),
        (LOCAL_SYSTEM, "F319", "Foot pain", None),
        (
            LOCAL_SYSTEM,
            "T391X2A",
            "Poisn by 4-Aminophenol derivatives, self-harm, init",
            "self_harm",
        ),
        (LOCAL_SYSTEM, "X76", "Malignant neoplasm breast female", None),
        (LOCAL_SYSTEM, "T39.1X2A", "Tylenol ingestion", "self_harm"),
        (LOCAL_SYSTEM, "X78.1XXA", "Laceration of left wrist", "self_harm"),
        (LOCAL_SYSTEM, "X77.01", "Neoplasma maligne", None),
        (LOCAL_SYSTEM, "X76", "", None),
        (LOCAL_SYSTEM, "X76", "Intentional self-harm by smoke", "self_harm"),
        (LOCAL_SYSTEM, "29640", "", None),
        (LOCAL_SYSTEM, "F31-OLD", "", None),
        ("http://loinc.org", "F31.9", "", None),
    ],
)
def test_a_code_under_a_nonstandard_system_is_read_if_unambiguous(
    content, system, code, display, expected
):
    assert find_group(content, system, code, display) == expected


def test_the_concept_text_substitutes_for_a_missing_display(content):
    assert find_group(content, LOCAL_SYSTEM, "F319", text="Foot pain") is None
    assert find_group(content, LOCAL_SYSTEM, "F319", text="Bipolar") == "bipolar_mania"


def test_a_site_mapping_overrides_the_default_mapping(write_overlay):
    overlay = f"""
conditions:
  {LOCAL_SYSTEM}: {{F31.9: {{group: ptsd}}}}
  https://icd.example/icd10: {{F31.9: {{group: gad}}}}
  urn:oid:2.16.840.1.113883.6.103: {{29682: {{group: mdd}}}}
"""
    content = load_content(write_overlay(overlay))
    assert find_group(content, LOCAL_SYSTEM, "F31.9") == "ptsd"
    assert find_group(content, LOCAL_SYSTEM, "F31.1") is None
    assert find_group(content, "https://icd.example/icd10", "F31.9") == "gad"
    assert find_group(content, "https://icd.example/icd10", "F31.1") == "bipolar_mania"
    assert find_group(content, ICD_9, "296.82") == "mdd"
