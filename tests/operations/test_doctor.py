"""The `doctor` command, and the documentation of the settings that it validates."""

import re
from datetime import date

import pytest
from pydantic import TypeAdapter
from redis import Redis
from werkzeug import Response

from cds_service.cli.setup_checks import SETTINGS_CLASSES, get_setting_names
from cds_service.content.loading import load_content
from cds_service.demo.charts import build_bundle
from cds_service.onboarding import infrastructure_checks
from cds_service.onboarding.fhir_checks import check_fhir_servers
from cds_service.onboarding.infrastructure_checks import check_broker
from cds_service.settings import Settings
from tests.support.charts import build_perlis_chart
from tests.support.fhir_servers import (
    ScriptedFhirServer,
    build_fhir_error,
    build_fhir_response,
    build_operation_outcome,
)
from tests.support.hooks import put_resources
from tests.support.processes import (
    COMMAND,
    ROOT,
    reserve_port,
    run_command,
    start_process,
    wait_until,
)
from tests.support.scripted_server import start_scripted_server

WITHHELD_CATEGORY = build_fhir_response(
    build_bundle([build_operation_outcome("warning", "suppressed", "59204")])
)


def collect_failures(checks):
    return {check.subject: check.text for check in checks if check.status == "FAIL"}


def test_every_fault_is_reported_in_one_run_with_its_remedy_and_no_password():
    closed_address = f"127.0.0.1:{reserve_port()}"
    result = run_command(
        "doctor",
        CDS_FHIR_SERVER="https://example.org/fhir",
        CDS_FHIR_SERVERS=f"http://{closed_address}/fhir",
        CDS_BROKER_URL=f"redis://:hunter2@{closed_address}/0",
        CDS_DATABASE_URL=f"postgresql://cds:hunter2@{closed_address}/cds",
    )
    failures = {line[6:20].strip(): line for line in re.findall("FAIL.*", result.stdout)}

    assert result.returncode == 1
    assert failures.keys() == {"Settings", "Callers", "FHIR server", "Database", "Broker"}
    assert "Did you mean CDS_FHIR_SERVERS" in failures["Settings"]
    assert "CDS_ISSUER_JWKS" in failures["Callers"]
    assert "hunter2" not in result.stdout + result.stderr


def test_a_test_patients_chart_is_read_from_a_real_server(fhir_server_url, content):
    chart = build_perlis_chart(date.today(), "doctors-patient")
    put_resources(fhir_server_url, chart.patient, *chart.resources)
    settings = Settings(fhir_servers=fhir_server_url, fhir_deadline_seconds=60)

    chart_check = list(check_fhir_servers(settings, content, chart.id))[-1]

    assert chart_check.status == "ok"
    assert "Answers 22, diagnoses 1, drug orders 0" in chart_check.text
    failures = collect_failures(check_fhir_servers(settings, content, "nobody"))
    assert "Check the id" in failures["Chart"]


@pytest.mark.parametrize("body", ['{"fhirVersion": "3.0.2"}', "<html>Sign in</html>"])
def test_a_base_that_is_not_r4_fails(content, body):
    with start_scripted_server(lambda _: Response(body)) as base_url:
        checks = check_fhir_servers(Settings(fhir_servers=base_url), content, None)

        assert "not a FHIR R4 base" in collect_failures(checks)["FHIR server"]


def test_redis_persistence_and_missing_or_mismatched_workers_fail_their_checks(
    broker_url, content, write_overlay, tmp_path, monkeypatch
):
    monkeypatch.setattr(infrastructure_checks, "_TIMEOUT_SECONDS", 0.5)
    Redis.from_url(broker_url).config_set("save", "3600 1")

    def get_hook_worker_failure():
        return collect_failures(check_broker(broker_url, content)).get("Hook workers", "")

    failures = wait_until(lambda: collect_failures(check_broker(broker_url, content)), "Redis")
    assert "--save" in failures["Broker"]
    assert "Start `depression-cds worker`" in get_hook_worker_failure()
    worker_environment = {
        "CDS_BROKER_URL": broker_url,
        "CDS_SITE": str(write_overlay("site: {withhold_race: true}")),
    }
    with start_process([*COMMAND, "worker"], tmp_path / "worker.log", **worker_environment):
        wait_until(lambda: "this CDS_SITE" in get_hook_worker_failure(), "the mismatch")


