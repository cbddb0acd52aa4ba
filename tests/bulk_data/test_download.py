"""The Bulk Data client, against a scripted server. Pauses are recorded and skipped."""

import gzip
import json
import threading
import time
from email.utils import formatdate
from urllib.parse import parse_qs

import pytest
from werkzeug import Response

from cds_service.auth.signing_keys import generate_key, write_keys
from cds_service.bulk_data.download import BulkSettings, download_export
from cds_service.bulk_data.export_files import iter_resources
from cds_service.bulk_data.http_client import BulkError, BulkHttpClient
from cds_service.domain.errors import InputError
from cds_service.settings import Settings
from tests.support.bulk_server import (
    FORM_SEARCH_PATH,
    KICK_OFF_PATH,
    STATUS_PATH,
    BulkServer,
    build_error_response,
    build_http_response,
    encode_ndjson,
)

PATIENTS = [{"resourceType": "Patient", "id": "a", "name": [{"text": "line\u2028break"}]}]
CONDITIONS = [{"resourceType": "Condition", "id": str(index)} for index in range(3)]
ALL_RESOURCE_KEYS = sorted(
    (resource["resourceType"], resource["id"]) for resource in PATIENTS + CONDITIONS
)


@pytest.fixture
def pause_seconds(monkeypatch):
    seconds = []
    monkeypatch.setattr(
        BulkHttpClient,
        "pause",
        lambda _, delay_seconds: delay_seconds and seconds.append(delay_seconds),
    )
    return seconds


@pytest.fixture
def server(tmp_path, monkeypatch, pause_seconds):
    write_keys(tmp_path / "key.json", [generate_key("ES384")])
    with BulkServer().start() as server:
        monkeypatch.setenv("CDS_FHIR_SERVERS", server.base_url)
        monkeypatch.setenv("CDS_BACKEND_CLIENT_ID", "cds")
        monkeypatch.setenv("CDS_BACKEND_KEY", str(tmp_path / "key.json"))
        server.add_file("p", "Patient", PATIENTS, count=1)
        server.add_file("c", "Condition", CONDITIONS, count=3)
        yield server


@pytest.fixture
def run_download(server, tmp_path, content):
    def download_group(base_url=server.base_url, group="g", **options):
        return download_export(
            base_url,
            group,
            tmp_path / "export",
            content,
            Settings.load(),
            BulkSettings.load(),
            download_group.messages.append,
            **options,
        )

    download_group.messages = []
    return download_group


def list_resource_keys(export):
    return sorted(
        (resource["resourceType"], resource.get("id"))
        for resource in map(json.loads, iter_resources(export.directory))
    )


def assert_export_complete(export):
    assert (list_resource_keys(export), export.problems) == (ALL_RESOURCE_KEYS, ())


def parse_requested_types(request):
    return parse_qs(request.query).get("_type", [""])[0].split(",")


def test_an_export_is_started_polled_downloaded_and_deleted(server, run_download):
    export = run_download(extra_types=["Encounter"])
    [kick_off_request], [status_request], [file_request] = map(
        server.get_requests, (KICK_OFF_PATH, STATUS_PATH, "/files/p")
    )

    assert_export_complete(export)
    assert kick_off_request.headers["Accept"] == "application/fhir+json"
    assert kick_off_request.headers["Prefer"] == "respond-async"
    assert list(parse_qs(kick_off_request.query)) == ["_type"]
    assert {"Patient", "Observation", "Medication", "Encounter"} <= set(
        parse_requested_types(kick_off_request)
    )
    assert {"system/Group.read", "system/Encounter.read"} <= set(server.scopes[0].split())
    assert status_request.headers["Accept"] == "application/json"
    assert file_request.headers["Accept"] == "application/fhir+ndjson"
    assert server.request_log[-1][:2] == ("DELETE", STATUS_PATH)
    written_paths = [export.directory, *export.directory.parent.rglob("*")]
    assert {path.stat().st_mode & 0o077 for path in written_paths} == {0}

    server.request_log.clear()
    assert (run_download(extra_types=["Encounter"]), server.request_log) == (export, [])


def test_without_a_group_every_patient_is_exported(server, run_download):
    assert_export_complete(run_download(group=None))
    assert server.request_log[0].path == "/fhir/Patient/$export"


