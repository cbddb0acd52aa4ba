"""Tracks the pages of one result, and checks each `next` link before it is followed."""

from cds_service.fhir.client.fhir_client import resolve_url
from cds_service.fhir.client.pages import Page
from cds_service.http.transport import FetchError


class PageLimiter:
    """Detects `next` links that form a loop or exceed `max_page_count`."""

    def __init__(self, max_page_count: int) -> None:
        self._max_page_count = max_page_count
        self._next_urls: set[str] = set()

    def add_next_url(self, url: str) -> None:
        """Records `url`. Raises FetchError if it must not be followed."""
        page_count = len(self._next_urls) + 1  # no link leads to the first page
        if url in self._next_urls or page_count >= self._max_page_count:
            raise FetchError("the results have too many pages")
        self._next_urls.add(url)


class Pager:
    """Holds the paging state of one search. It does no I/O, so callbacks and loops can share it."""

    def __init__(self, resource_type: str, max_page_count: int) -> None:
        self._resource_type, self._limiter = resource_type, PageLimiter(max_page_count)
        self._remaining_count: int | None = None
        self.next_link: str | None = None

    @property
    def is_truncated(self) -> bool:
        """Whether the links ended before the pages held the first page's `total` of matches."""
        return not self.next_link and (self._remaining_count or 0) > 0

    def add_page(self, page: Page) -> None:
        self._remaining_count = page.count_remaining_matches(
            self._remaining_count, self._resource_type
        )
        self.next_link = page.next_url

    def resolve_next_url(self, base: str, relative_to: str | None = None) -> str | None:
        """Returns the next page's URL, or None after the last page.

        Raises FetchError if the link leaves `base`, repeats, or exceeds `max_page_count`.
        """
        if not self.next_link:
            return None
        url = resolve_url(base, self.next_link, relative_to)
        self._limiter.add_next_url(url)
        return url
