"""Sessions that another version stored, or whose stored values are unreadable."""

from contextlib import contextmanager

import pytest
from msgspec import to_builtins

from cds_service.application.smart.sessions import SmartSession
from cds_service.content.loading import load_content
from cds_service.store.expiring import ExpiringStore
from cds_service.web.runtime import create_runtime
from cds_service.web.settings import WebSettings
from cds_service.workers.assessment_request import compute_fingerprint
from tests.support.app_pages import PERLIS_FORM_VALUES, build_incomplete_chart, extract_text

EXPIRED_TEXT = "This session has ended. Open the app again from the patient's chart."


@pytest.fixture(scope="module", autouse=True)
def demo_runtimes():
    """Records the Runtime of `demo_app`, which is created after this fixture."""
    runtimes = []

    def record_runtime(*arguments):
        runtimes.append(create_runtime(*arguments))
        return runtimes[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cds_service.web.demo.app.create_runtime", record_runtime)
        yield runtimes


@pytest.fixture
def session_manager(demo_runtimes, demo_app):
    return demo_runtimes[0].sessions


@pytest.fixture
def patient_page(open_page):
    return open_page(build_incomplete_chart())


@pytest.fixture
def run_other_version(session_manager, monkeypatch):
    """Returns a context manager in which the app acts as another version on the same database."""

    @contextmanager
    def patch_fingerprint():
        with monkeypatch.context() as patch:
            patch.setattr(session_manager, "fingerprint", "another version")
            yield

    return patch_fingerprint


def assert_session_ended(response):
    assert response.status_code == 410
    assert EXPIRED_TEXT in extract_text(response.text)


def test_the_session_fingerprint_identifies_the_code_and_the_overlay(content, write_overlay):
    settings = WebSettings(no_auth=True, broker_url=None)
    site_content = load_content(write_overlay("condition_groups: {insomnia: insomnia}"))

    fingerprint = create_runtime(settings, site_content).sessions.fingerprint

    assert fingerprint == compute_fingerprint(site_content) != compute_fingerprint(content)


def test_another_version_refuses_a_session_and_leaves_it_usable(patient_page, run_other_version):
    resource_count = len(patient_page.chart.resources)

    with run_other_version():
        for path in ("", "history", "all-wide.svg"):
            assert_session_ended(patient_page.client.get(patient_page.path + path))
        for action in ("", "save", "download"):
            assert_session_ended(patient_page.post_form(PERLIS_FORM_VALUES, action))

    assert len(patient_page.chart.resources) == resource_count
    assert patient_page.save_answers(PERLIS_FORM_VALUES)


def test_a_snapshot_with_a_renamed_field_from_another_version_is_not_assessed(
    open_page, run_other_version, monkeypatch
):
    put_value = SmartSession.put_value

    def put_with_renamed_field(session, name, value):
        if name == "snapshot":
            value = to_builtins(value)
            value["chart"]["renamed_answers"] = value["chart"].pop("answers")
        put_value(session, name, value)

    monkeypatch.setattr(SmartSession, "put_value", put_with_renamed_field)
    with run_other_version():
        patient_page = open_page(build_incomplete_chart())
        # The snapshot decodes without error, so only the fingerprint can detect it.
        assert patient_page.post_form({}).status_code == 200

    assert_session_ended(patient_page.post_form({}))


@pytest.mark.parametrize("name", ["session", "snapshot", "risks"])
def test_a_value_of_another_type_ends_the_session(session_manager, patient_page, caplog, name):
    session_id = patient_page.path.split("/")[-2]
    secret = patient_page.client.get_cookie("cds_visit", path=patient_page.path).value
    session = session_manager.load_session(session_id, secret)
    resource_count = len(patient_page.chart.resources)

    session.put_value(name, ["not a JSON object"])

    assert_session_ended(patient_page.post_form(PERLIS_FORM_VALUES, "save"))
    assert len(patient_page.chart.resources) == resource_count
    assert "A stored session value is unreadable: ValidationError" in caplog.text


@pytest.mark.parametrize("byte_count", [3, 40], ids=["truncated nonce", "truncated ciphertext"])
def test_a_value_that_does_not_decrypt_ends_the_session(patient_page, monkeypatch, byte_count):
    get_value = ExpiringStore.get_value
    monkeypatch.setattr(
        ExpiringStore, "get_value", lambda store, key: get_value(store, key)[:byte_count]
    )

    assert_session_ended(patient_page.post_form({}))