@pytest.mark.parametrize(
    ("url_suffix", "message"),
    [
        ("/Group/1/$export?_type=Patient", "base alone"),
        ("/Group/1", "base alone"),
        ("2", "CDS_FHIR_SERVERS"),
    ],
)
def test_a_source_that_is_not_a_listed_base_is_never_contacted(
    server, run_download, url_suffix, message
):
    with pytest.raises(InputError, match=message):
        run_download(server.base_url + url_suffix)
    assert server.request_log == []


def test_polling_backs_off_and_honours_retry_after(server, run_download, pause_seconds):
    server.queued_responses[STATUS_PATH] = [
        build_http_response("", 202, X_Progress="12% done"),
        build_http_response("", 202, Retry_After="soon"),
        build_http_response("", 202, Retry_After="7200"),
        build_http_response("", 202, Retry_After=formatdate(time.time() + 600, usegmt=True)),
        build_http_response("", 429),
        build_http_response("", 429, Retry_After="45"),
        build_http_response("", 503, Retry_After="3600"),
    ]

    assert_export_complete(run_download())
    assert pause_seconds == pytest.approx([1, 2, 7200, 600, 16, 45, 3600], abs=0.9, rel=0.05)
    assert "Waiting 1 s for the export (12% done)." in run_download.messages


def test_a_wait_beyond_the_limit_is_resumed_with_no_second_kick_off(
    server, run_download, pause_seconds, monkeypatch
):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 202, Retry_After="7200")]
    monkeypatch.setenv("CDS_BULK_WAIT_HOURS", "1")
    with pytest.raises(InputError, match="again to resume"):
        run_download()
    monkeypatch.delenv("CDS_BULK_WAIT_HOURS")

    assert_export_complete(run_download())
    assert (len(server.get_requests(KICK_OFF_PATH)), pause_seconds) == (
        1,
        [pytest.approx(7200, abs=60)],
    )


TRANSIENT_ISSUE_CODES = (
    "transient lock-error no-store exception timeout incomplete throttled".split()
)


@pytest.mark.parametrize(
    "error_response",
    [
        build_http_response("<html>", 500),
        build_http_response("<html>"),
        *(build_error_response(500, code) for code in TRANSIENT_ISSUE_CODES),
    ],
    ids=["not JSON", "no manifest", *TRANSIENT_ISSUE_CODES],
)
def test_a_transient_error_does_not_end_the_export(server, run_download, error_response):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 202), error_response]

    assert_export_complete(run_download())
    assert len(server.get_requests(KICK_OFF_PATH)) == 1


@pytest.mark.parametrize(("code", "poll_count"), [("processing", 1), ("exception", 6)])
def test_a_failed_export_is_deleted_and_the_next_run_starts_a_new_one(
    server, run_download, code, poll_count
):
    server.queued_responses[STATUS_PATH] = [build_error_response(500, code)] * poll_count
    with pytest.raises(InputError, match=rf"failed: the server answered 500 \({code}\)\. The next"):
        run_download()
    assert (len(server.get_requests(STATUS_PATH)), server.has_export) == (poll_count, False)

    assert_export_complete(run_download())


@pytest.mark.parametrize(("server_keeps_export", "kick_off_count"), [(True, 1), (False, 2)])
def test_after_an_outage_the_export_resumes_unless_the_server_lost_it(
    server, run_download, server_keeps_export, kick_off_count
):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 503)] * 6
    with pytest.raises(InputError, match="again to resume"):
        run_download()
    assert server.has_export
    server.has_export = server_keeps_export

    assert_export_complete(run_download())
    assert len(server.get_requests(KICK_OFF_PATH)) == kick_off_count


def test_an_export_of_another_group_is_not_resumed(server, run_download):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 503)] * 6
    with pytest.raises(InputError):
        run_download(group="other")
    server.request_log.clear()

    assert_export_complete(run_download())
    assert [request[:2] for request in server.request_log[:2]] == [
        ("DELETE", STATUS_PATH),
        ("GET", KICK_OFF_PATH),
    ]


