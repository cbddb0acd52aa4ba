"""Loading a site overlay, and the errors for an invalid one."""

import pytest

from cds_service.content.loading import load_content
from cds_service.domain.errors import ContentError
from tests.support.processes import run_command

# Maps the text of an overlay file to substrings of its error message.
INVALID_OVERLAYS = {
    "observations:\n  urn:x:\n    '1': phq9.total": [
        "line 3",
        "observations > urn:x > 1",
        "phq-9.total",
    ],
    "observation: {}": ["unknown key", "observations"],
    "ingredients: {sertraline: {drug_class: SSRl}}": ["sertraline", "SSRl", "SSRI"],
    "ingredients: {sertraline: {min_daily_mg: fifty}}": ["min_daily_mg", "number"],
    "ingredients: {newdrug: {role: antidepressant}}": ["newdrug > drug_class", "Add it"],
    "rules: {adequate_trial_day: {value: 28, source: x}}": ["adequate_trial_days"],
    "answers: {sex: {urn:x: {1: woman}}}": ["answers > sex", "female, male"],
    "conditions: {urn:x: {1: {group: depressed}}}": ["depressed", "depression_unspecified"],
    "cards: {trdrisk: {text: {risk: '{name}'}}}": ["placeholder", "risk"],
    "site: {time_zone: Chicago}": ["time_zone", "America/Chicago"],
    "site: {}\nsite: {}": ["line 2", "twice"],
    "forms: {'urn:x|2': {a: phq-9.9}}": ["urn:x|2", "version"],
    "observations:": ["no value"],
    "a: b: c": ["not valid YAML", "line 1"],
}


@pytest.mark.parametrize(("overlay_yaml", "expected_fragments"), INVALID_OVERLAYS.items())
def test_the_error_for_an_invalid_overlay_names_the_file_key_and_remedy(
    write_overlay, overlay_yaml, expected_fragments
):
    with pytest.raises(ContentError) as error_info:
        load_content(write_overlay(overlay_yaml))
    assert [
        fragment
        for fragment in ("site.yaml", *expected_fragments)
        if fragment not in str(error_info.value)
    ] == []


def test_a_file_in_an_unknown_directory_is_rejected(write_overlay):
    with pytest.raises(ContentError, match="Move it into mappings"):
        load_content(write_overlay("site: {}", "mapping/site.yaml"))


def test_a_yaml_file_with_a_txt_extension_is_rejected(write_overlay):
    with pytest.raises(ContentError, match=r"Rename it to site\.yaml\."):
        load_content(write_overlay("site: {}", "mappings/site.yaml.txt"))


def test_an_overlay_changes_one_key_and_the_version(write_overlay, content):
    site_content = load_content(write_overlay("ingredients: {sertraline: {min_daily_mg: 100}}"))
    assert site_content.ingredients["sertraline"].min_daily_mg == 100
    assert site_content.ingredients["sertraline"].drug_class == "SSRI"
    assert site_content.version != content.version


def test_an_invalid_overlay_stops_the_service_from_starting(write_overlay):
    process = run_command("serve", "--no-auth", CDS_SITE=str(write_overlay("observation: {}")))
    assert process.returncode == 2
    assert "site.yaml" in process.stderr
    assert "Traceback" not in process.stderr
