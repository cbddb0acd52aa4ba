"""The overlay, the trained model and its release, as 356fbd3 wrote them.

The expected values are that release's output.
"""

import re
from dataclasses import replace

import pytest

from tests.upgrade.support import STORED, get_model_status, read_json

MODEL_ID = "trd-perlis-2013"
EVIDENCE = "AUC 0.85 (95% interval 0.81 to 0.89)"
# Matches site-specific entries. No bundled file will contain them, so they are always changes.
LOCAL_ENTRY_PATTERN = re.compile(
    r"urn:oid:|example|local[-_]|lives[-_]alone|^(site|rules|cards > selfharm) >"
)


def parse_changed_keys(output):
    return {line.partition(": ")[0] for line in output.splitlines() if " > " in line}


def test_mappings_check_accepts_the_overlay_and_lists_its_entries(installation):
    stored_keys = parse_changed_keys((STORED / "expected/mappings-check.txt").read_text())
    expected_keys = set(filter(LOCAL_ENTRY_PATTERN.search, stored_keys))
    assert len(expected_keys) > 50

    result = installation.run_command("mappings", "check")

    # The count, 123 in 356fbd3, is relative to the shipped content and changes with it.
    assert "The overlay is valid. Changes: " in result.stdout
    assert expected_keys <= parse_changed_keys(result.stdout)
    assert "ham-d-17.3" in result.stderr
    assert "bdi-ii.9" in result.stderr


def test_models_list_shows_the_release(installation):
    expected = f"released 2027-01-06, version 1f4a7dcca4d9: {EVIDENCE} in 400 patients"
    assert expected in get_model_status(installation, MODEL_ID)


def test_assess_uses_the_site_wording_and_the_released_model(installation):
    assessment = installation.assess_chart("requests/chart-p3.json", as_of="2027-01-06")

    summaries = {finding["code"]: finding["summary"] for finding in assessment["findings"]}
    expected_summary = "Site wording: positive self-harm answer on the PHQ-9 on 4 Jan 2027"
    assert expected_summary in summaries["selfharm"]
    estimate = assessment["predictions"][MODEL_ID]["estimate"]
    assert estimate == pytest.approx(0.9180435867504078, rel=1e-12)


def test_assess_reads_local_codes_and_the_local_instrument(installation):
    assessment = installation.assess_chart("requests/chart-p7.json", as_of="2027-01-08")

    scores = {
        (score["instrument"], score["date"]): (score["total"], score["items"])
        for score in assessment["scores"]
    }
    assert scores == {
        ("phq-9", "2026-11-07"): (20, {"9": 2}),  # A system alias, and an answer as text.
        ("ham-d-17", "2026-11-08"): (21, {}),
        ("local-mood", "2026-11-09"): (7, {}),  # A code with leading zeros.
        ("local-mood", "2026-12-19"): (3 + (4 - 1) + 0, {"1": 3, "2": 1, "3": 0}),
        ("phq-9", "2026-12-27"): (19, {}),
        ("phq-9", "2027-01-06"): (19, {"9": 0}),  # A local answer code.
    }
    # The diagnosis and the drug have local codes too.
    assert (assessment["phase"], assessment["failed_trials"]) == ("acute", 1)


def test_assess_applies_the_site_rule(installation):
    """Day 50 of the trial is past the shipped `adequate_trial_days`, 42, and not the site's 56."""
    assessment = installation.assess_chart("requests/chart-p7.json", as_of="2026-12-29")
    assert (assessment["phase"], assessment["failed_trials"]) == ("acute", 0)


def test_score_uses_the_released_model(installation):
    rows = installation.export_csv("score", MODEL_ID, "tables/south.csv")

    assert len(rows) == 400
    assert (rows[0]["patient"], rows[0]["status"]) == ("s0000", "estimated")
    assert float(rows[0]["estimate"]) == pytest.approx(0.31643525870366007, rel=1e-12)


def test_validate_reads_the_training_output(installation):
    options = ["--outcome", "outcome", "--id", "patient", "--out", "rechecked"]
    result = installation.run_command("validate", "model", "tables/south.csv", *options)

    assert f"400 patients: {EVIDENCE}. It can be released." in result.stdout
    assert read_json(installation.directory / "rechecked/validation.json")["refusals"] == []


def test_stored_training_ids_still_identify_the_training_patients(installation):
    """If the id hash changed, the release gate would treat the training patients as new."""
    options = ["--outcome", "outcome", "--id", "patient", "--out", "rechecked"]
    installation.run_command("validate", "model", "tables/north.csv", *options)

    refusals = read_json(installation.directory / "rechecked/validation.json")["refusals"]
    assert any("400" in refusal for refusal in refusals), refusals


def test_models_release_accepts_the_stored_validation(installation):
    (installation.directory / "empty-site").mkdir()
    installation = replace(installation, site="empty-site")

    result = installation.run_command("models", "release", "checked")

    assert f"Released {MODEL_ID}, version 1f4a7dcca4d9" in result.stdout
    assert f"version 1f4a7dcca4d9: {EVIDENCE}" in get_model_status(installation, MODEL_ID)


def test_models_withdraw_removes_the_stored_release(installation):
    installation.run_command("models", "withdraw", MODEL_ID)
    assert "1f4a7dcca4d9" not in get_model_status(installation, MODEL_ID)
