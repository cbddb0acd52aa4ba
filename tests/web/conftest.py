"""Fixtures for the web tests: a SMART EHR, a browser, and the patient page."""

from datetime import date

import pytest

from cds_service.demo.patients import DemoPatient
from cds_service.web.demo.app import create_demo_app
from cds_service.web.demo.patient_repository import DemoPatientRepository
from tests.support.app_pages import extract_hidden_fields
from tests.support.browser import BROWSER_TIMEOUT_MS, launch_chromium
from tests.support.hooks import put_resources
from tests.support.smart_ehr import start_smart_ehr


@pytest.fixture(scope="module")
def _running_ehr(tmp_path_factory, fhir_server_url):
    put_resources(fhir_server_url, {"resourceType": "Practitioner", "id": "dr"})
    with start_smart_ehr(tmp_path_factory.mktemp("smart"), fhir_server_url) as server:
        yield server


@pytest.fixture
def ehr(_running_ehr):
    _running_ehr.forbidden_requests.clear()
    _running_ehr.timed_out_write_types.clear()
    return _running_ehr


@pytest.fixture
def upload_chart(ehr):
    """Returns a function that uploads a chart to the EHR and returns the patient id."""

    def upload_resources(chart):
        put_resources(ehr.fhir, chart.patient, *chart.resources)
        return chart.id

    return upload_resources


@pytest.fixture(scope="module")
def browser():
    with launch_chromium("--test-third-party-cookie-phaseout") as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a blocked resource or a request to another host."""
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(BROWSER_TIMEOUT_MS)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console",
            lambda message: "Security Policy" in message.text and errors.append(message.text),
        )
        local_prefixes = ("http://127.0.0.1:", "http://localhost:", "blob:", "data:")
        context.on(
            "request",
            lambda request: request.url.startswith(local_prefixes) or errors.append(request.url),
        )
        yield context.new_page()
    assert not errors


@pytest.fixture(scope="module")
def demo_repository():
    return DemoPatientRepository()


@pytest.fixture(scope="module")
def demo_app(demo_repository):
    return create_demo_app(demo_repository)


class PatientPageClient:
    """A test client for the patient page of an in-memory chart."""

    def __init__(self, app, repository, chart):
        self.chart, self.client = chart, app.test_client()
        repository.patients.insert(0, DemoPatient("A test.", chart))
        self.path = self.client.get(f"/patients/{chart.id}/launch").location
        self.reload_html()

    def reload_html(self):
        response = self.client.get(self.path)
        assert response.status_code == 200, response.text
        self.html = response.text
        return self.html

    def post_form(self, values, action=""):
        return self.client.post(self.path + action, data=extract_hidden_fields(self.html) | values)

    def submit_answers(self, values):
        response = self.post_form(values)
        assert response.status_code == 200, response.text
        self.html = response.text
        return self.html

    def save_answers(self, values):
        """Submits `values` to the save route, and returns the resources that it wrote."""
        resource_count = len(self.chart.resources)
        response = self.post_form(values, "save")
        assert response.status_code == 303, response.text
        self.reload_html()
        return self.chart.resources[resource_count:]


@pytest.fixture
def open_page(demo_app, demo_repository):
    yield lambda chart: PatientPageClient(demo_app, demo_repository, chart)
    demo_repository.reset_patients()


@pytest.fixture
def today():
    return date.today()
