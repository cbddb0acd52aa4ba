"""Test configuration, and the fixtures that several test packages share."""

import os
from datetime import date
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cds_service.content.loading import load_content
from cds_service.demo.charts import SimulatedChart
from cds_service.fhir.client import chart_fetching, references
from tests.support.fhir_servers import ScriptedFhirServer
from tests.support.jwts import JwtIssuer
from tests.support.postgres import start_postgres
from tests.support.processes import reserve_port, start_redis_server, start_sekmet

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("CDS_")]:
    del os.environ[name]


def pytest_configure(config):
    # Commands, servers and workers run in subprocesses, where pytest's filters do not apply.
    built_in_filters = [
        warning_filter
        for warning_filter in config.getini("filterwarnings")
        if "." not in warning_filter
    ]
    os.environ["PYTHONWARNINGS"] = ",".join(built_in_filters)


@pytest.fixture(scope="session", autouse=True)
def _isolate_database(tmp_path_factory):
    """Sets CDS_DATABASE_URL, so that no test opens the developer's own database."""
    os.environ["CDS_DATABASE_URL"] = f"sqlite:///{tmp_path_factory.mktemp('store') / 'cds.db'}"


@pytest.fixture(scope="session")
def content():
    return load_content()


@pytest.fixture
def write_overlay(tmp_path):
    """Returns a function that writes a one-file site overlay and returns its directory."""
    counter = count()

    def write_file(text, name="mappings/site.yaml"):
        directory = tmp_path / f"site{next(counter)}"
        (directory / name).parent.mkdir(parents=True)
        (directory / name).write_text(text)
        return directory

    return write_file


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of third-party test data that TEST_SHARED_DIR names."""
    directory = os.environ.get("TEST_SHARED_DIR")
    if not directory or not Path(directory, "data").is_dir():
        pytest.skip("TEST_SHARED_DIR does not name the directory of third-party test data")
    return Path(directory)


@pytest.fixture(scope="module")
def fhir_server_url(tmp_path_factory):
    """One server per module, as its QuestionnaireResponse search ignores `patient`."""
    with start_sekmet(tmp_path_factory.mktemp("sekmet")) as base_url:
        yield base_url


@pytest.fixture
def broker_url(tmp_path):
    port = reserve_port()
    with start_redis_server(tmp_path, port):
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture(autouse=True)
def _clear_server_caches():
    """Clears the caches keyed by server URL, as a later test's server may reuse a port."""
    chart_fetching._refusal_cache.clear()
    references._questionnaire_cache.clear()


@pytest.fixture
def cds_client(tmp_path):
    return JwtIssuer(tmp_path)


@pytest.fixture
def healthy_chart():
    return SimulatedChart(date.today())


@pytest.fixture
def at_risk_chart():
    """A chart that yields a `selfharm` card whenever its Observations are read."""
    return (
        SimulatedChart(date.today())
        .add_condition("F32.1", days_ago=5)
        .add_phq9(18, days_ago=2, item9=2)
    )


@pytest.fixture
def forbidden_server(at_risk_chart):
    """A second loopback server, which the service must never call."""
    with ScriptedFhirServer(at_risk_chart).start() as server:
        yield server
    assert server.request_log == []


@pytest.fixture(scope="session")
def postgres_cluster():
    with start_postgres() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path / 'store' / 'cds.db'}"
    monkeypatch.setenv("CDS_DATABASE_URL", url)
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, sqlite_url, monkeypatch):
    """An empty database of each dialect, with a timeout long enough for a loaded test host."""
    is_sqlite = request.param == "sqlite"
    url = sqlite_url if is_sqlite else request.getfixturevalue("postgres_cluster").create_database()
    monkeypatch.setenv("CDS_DATABASE_URL", url)
    monkeypatch.setenv("CDS_DATABASE_WAIT_SECONDS", "20")
    return url
