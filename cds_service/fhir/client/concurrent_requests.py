"""Sends one call's FHIR requests concurrently, and runs their callbacks on the calling thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from queue import Empty, SimpleQueue

from cds_service.fhir.client.fhir_client import TIMEOUT_MESSAGE, FhirClient
from cds_service.http.transport import MAX_CONNECTION_COUNT, FetchError

ResponseCallback = Callable[[bytes], None]
ErrorCallback = Callable[[FetchError], None]


@cache
def _get_executor(base: str) -> ThreadPoolExecutor:
    """Returns one executor per `base`, so that a slow server cannot delay requests to others."""
    return ThreadPoolExecutor(MAX_CONNECTION_COUNT, thread_name_prefix="fhir")


class RequestScheduler:
    """Schedules GET requests. Each location is requested once, however often it is scheduled.

    Either callback may schedule more requests. If `on_response` raises FetchError, `on_error`
    receives it.
    """

    def __init__(self, client: FhirClient) -> None:
        self._client = client
        self._pending_requests: list[tuple[str, ResponseCallback, ErrorCallback]] = []
        self._speculative_locations: list[str] = []
        self._futures: dict[str, Future[bytes]] = {}
        self._running_requests: list[tuple[Future[bytes], ResponseCallback, ErrorCallback]] = []
        self._finished_futures: SimpleQueue[Future[bytes]] = SimpleQueue()

    @property
    def has_work(self) -> bool:
        return bool(self._pending_requests or self._running_requests)

    def schedule_request(
        self, location: str, on_response: ResponseCallback, on_error: ErrorCallback
    ) -> None:
        self._pending_requests.append((location, on_response, on_error))

    def schedule_speculative_request(self, location: str) -> None:
        """Requests `location` early, in case `schedule_request` needs it later."""
        self._speculative_locations.append(location)

    def run_requests(self) -> None:
        """Runs callbacks until every request has finished or the client's deadline passes."""
        while self.has_work:
            self._start_requests()
            try:
                future = self._finished_futures.get(timeout=self._client.remaining_seconds)
            except Empty:
                self.cancel_requests(FetchError(TIMEOUT_MESSAGE))
                return
            index = next(
                i for i, request in enumerate(self._running_requests) if request[0] is future
            )
            _, on_response, on_error = self._running_requests.pop(index)
            try:
                on_response(future.result())
            except FetchError as error:
                on_error(error)
        # Wait for speculative requests: the token must not be used after the hook has responded.
        wait(self._futures.values(), self._client.remaining_seconds)

    def cancel_requests(self, error: FetchError) -> None:
        for future in self._futures.values():
            future.cancel()
        for _, _, on_error in (*self._running_requests, *self._pending_requests):
            on_error(error)
        self._running_requests, self._pending_requests = [], []

    def _start_requests(self) -> None:
        pending_requests, self._pending_requests = self._pending_requests, []
        for location, on_response, on_error in pending_requests:
            future = self._submit_request(location)
            self._running_requests.append((future, on_response, on_error))
            future.add_done_callback(self._finished_futures.put)
        while self._speculative_locations:
            self._submit_request(self._speculative_locations.pop())

    def _submit_request(self, location: str) -> Future[bytes]:
        if location not in self._futures:
            self._futures[location] = _get_executor(self._client.base).submit(
                self._client.get, location
            )
        return self._futures[location]