def test_a_throttled_kick_off_is_retried_but_a_failed_one_is_not(
    server, run_download, pause_seconds
):
    server.queued_responses[KICK_OFF_PATH] = [
        build_http_response("", 429, Retry_After="30"),
        build_http_response("", 500),
    ]

    with pytest.raises(InputError, match="could not be started: the server answered 500"):
        run_download()
    assert (pause_seconds, len(server.get_requests(KICK_OFF_PATH))) == ([30], 2)


def test_filters_are_encoded_and_dropped_if_refused(server, run_download, monkeypatch):
    monkeypatch.setenv("CDS_BULK_TYPE_FILTERS", "Observation?category=survey,exam Condition?a=b")
    server.queued_responses[KICK_OFF_PATH] = [
        lambda request: (
            build_error_response(400, "not-supported") if "_typeFilter" in request.args else None
        )
    ] * 9

    assert_export_complete(run_download())
    first_request, *_, last_request = server.get_requests(KICK_OFF_PATH)
    assert first_request.query.endswith(
        "&_typeFilter=Observation%3Fcategory%3Dsurvey%2Cexam,Condition%3Fa%3Db"
    )
    assert parse_requested_types(last_request) == parse_requested_types(first_request)

    monkeypatch.setenv("CDS_BULK_TYPE_FILTERS", "Observation?_sort=date")
    with pytest.raises(InputError, match="CDS_BULK_TYPE_FILTERS"):
        run_download()


@pytest.mark.parametrize("refused_type", ["Medication", "QuestionnaireResponse", "Patient"])
def test_types_that_the_server_refuses_are_omitted(server, run_download, refused_type):
    def refuse_type(request):
        return (
            build_error_response(400, "invalid")
            if refused_type in request.args.get("_type", "").split(",")
            else None
        )

    server.queued_responses[KICK_OFF_PATH] = [refuse_type] * 9

    assert_export_complete(run_download())
    requested_types = parse_requested_types(server.get_requests(KICK_OFF_PATH)[-1])
    assert ("Observation" in requested_types) == (refused_type != "Patient")


def test_a_token_that_expires_mid_job_is_replaced(server, run_download):
    server.queued_responses[STATUS_PATH] = [lambda _: server.valid_tokens.clear()]

    assert_export_complete(run_download())
    assert len(server.scopes) > 1


@pytest.mark.parametrize("origin_attribute", ["origin", "storage"])
def test_no_token_is_sent_for_files_that_require_none(server, run_download, origin_attribute):
    server.manifest["requiresAccessToken"] = False
    server.manifest_entries["output"][0]["url"] = (
        f"{getattr(server, origin_attribute)}/files/p?signature=1"
    )

    assert_export_complete(run_download())
    assert "Authorization" not in server.get_requests("/files/p")[0].headers


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_to_storage_is_followed_without_the_token(server, run_download, status):
    server.queued_responses["/files/p"] = [
        build_http_response("", status, Location=f"{server.storage}/files/p")
    ]
    server.queued_responses["/files/c"] = [build_http_response("", status, Location="/files/c")]

    assert_export_complete(run_download())
    has_token = [
        [
            "Authorization" in request.headers
            for request in server.get_requests(f"/files/{file_name}")
        ]
        for file_name in "pc"
    ]
    assert has_token == [[True, False], [True, True]]


def test_the_token_goes_to_another_origin_only_if_it_is_listed(server, run_download, monkeypatch):
    server.manifest_entries["output"][0]["url"] = f"{server.storage}/files/p"

    assert "CDS_BULK_ORIGINS" in run_download().problems[0]
    assert server.get_requests("/files/p") == []

    monkeypatch.setenv("CDS_BULK_ORIGINS", server.storage)
    run_download(group="again")
    assert "Authorization" in server.get_requests("/files/p")[0].headers


def test_a_remote_server_cannot_direct_requests_to_loopback(server):
    client = BulkHttpClient("https://ehr.example.org/fhir", None, ())

    with pytest.raises(BulkError, match="address"):
        client.request_with_retries(f"{server.storage}/files/p", {}, print)
    assert server.request_log == []


def test_compressed_truncated_and_duplicate_files_are_each_stored_once_and_complete(
    server, run_download
):
    body = encode_ndjson(CONDITIONS)
    truncated_response = Response(
        iter([body[:50]]), headers={"Content-Length": str(len(body)), "Connection": "close"}
    )
    server.queued_responses["/files/c"] = [
        truncated_response,
        build_http_response(gzip.compress(body), Content_Encoding="gzip"),
    ]
    server.files["/files/p"] = gzip.compress(server.files["/files/p"])
    server.manifest_entries["output"] *= 2

    assert_export_complete(run_download())