@pytest.mark.parametrize(("zone", "expected_status"), [("null", "note"), ("America/Chicago", "ok")])
def test_an_unset_time_zone_is_flagged(write_overlay, zone, expected_status):
    overlay = write_overlay(f"site: {{time_zone: {zone}}}")

    output = run_command("doctor", CDS_NO_AUTH="true", CDS_SITE=str(overlay)).stdout

    [line] = re.findall(f"{expected_status} +Time zone.*", output)
    assert ("site.time_zone" in line) == (expected_status == "note")


@pytest.mark.parametrize(
    ("resource_type", "response", "overlay", "remedy"),
    [
        ("Condition", WITHHELD_CATEGORY, "expected_notices: [59204]", "every category"),
        (
            "AllergyIntolerance",
            build_fhir_error("not-found", 404),
            "absent_sources: [allergies]",
            "scopes",
        ),
    ],
)
def test_a_withheld_source_is_noted_until_the_overlay_names_it(
    content, write_overlay, resource_type, response, overlay, remedy
):
    chart = build_perlis_chart(date.today())

    def intercept_request(request):
        if request.path.endswith("/metadata"):
            return build_fhir_response({"fhirVersion": "4.0.1"})
        return resource_type in request.path and response

    with ScriptedFhirServer(chart, interceptor=intercept_request).start() as server:
        settings = Settings(fhir_servers=server.base_url, fhir_deadline_seconds=60)
        checks_without_overlay, checks_with_overlay = (
            [
                check
                for check in check_fhir_servers(settings, site_content, chart.id)
                if check.subject == "Chart"
            ]
            for site_content in (content, load_content(write_overlay(f"site: {{{overlay}}}")))
        )

    assert [check.status for check in checks_without_overlay] == ["note", "note"]
    assert remedy in checks_without_overlay[0].text
    assert f"site.{overlay.partition(':')[0]}" in checks_without_overlay[0].text
    assert [check.status for check in checks_with_overlay] == ["ok", "ok"]


def test_doctor_validates_every_settings_class():
    source = "".join(path.read_text() for path in (ROOT / "cds_service").rglob("*.py"))

    assert set(re.findall(r"class (\w+)\((?:EnvSettings|SmartSettings.*)\)", source)) == {
        settings_class.__name__ for settings_class in SETTINGS_CLASSES
    }


def parse_settings_rows(page):
    return re.findall(r"^\| `(CDS_\w+)` \| `?(.*?)`? \|", page.read_text(), re.MULTILINE)


def test_the_docs_list_each_setting_once_with_its_default():
    rows = parse_settings_rows(ROOT / "docs/operations.md")
    documented_defaults = {name.removeprefix("CDS_").lower(): default for name, default in rows}

    pages_with_settings = [
        page.name for page in ROOT.glob("docs/*.md") if parse_settings_rows(page)
    ]
    assert pages_with_settings == ["operations.md"]
    assert sorted(name for name, _ in rows) == sorted(get_setting_names())
    for settings_class in SETTINGS_CLASSES:
        for name, field in settings_class.model_fields.items():
            if field.default or field.default is False:
                documented_default = TypeAdapter(field.annotation).validate_python(
                    documented_defaults[name]
                )
                assert documented_default == field.default


def test_the_docs_name_no_setting_that_does_not_exist():
    text = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))

    assert set(re.findall(r"\bCDS_[A-Z_]*[A-Z]\b", text)) <= get_setting_names()


def test_doctor_names_the_database_file_and_notes_silent_mode(tmp_path):
    path = tmp_path / "cds.db"
    settings = {"CDS_DATABASE_URL": f"sqlite:///{path}", "CDS_SILENT_MODE": "true"}
    result = run_command("doctor", CDS_NO_AUTH="true", **settings)

    assert result.returncode == 0, result.stdout
    assert all(text in result.stdout for text in (f"{path} takes writes", "No card is shown"))
