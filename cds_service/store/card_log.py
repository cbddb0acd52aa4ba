"""Logs hook calls and their cards in batches, from a background thread."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from random import randbytes
from typing import Any, Literal, NamedTuple

from isal import isal_zlib
from msgspec import json

from cds_service.store.database import Database, SqlParameters, StoreError
from cds_service.store.feedback import FeedbackStore
from cds_service.store.retention import purge_old_rows
from cds_service.store.settings import CardLogSettings
from cds_service.store.tables import calls, cards

CardState = Literal["shown", "silenced", "silent"]
_FLUSH_INTERVAL_SECONDS = 0.25
_MAX_SHUTDOWN_ATTEMPT_COUNT = 8
_MAX_QUEUE_LENGTH = 5000
_BATCH_SIZE = 100
_PURGE_INTERVAL_SECONDS = 3600
_PURGE_RETRY_SECONDS = 60
_log = logging.getLogger(__name__)


class CardLogEntry(NamedTuple):
    """The cards of one hook call, and the inputs from which they were computed."""

    hook_instance: str
    clinician: str
    patient: str
    build_inputs: Callable[[], object]
    """Called in the writer thread, so that the request does not wait for it."""
    cards: Sequence[tuple[CardState, Mapping[str, Any]]]
    converted_keys: Mapping[str, str] = frozendict()
    """The override keys that the call converted, by feedback row id."""


class _QueuedCall(NamedTuple):
    timestamp: float
    nonce: bytes
    issuer: str
    service: str
    entry: CardLogEntry | None


class CardLog:
    def __init__(
        self, database: Database, settings: CardLogSettings, code_version: str, content_version: str
    ) -> None:
        self._database, self._settings = database, settings
        self._versions = {"code_version": code_version, "content_version": content_version}
        self._queue: deque[_QueuedCall] = deque()
        self._writer_lock = threading.Lock()
        self._dropped_count, self._next_purge_time, self._has_purge_failed = 0, 0.0, False

    def record_call(self, issuer: str, service: str, entry: CardLogEntry | None) -> None:
        """Queues the call for logging. Never blocks or raises."""
        if len(self._queue) < _MAX_QUEUE_LENGTH:
            self._queue.append(_QueuedCall(time.time(), randbytes(8), issuer, service, entry))
        else:
            self._dropped_count += 1
            if self._dropped_count == 1:
                _log.error("Dropping card log entries: MAX_QUEUE_LENGTH=%d", _MAX_QUEUE_LENGTH)
        self._start_writer()

    def _build_rows(self, queued_call: _QueuedCall) -> tuple[SqlParameters, list[SqlParameters]]:
        timestamp, nonce, issuer, service, entry = queued_call
        # Time-ordered ids keep writes to the primary key's index on one page.
        call_id = f"{int(timestamp * 1000):012x}{nonce.hex()}"
        call_row = {
            "id": call_id,
            "at": timestamp,
            "issuer": issuer,
            "service": service,
            **self._versions,
        }
        if entry is None:
            return call_row, []
        call_row |= {
            "hook_instance": entry.hook_instance,
            "clinician": entry.clinician,
            "patient": entry.patient,
            "inputs": isal_zlib.compress(_encode_inputs(entry.build_inputs)),
        }
        return call_row, [
            {
                "uuid": card["uuid"],
                "call": call_id,
                "at": timestamp,
                "finding": card["source"]["topic"]["code"],
                "indicator": card["indicator"],
                "state": state,
                "body": json.encode(card).decode(),
            }
            for state, card in entry.cards
        ]

    def _start_writer(self) -> None:
        if self._queue and self._writer_lock.acquire(blocking=False):
            # Not a daemon thread, so that the process flushes the queue before it exits.
            threading.Thread(target=self._flush_until_empty, name="card-log", daemon=False).start()

    def _flush_until_empty(self) -> None:
        remaining_attempt_count = _MAX_SHUTDOWN_ATTEMPT_COUNT
        try:
            while self._queue:
                time.sleep(_FLUSH_INTERVAL_SECONDS)
                try:
                    self._flush_queue()
                except StoreError:
                    is_shutting_down = not threading.main_thread().is_alive()
                    if is_shutting_down:
                        remaining_attempt_count -= 1
                    if not remaining_attempt_count:
                        _log.error("Dropped %d card log entries at shutdown", len(self._queue))
                        self._queue.clear()
        finally:
            self._writer_lock.release()
        self._start_writer()

    def _flush_queue(self) -> None:
        # `copy` is atomic, whereas iterating raises if another thread appends.
        queued_calls = list(self._queue.copy())
        for start in range(0, len(queued_calls), _BATCH_SIZE):
            batch = [
                self._build_rows(queued_call)
                for queued_call in queued_calls[start : start + _BATCH_SIZE]
            ]
            self._database.insert_rows(calls, [call_row for call_row, _ in batch], is_durable=False)
            self._database.insert_rows(
                cards, [*card_rows for _, card_rows in batch], is_durable=False
            )
            for _ in batch:
                self._queue.popleft()
        self._record_converted_keys(queued_calls)
        if self._dropped_count:
            _log.error("Dropped %d card log entries while the queue was full", self._dropped_count)
            self._dropped_count = 0
        if time.monotonic() >= self._next_purge_time:
            self._next_purge_time = time.monotonic() + _PURGE_INTERVAL_SECONDS
            threading.Thread(target=self._run_purge, name="purge", daemon=True).start()

    def _record_converted_keys(self, queued_calls: Sequence[_QueuedCall]) -> None:
        """Does not retry, because the audience's next hook call converts the same keys again."""
        converted_keys = {**call.entry.converted_keys for call in queued_calls if call.entry}
        if converted_keys:
            try:
                FeedbackStore(self._database).record_converted_keys(converted_keys)
            except StoreError as error:
                _log.warning("Cannot store converted override keys. %s", error)

    def _run_purge(self) -> None:
        try:
            result = purge_old_rows(
                self._database,
                self._settings,
                is_automatic=True,
                has_previous_purge_failed=self._has_purge_failed,
            )
        except StoreError:
            self._has_purge_failed = True
        else:
            self._has_purge_failed = False
            if result.is_erased:
                return
            _log.warning("Purged rows stay in the SQLite files until another transaction ends")
        self._next_purge_time = time.monotonic() + _PURGE_RETRY_SECONDS


def _encode_inputs(build_inputs: Callable[[], object]) -> bytes:
    """Returns JSON null on any error, so that one entry cannot block the queue."""
    try:
        return json.encode(build_inputs())
    except Exception as error:
        _log.error("Cannot serialize the inputs of a card log entry: %s", type(error).__name__)
        return b"null"
