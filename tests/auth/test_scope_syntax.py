"""Expected values follow SMART App Launch 2, "Scopes and Launch Context"."""

import pytest

from cds_service.auth.scopes import GrantedScopes

CATEGORY = "http://terminology.hl7.org/CodeSystem/observation-category"


@pytest.mark.parametrize(
    ("scope", "resource_type", "expected"),
    [
        (None, "Observation", "full"),
        ("", "Observation", "full"),
        ("OBSERVATION.READ openid", "Condition", "full"),
        ("launch openid fhirUser online_access", "Condition", "none"),
        ("patient/Observation.read", "Observation", "full"),
        ("patient/Observation.read", "Condition", "none"),
        ("patient/Observation.write", "Observation", "none"),
        ("user/Observation.*", "Observation", "full"),
        ("system/*.read", "Condition", "full"),
        ("patient/*.*", "Condition", "full"),
        ("patient/*.cud", "Condition", "none"),
        ("patient/Observation.rs", "Observation", "full"),
        ("patient/Observation.s", "Observation", "full"),
        ("patient/Observation.cru", "Observation", "none"),
        ("patient/Patient.r", "Patient", "full"),
        ("patient/Medication.r", "MedicationRequest", "none"),
        ("patient/Observation.Read", "Observation", "full"),
        ("http://smarthealthit.org/fhir/scopes/user/Condition.rs", "Observation", "none"),
        (f"patient/Observation.rs?category={CATEGORY}|laboratory", "Observation", "restricted"),
        ("patient/Observation.rs?category=survey user/*.rs", "Observation", "full"),
        ("patient/Observation.c?category=survey", "Observation", "none"),
    ],
)
def test_get_access_returns_the_level_that_the_scope_grants(scope, resource_type, expected):
    assert GrantedScopes.from_text(scope).get_access(resource_type) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"category={CATEGORY}|survey", {"survey"}),
        (f"category={CATEGORY}%7Csurvey,laboratory", {"survey", "laboratory"}),
        ("category=survey&status=final", set()),
        ("code=44261-6", set()),
    ],
)
def test_get_categories_returns_only_pure_category_restrictions(query, expected):
    scopes = GrantedScopes.from_text(f"patient/Observation.rs?{query}")
    assert scopes.get_categories("Observation") == expected
