"""Only entry points load settings or read the environment. All other code takes arguments."""

import ast

import pytest

from cds_service.cli.setup_checks import SETTINGS_CLASSES
from tests.support.processes import ROOT, run_command

PACKAGE = ROOT / "cds_service"
SETTINGS_CLASS_NAMES = {settings_class.__name__ for settings_class in SETTINGS_CLASSES}
LOADER_NAMES = {"environ", "getenv", "load_site_content", "get_site_directory"}
COMMAND_DIRECTORY = "cli/commands/"
ENTRY_POINTS = {
    "cli/main.py:main",
    "cli/setup_checks.py:check_settings",  # `doctor` validates the environment itself
    "web/app.py:create_app",
    "web/demo/app.py:create_demo_app",
    "application/bundle_assessment.py:assess_bundle",
    "population/local_executor.py:_run_step_in_pool",  # the function that a pool process runs
}
LOADERS = {"content/loading.py:load_site_content", "content/loading.py:get_site_directory"}
LIBRARY_VARIABLE_USERS = {
    "http/transport.py:get_ca_bundle",  # REQUESTS_CA_BUNDLE
    "workers/celery_app.py:create_celery_app",  # CELERY_*
    "web/observability/metrics.py:Metrics",  # PROMETHEUS_MULTIPROC_DIR
    "web/observability/metrics_directory.py:create_metrics_directory",
}


def get_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def is_environment_read(node):
    if isinstance(node, ast.Attribute) and get_name(node.value) == "request":
        return False  # `request.environ` is the WSGI environment
    if not isinstance(node, ast.Call):
        return get_name(node) in LOADER_NAMES
    if get_name(node.func) == "load":
        # Unlike `EnvSettings.load`, the `load` of json, yaml and numpy takes arguments.
        return not (node.args or node.keywords)
    return get_name(node.func) in SETTINGS_CLASS_NAMES


def find_environment_readers(source):
    """Returns the top-level definitions in `source` that read the environment."""
    return {
        getattr(statement, "name", "<module>")
        for statement in ast.parse(source).body
        if any(map(is_environment_read, ast.walk(statement)))
    }


def test_only_entry_points_read_the_environment():
    readers = {
        f"{path.relative_to(PACKAGE).as_posix()}:{name}"
        for path in PACKAGE.rglob("*.py")
        for name in find_environment_readers(path.read_text())
    }

    assert {reader for reader in readers if not reader.startswith(COMMAND_DIRECTORY)} == (
        ENTRY_POINTS | LOADERS | LIBRARY_VARIABLE_USERS
    )


@pytest.mark.parametrize(
    "expression",
    [
        "Settings.load().public_url",
        "StoreSettings()",
        "os.environ['CDS_SITE']",
        "getenv('CDS_SITE')",
        "content or load_site_content()",
    ],
)
def test_every_form_of_environment_read_is_detected(expression):
    source = f"def read(): return {expression}\ndef parse(file): return json.load(file)"

    assert find_environment_readers(source) == {"read"}


def test_a_command_ignores_invalid_settings_that_it_does_not_use(tmp_path):
    invalid_settings = {
        "CDS_BULK_WAIT_HOURS": "soon",
        "CDS_DATABASE_WAIT_SECONDS": "soon",
        "CDS_RETENTION_DAYS": "soon",
        "CDS_SMART_CLIENTS": "{",
    }
    export_directory = tmp_path / "export"

    for arguments in (
        ["simulate", export_directory, "--patients", 2],
        ["population", export_directory, "--out", tmp_path / "output"],
        ["prefetch"],
    ):
        result = run_command(*arguments, **invalid_settings)
        assert result.returncode == 0, result.stderr
