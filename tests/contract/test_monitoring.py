"""Metrics, log fields, probes and the X-Scored-By header, with a real Redis and worker."""

from datetime import datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.contract import charts
from tests.contract.documented import METRICS
from tests.contract.support import (
    JwtIssuer,
    get_issuer_settings,
    select_fields,
    start_command,
    start_redis,
    start_service,
    wait_until,
)

CHART = charts.build_chart(*charts.UNTREATED)
HOOK_LABELS = {"route": "/cds-services/<service_id>", "service": "depression-patient-view"}


def scrape_samples(service):
    families = text_string_to_metric_families(service.send_request("GET", "/metrics").text)
    return [(family.type, sample) for family in families for sample in family.samples]


def get_metric_value(service, name, /, **labels):
    samples = [sample for _, sample in scrape_samples(service) if sample.name == name]
    [value] = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
    return value


def get_scoring_location(service):
    return service.call_hook(charts.build_hook_request(CHART)).headers["X-Scored-By"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    directory = tmp_path_factory.mktemp("monitoring")
    issuer = JwtIssuer(directory)
    settings = get_issuer_settings(issuer)
    with start_service(directory, "--workers", 1, issuer=issuer, **settings) as client:
        yield client


@pytest.fixture(scope="module")
def partial_request(service):
    """Sends and returns a request with no `procedures` key and with another patient's resource."""
    other_patient_score = charts.build_phq9(9, days_ago=1) | {
        "subject": {"reference": "Patient/p2"}
    }
    body = charts.build_hook_request(charts.build_chart(*charts.UNTREATED, other_patient_score))
    del body["prefetch"]["procedures"]
    assert service.call_hook(body).headers["X-Scored-By"] == "process"
    return body


@pytest.mark.usefixtures("partial_request")
@pytest.mark.parametrize("name", METRICS)
def test_metric_has_its_type_and_labels(service, name):
    expected_type, expected_labels = METRICS[name]
    sample_name = f"{name}_count" if expected_type == "histogram" else name

    samples = [
        (metric_type, sample)
        for metric_type, sample in scrape_samples(service)
        if sample.name == sample_name
    ]

    assert samples
    for metric_type, sample in samples:
        assert (metric_type, set(sample.labels)) == (expected_type, expected_labels)


@pytest.mark.usefixtures("partial_request")
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("cds_requests_total", HOOK_LABELS | {"method": "POST", "status": "200"}),
        ("cds_request_seconds_bucket", HOOK_LABELS | {"le": "+Inf"}),
        ("cds_scorings_total", {"place": "process"}),
        ("cds_chart_gaps_total", {"source": "procedures", "kind": "unavailable"}),
        ("cds_other_patient_resources_total", {}),
        ("cds_dependency_up", {"dependency": "database"}),
    ],
)
def test_metric_has_its_label_values(service, name, labels):
    assert get_metric_value(service, name, **labels) >= 1


def test_request_log_record_has_the_documented_fields(service, partial_request):
    record = service.wait_for_log_record(hookInstance=partial_request["hookInstance"])

    expected = HOOK_LABELS | {
        "level": "info",
        "logger": "cds_service.request",
        "message": "request",
        "method": "POST",
        "status": 200,
        "issuer": service.issuer.iss,
        "scored_by": "process",
    }
    assert select_fields(record, expected) == expected
    assert datetime.fromisoformat(record["time"]).tzinfo
    assert isinstance(record["process"], int)
    assert record["ms"] > 0
    assert "procedures" in record["unavailable"]
    assert '"status":200' in service.log_file.read_text(), "the docs search for this text"


def test_401_is_logged_with_refusal(service):
    service.call_hook(charts.build_hook_request(CHART), signed=False)

    record = service.wait_for_log_record(status=401)
    assert record["level"] == "warning"
    assert record["refusal"]


def test_412_is_logged_with_unavailable(service):
    body = charts.build_hook_request(CHART)
    del body["prefetch"]["conditions"]

    service.call_hook(body)

    assert "conditions" in service.wait_for_log_record(status=412)["unavailable"]


def test_exception_is_logged_with_error_and_frames(service):
    service.get_json("/cds-services")
    # A truncated file in prometheus-client's shared directory makes the scrape raise.
    truncated_file = next(service.log_file.parent.glob("*/*.db")).with_name("counter_0.db")
    truncated_file.write_bytes(b"0")
    response = service.send_request("GET", "/metrics")
    truncated_file.unlink()

    assert response.status_code == 500
    service.wait_for_log_record(status=500, level="error")
    record = next(record for record in service.read_log() if "error" in record)
    assert record["error"].isidentifier()
    assert any("prometheus_client" in frame for frame in record["frames"])


def test_readiness_is_ready_without_a_broker(service):
    assert service.get_json("/readyz?strict")["status"] == "ready"


def test_worker_state_shows_in_the_header_readiness_and_metrics(tmp_path):
    with (
        start_redis(tmp_path) as broker_url,
        start_service(
            tmp_path, "--no-auth", CDS_BROKER_URL=broker_url, CDS_WORKER_WAIT_SECONDS=0.5
        ) as service,
    ):
        assert get_scoring_location(service) == "fallback"
        readiness = service.get_json("/readyz")
        assert readiness["status"] == "degraded"
        assert select_fields(readiness["checks"], ["database", "workers"]) == {
            "database": "up",
            "workers": "down",
        }
        assert service.send_request("GET", "/readyz?strict").status_code == 503

        with start_command("worker", log_file=tmp_path / "worker.log", CDS_BROKER_URL=broker_url):
            wait_until(lambda: get_scoring_location(service) == "worker", "a worker's result")

            assert get_metric_value(service, "cds_dependency_up", dependency="workers") == 1
            assert get_metric_value(service, "cds_scorings_total", place="worker") == 1
            assert get_metric_value(service, "cds_scorings_total", place="fallback") >= 1
