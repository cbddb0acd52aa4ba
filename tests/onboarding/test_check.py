"""`mappings check` lists an overlay's changes, errors and warnings."""

import pytest

from cds_service.content.loading import load_content
from cds_service.domain.errors import ContentError
from cds_service.onboarding.overlay_checks import review_overlay
from tests.support.charts import assess_chart, build_empty_chart
from tests.support.processes import run_command

TOTAL_OVERLAY = "observations: {urn:oid:1.2.3: {007: phq-9.total}}"


def test_check_lists_the_changes_and_warns_of_an_unmapped_self_harm_item(write_overlay):
    result = run_command("mappings", "check", write_overlay(TOTAL_OVERLAY))

    assert result.returncode == 0
    assert "observations > urn:oid:1.2.3 > 007: phq-9.total" in result.stdout
    assert "none for phq-9.9" in result.stderr


def test_check_reports_the_line_number_of_an_error(write_overlay):
    result = run_command(
        "mappings", "check", CDS_SITE=str(write_overlay(TOTAL_OVERLAY.replace("total", "totl")))
    )

    assert result.returncode == 2
    assert "site.yaml, line 1" in result.stderr


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("observations: {1.2.3: {7: phq-9.9}}", "urn:oid:1.2.3"),
        ("observations: {https://loinc.org: {7: phq-9.9}}", "exactly: http://loinc.org"),
        ("observations: {urn:oid:1.2: {2.1001E+09: phq-9.9}}", "spreadsheet"),
        ("observations: {urn:oid:1.2: {'7 ': phq-9.9}}", "stray space"),
        ("answers: {phq-9: {1.2.3: {A: 0}}}", "urn:oid:1.2.3"),
    ],
)
def test_a_mapping_that_can_never_match_is_an_error(write_overlay, overlay, message):
    with pytest.raises(ContentError, match=message):
        review_overlay(write_overlay(overlay))


def test_an_overlay_file_with_a_txt_extension_is_an_error(write_overlay):
    with pytest.raises(ContentError, match="would be ignored"):
        review_overlay(write_overlay(TOTAL_OVERLAY, "mappings/local.yaml.txt"))


@pytest.mark.parametrize(
    ("overlay", "warning"),
    [
        ("# nothing yet", "changes nothing"),
        ("observations: {http://loinc.org: {44261-6: gad-7.total}}", "was phq-9.total"),
        ("observations: {http://loinc.org: {44260-8: null}}", "is removed"),
    ],
)
def test_an_empty_overlay_or_a_changed_default_mapping_gets_a_warning(
    write_overlay, overlay, warning
):
    assert warning in review_overlay(write_overlay(overlay)).warnings[0]


def test_a_code_under_its_system_oid_passes_the_check_and_is_applied(write_overlay):
    overlay = "conditions: {urn:oid:2.16.840.1.113883.6.96: {7: {group: mdd}}}"
    site_directory = write_overlay(overlay)
    chart = build_empty_chart().add_condition("7", days_ago=30)

    assert not review_overlay(site_directory).warnings
    assert assess_chart(chart, content=load_content(site_directory)).phase == "acute"
