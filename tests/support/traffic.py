"""Generates continuous hook and feedback requests, for the fault-injection and soak tests."""

import http.client
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from typing import NamedTuple

from tests.support.feedback import FEEDBACK_PATH, PATIENT_VIEW_PATH, build_feedback_body
from tests.support.hooks import remove_prefetch
from tests.support.numbered_patients import NumberedPatient
from tests.support.processes import wait_until


class CallRecord(NamedTuple):
    start_time: float
    seconds: float
    kind: str
    """`prefetched`, `fetched` or `feedback`."""
    result: str
    """A `classify_cards` result, `stored`, an HTTP error status, or a `dropped` connection."""
    scored_by: str | None
    card: str | None


class TrafficGenerator:
    """Calls the hook for a new patient each time. One call in `fetch_every` has no prefetch."""

    def __init__(self, deployment, client_count, pause_seconds, fetch_every):
        self._deployment, self._patient_numbers = deployment, count()
        self._client_count = client_count
        self._pause_seconds = pause_seconds
        self._fetch_every = fetch_every
        self._stop_event, self._futures = threading.Event(), []
        self.calls = []

    @contextmanager
    def start(self):
        with ThreadPoolExecutor(self._client_count) as pool:
            self._futures = [pool.submit(self._run_client) for _ in range(self._client_count)]
            try:
                yield self
            finally:
                self._stop_event.set()
        for future in self._futures:
            future.result()

    def get_calls_since(self, start_time):
        for future in self._futures:
            if future.done():
                future.result()
        return [call for call in self.calls if call.start_time >= start_time]

    def wait_for_calls(self, call_count=1, **criteria):
        """Waits until `call_count` new calls match `criteria`, and returns all the new calls."""
        start_time = time.monotonic()

        def get_calls_if_enough_match():
            assert self._deployment.processes["web"].poll() is None, "the web process exited"
            calls = self.get_calls_since(start_time)
            matching_calls = [
                call
                for call in calls
                if all(getattr(call, name) == value for name, value in criteria.items())
            ]
            return len(matching_calls) >= call_count and calls

        try:
            return wait_until(get_calls_if_enough_match, f"{call_count} calls matching {criteria}")
        except AssertionError as error:
            counts = Counter(
                (call.kind, call.result, call.scored_by)
                for call in self.get_calls_since(start_time)
            )
            error.add_note(f"Completed calls: {counts}")
            raise

    def wait_until_healthy(self):
        self.wait_for_calls(3, kind="prefetched", scored_by="worker")
        self.wait_for_calls(kind="fetched", result="correct")
        self.wait_for_calls(3, result="stored")

    def count_hook_calls(self):
        return sum(call.kind != "feedback" for call in self.get_calls_since(0))

    def get_results(self, kind):
        return {call.result for call in self.calls if call.kind == kind}

    def get_acknowledged_card_ids(self, start_time=0):
        return {call.card for call in self.get_calls_since(start_time) if call.result == "stored"}

    def _run_client(self):
        while not self._stop_event.wait(self._pause_seconds):
            number = next(self._patient_numbers)
            patient = NumberedPatient(number)
            kind = "prefetched" if number % self._fetch_every else "fetched"
            body = patient.chart.build_hook_request()
            if kind == "fetched":
                body = remove_prefetch(body, self._deployment.fhir_base_url)
                body["fhirAuthorization"] = {"access_token": f"for-{patient.id}"}
            if cards := self._post_and_record(kind, PATIENT_VIEW_PATH, body, patient).get("cards"):
                self._post_and_record(
                    "feedback", FEEDBACK_PATH, build_feedback_body(cards[0], "accepted")
                )

    def _post_and_record(self, kind, path, body, patient=None):
        headers, start_time = self._deployment.ehr.build_auth_headers(path), time.monotonic()
        connection = http.client.HTTPConnection("127.0.0.1", self._deployment.port, timeout=60)
        try:
            with closing(connection):
                connection.request("POST", path, json.dumps(body).encode(), headers)
                response = connection.getresponse()
                response_body = json.loads(response.read())
        except ConnectionError, http.client.IncompleteRead:
            response_body, result, scored_by = {}, "dropped", None
        else:
            scored_by = response.headers.get("X-Scored-By")
            if response.status != 200:
                result = str(response.status)
            else:
                result = patient.classify_cards(response_body["cards"]) if patient else "stored"
        card = None if patient else body["feedback"][0]["card"]
        self.calls.append(
            CallRecord(start_time, time.monotonic() - start_time, kind, result, scored_by, card)
        )
        return response_body