def test_small_files_are_downloaded_at_most_four_at_a_time_and_retried_individually(
    server, run_download
):
    lock, active_requests, concurrency_samples = threading.Lock(), [], []

    def delay_response(_):
        with lock:
            active_requests.append(1)
            concurrency_samples.append(len(active_requests))
        time.sleep(0.005)
        active_requests.pop()

    for index in range(60):
        server.add_file(index, "Observation", [{"resourceType": "Observation", "id": str(index)}])
        server.queued_responses[f"/files/{index}"] = [delay_response]
    server.queued_responses["/files/7"] = [build_http_response("", 429)]
    server.queued_responses["/files/9"] = [build_http_response("", 502)]
    export = run_download()

    resource_keys = list_resource_keys(export)
    assert (len(resource_keys), len(set(resource_keys)), export.problems) == (64, 64, ())
    assert max(concurrency_samples) <= 4


@pytest.mark.parametrize("server_recovers", [True, False])
def test_a_failing_file_stops_the_run_and_the_next_run_requests_only_that_file(
    server, run_download, server_recovers
):
    server.queued_responses["/files/c"] = [build_http_response("", 502)] * (
        6 if server_recovers else 12
    )
    with pytest.raises(InputError, match="again to resume"):
        run_download()
    server.manifest_entries["output"][0]["url"] += "?signed=afresh"
    export = run_download()

    assert (len(server.get_requests(KICK_OFF_PATH)), len(server.get_requests("/files/p"))) == (1, 1)
    assert (len(list_resource_keys(export)), len(export.problems)) == (
        (4, 0) if server_recovers else (1, 1)
    )


def test_an_expired_url_is_refreshed_and_a_missing_file_is_a_problem(server, run_download):
    server.queued_responses["/files/p"] = [build_http_response("", 403)]
    server.manifest_entries["output"].append({"type": "Observation", "url": "/files/lost"})
    export = run_download()
    (problem,) = export.problems

    assert list_resource_keys(export) == ALL_RESOURCE_KEYS
    assert (problem[:12], problem[-16:]) == ("Observation.", "404 (not-found).")


def test_every_page_of_a_manifest_is_read(server, run_download):
    page = {"requiresAccessToken": True, "output": [server.manifest_entries["output"].pop()]}
    server.manifest["link"] = [{"relation": "next", "url": "/jobs/1/2"}]
    server.queued_responses["/jobs/1/2"] = [build_http_response(page)]

    assert_export_complete(run_download())


def test_an_empty_export_is_an_error(server, run_download):
    server.manifest_entries.clear()

    with pytest.raises(InputError, match="empty"):
        run_download()
    assert not server.has_export


@pytest.fixture
def advance_clock(monkeypatch):
    later_timestamp = time.time() + 23 * 3600
    return lambda: monkeypatch.setattr(time, "time", lambda: later_timestamp)


def test_an_export_resumed_after_23_hours_is_reported_as_stale(server, run_download, advance_clock):
    server.queued_responses[STATUS_PATH] = [build_http_response("", 503)] * 6
    with pytest.raises(InputError, match="again to resume"):
        run_download()
    advance_clock()

    assert "may hold nothing later" in run_download().problems[0]
    assert len(server.get_requests(KICK_OFF_PATH)) == 1


def test_an_unused_download_is_not_reused_after_23_hours(server, run_download, advance_clock):
    run_download()
    server.add_file("new", "Patient", [{"resourceType": "Patient", "id": "new"}])
    advance_clock()
    export = run_download()

    assert (("Patient", "new") in list_resource_keys(export), export.problems) == (True, ())


@pytest.mark.parametrize(
    ("responses", "problem"),
    [
        ([build_http_response({"resourceType": "Bundle", "total": 0})], ""),
        ([build_error_response(404, "not-found")] * 2, ""),
        ([build_error_response(403, "forbidden")] * 3, "search failed: 1 (the server answered 403"),
        ([build_http_response({"resourceType": "Bundle", "total": 2})] * 2, "counts more matches"),
        ([build_http_response("<html>")] * 3, "not FHIR JSON"),
    ],
)
def test_forms_that_cannot_be_searched_are_a_problem(server, run_download, responses, problem):
    server.queued_responses[FORM_SEARCH_PATH] = list(responses)

    problems = run_download().problems

    assert [problem in message for message in problems] == [True] * bool(problem)
    assert len(server.get_requests(FORM_SEARCH_PATH)) == len(responses)


