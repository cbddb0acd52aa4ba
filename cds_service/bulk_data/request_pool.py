"""Sends many Bulk Data requests in parallel, and stops sending during an outage."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from cds_service.bulk_data.http_client import BulkHttpClient
from cds_service.http.transport import FetchError

MAX_CONCURRENT_REQUESTS = 4
OUTAGE_FAILURE_COUNT = 20


def map_requests[T, R](
    http: BulkHttpClient,
    fetch: Callable[[T], R],
    arguments: Iterable[T],
    indicates_outage: Callable[[FetchError], bool] = lambda _: True,
) -> Iterator[R | FetchError]:
    """Yields the result of `fetch`, or the FetchError that it raised, for each argument in order.

    After OUTAGE_FAILURE_COUNT errors that satisfy `indicates_outage`, the remaining arguments are
    not fetched, and yield the latest of those errors.
    """
    outage_errors: list[FetchError] = []

    def fetch_unless_outage(argument: T) -> R | FetchError:
        if len(outage_errors) >= OUTAGE_FAILURE_COUNT:
            return outage_errors[-1]
        try:
            return fetch(argument)
        except FetchError as error:
            if indicates_outage(error):
                outage_errors.append(error)
            return error

    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as executor:
        try:
            yield from executor.map(fetch_unless_outage, arguments)
        except BaseException:
            http.stop_event.set()
            executor.shutdown(cancel_futures=True)
            raise
