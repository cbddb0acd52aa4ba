"""Every command and option exists. Other test modules run the commands not run here."""

import json
import re

import pytest

from tests.contract import charts
from tests.contract.documented import (
    BELIVEAU,
    COMMAND_OPTIONS,
    DEFAULT_PREFETCH_KEYS,
    MODEL_IDS,
    PERLIS,
    SERVICE_HOOKS,
)
from tests.contract.support import (
    read_csv,
    run_command,
    start_service,
    write_csv,
    write_files,
)


@pytest.mark.parametrize(("command", "options"), COMMAND_OPTIONS.items(), ids=list(COMMAND_OPTIONS))
def test_command_has_its_options(command, options):
    help_text = run_command(*command.split(), "--help").stdout

    # An option's name starts its line; elsewhere it may be a mention in a description.
    declared_options = re.findall(r"^[\s│*]{1,6}(?:-\w, )?(--[a-z-]+)", help_text, re.MULTILINE)
    assert {*options, "--help"} <= set(declared_options)
    if command in ("serve", "demo"):
        assert "8000" in help_text


def test_top_level_help_lists_every_command():
    words = run_command("--help").stdout.split()

    assert {command.split()[0] for command in COMMAND_OPTIONS} <= set(words)


@pytest.mark.parametrize(
    ("arguments", "expected_cause"),
    [
        (["assess", "absent.json"], "absent.json"),
        (["models", "show", "absent-model"], "absent-model"),
        (["feedback", "purge"], "CDS_RETENTION_DAYS"),
        (["worker"], "CDS_BROKER_URL"),
        (["serve"], "CDS_ISSUER"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(arguments, expected_cause, tmp_path):
    result = run_command(*arguments, expected_status=2, cwd=tmp_path)

    assert expected_cause in result.stderr
    assert "Traceback" not in result.stderr


def test_score_appends_its_columns(tmp_path):
    complete_row = {"patient": "a"} | charts.PERLIS_INPUTS
    table = write_csv(tmp_path / "patients.csv", [complete_row, complete_row | {"ptsd": "unknown"}])

    run_command("score", PERLIS, table, "--out", tmp_path / "scored.csv")

    columns, rows = read_csv(tmp_path / "scored.csv")
    expected_columns = [*complete_row, "status", "estimate", "low", "high"]
    assert columns[: len(expected_columns)] == expected_columns
    assert [row["status"] for row in rows] == ["estimated", "bounded"]
    assert float(rows[0]["estimate"]) == pytest.approx(charts.PERLIS_RISK, abs=1e-4)
    assert rows[1]["estimate"] == ""
    assert float(rows[1]["low"]) < float(rows[1]["high"])


def test_models_list_and_show_take_the_model_ids():
    assert set(run_command("models", "list").stdout.split()) >= MODEL_IDS
    assert "Beliveau" in run_command("models", "show", BELIVEAU).stdout


def test_keys_create_prints_the_public_keys_and_rotates(tmp_path):
    def create_keys(*arguments):
        return json.loads(run_command("keys", "create", *arguments, cwd=tmp_path).stdout)["keys"]

    [old_key] = create_keys("old.json")
    new_key, retained_key = create_keys("new.json", "--algorithm", "ES384", "--keep", "old.json")

    assert (old_key["alg"], new_key["alg"], retained_key) == ("RS384", "ES384", old_key)
    assert "d" not in old_key | new_key
    assert "d" in json.loads((tmp_path / "new.json").read_text())["keys"][0]


def test_prefetch_prints_each_url_and_key():
    result = run_command("prefetch", "--vendor", "epic", CDS_PUBLIC_URL="https://cds.example.org")

    urls = {f"https://cds.example.org/cds-services/{service}" for service in SERVICE_HOOKS}
    assert urls | DEFAULT_PREFETCH_KEYS <= set(re.split(r"[\s,]+", result.stdout))


@pytest.mark.parametrize(
    ("options", "file_name"),
    [([], "mappings-draft.yaml"), (["--out", "a.yaml", "--as-of", charts.TODAY], "a.yaml")],
)
def test_mappings_profile_writes_a_draft_to_review(options, file_name, tmp_path):
    local_score = charts.build_observation("2100100060", 12, days_ago=3, system="urn:oid:1.2.3.4")
    local_score["code"]["text"] = "R PHQ-9 TOTAL SCORE"
    write_files(
        tmp_path, {"export/a.ndjson": charts.format_ndjson(charts.build_chart(local_score))}
    )

    run_command("mappings", "profile", "export", *options, cwd=tmp_path)

    draft = (tmp_path / file_name).read_text()
    assert "2100100060: REVIEW phq-9.total" in draft
    site = write_files(tmp_path / "site", {"mappings/local.yaml": draft})
    assert "REVIEW" in run_command("mappings", "check", expected_status=2, CDS_SITE=site).stderr


def test_demo_serves_its_page_and_the_hooks(tmp_path):
    with start_service(tmp_path, "--no-browser", command="demo", CDS_SILENT_MODE="true") as demo:
        page = demo.send_request("GET", "/")
        body = charts.build_hook_request(charts.build_chart(*charts.RECENT_SELF_HARM))

        assert page.status_code == 200
        assert "Marcus Webb" in page.text
        assert "selfharm" in demo.get_cards(body), "demo must ignore CDS_SILENT_MODE"