@pytest.mark.parametrize(
    ("next_link", "request_count", "problem"),
    [
        pytest.param("?page=2", 3, "too many pages", id="loop"),
        pytest.param("/files/p", 2, "leads away", id="outside the base"),
    ],
)
def test_a_form_search_stops_at_an_invalid_next_link(
    server, run_download, next_link, request_count, problem
):
    page = {"resourceType": "Bundle", "link": [{"relation": "next", "url": next_link}]}
    server.queued_responses[FORM_SEARCH_PATH] = [build_http_response(page)] * 10

    [message] = run_download().problems

    assert problem in message
    assert len(server.get_requests(FORM_SEARCH_PATH)) == request_count
    assert len(server.get_requests("/files/p")) == 1


def test_a_manifest_whose_pages_loop_stops_the_run(server, run_download):
    server.manifest["link"] = [{"relation": "next", "url": STATUS_PATH}]

    with pytest.raises(InputError, match="too many pages"):
        run_download()
    assert len(server.get_requests(STATUS_PATH)) == 2


def test_a_retry_after_beyond_the_maximum_is_not_retried(server, run_download, pause_seconds):
    server.queued_responses[KICK_OFF_PATH] = [
        build_http_response("", 429, Retry_After=str(delay)) for delay in (900, 901)
    ]

    with pytest.raises(InputError, match="answered 429"):
        run_download()
    assert (pause_seconds, len(server.get_requests(KICK_OFF_PATH))) == ([900], 2)


def test_a_referenced_resource_of_another_type_is_a_problem(server, run_download):
    order = {"resourceType": "MedicationRequest", "id": "o"}
    reference = {"reference": "Medication/1"}
    server.add_file("m", "MedicationRequest", [order | {"medicationReference": reference}])
    server.queued_responses["/fhir/Medication/1"] = [
        build_http_response({"resourceType": "Patient", "id": "outsider"})
    ]

    export = run_download()

    assert ("Patient", "outsider") not in list_resource_keys(export)
    assert "another kind of resource" in export.problems[0]


def test_medications_and_forms_missing_from_the_export_are_fetched(server, run_download):
    references = [
        "Medication/1",
        f"{server.base_url}/Medication/1",
        "Medication/gone",
        "Medication/secret",
        "#m",
        "Medication/..",
        "Medication/_history",
        "Medication/1/_history/2",
        "Patient/b",
        f"{server.storage}/Medication/2",
    ]
    orders = [
        {"resourceType": "MedicationRequest", "id": "o", "medicationReference": {"reference": url}}
        for url in references
    ]
    server.add_file("m", "MedicationRequest", orders)
    server.add_file(
        "q",
        "QuestionnaireResponse",
        [{"resourceType": "QuestionnaireResponse", "id": "q", "questionnaire": "urn:form|2"}],
    )
    form = {"resource": {"resourceType": "Questionnaire", "id": "f"}}
    server.files["/fhir/Medication/1"] = json.dumps(
        {"resourceType": "Medication", "id": "1"}, indent=2
    )
    server.files["/fhir/Questionnaire"] = json.dumps({"resourceType": "Bundle", "entry": [form]})
    server.queued_responses["/fhir/Medication/secret"] = [build_error_response(403, "forbidden")]
    export = run_download()

    assert {("Medication", "1"), ("Questionnaire", "f")} <= set(list_resource_keys(export))
    fhir_requests = [request for request in server.request_log if request.path.startswith("/fhir/")]
    assert sorted((request.path, request.query) for request in fhir_requests)[1:] == [
        ("/fhir/Medication/1", ""),
        ("/fhir/Medication/gone", ""),
        ("/fhir/Medication/secret", ""),
        ("/fhir/Questionnaire", "url=urn%3Aform"),
    ]
    [problem] = export.problems
    assert problem.endswith("could not be read: 1 (the server answered 403 (forbidden)).")
