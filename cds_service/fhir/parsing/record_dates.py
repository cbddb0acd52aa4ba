"""Reads the dates of one patient's records, and replaces those that are impossible."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from cds_service.clinical.safety.self_harm_signals import is_disclosure
from cds_service.domain.chart import Answer, Diagnosis, Gap
from cds_service.domain.gap_reasons import GapReason
from cds_service.domain.resource_types import RESOURCE_TYPES
from cds_service.domain.values import PartialDate
from cds_service.fhir.decoding import decode
from cds_service.fhir.parsing.reader import ChartReader
from cds_service.fhir.projections import TimestampProjection
from cds_service.json_decoding import DECODE_ERRORS


class RecordDateParser:
    """Validates dates, because a mistyped year would hide its record from every assessment."""

    def __init__(
        self, reader: ChartReader, birth_date: PartialDate | None, gaps: list[Gap]
    ) -> None:
        """Stores `gaps`, the list to which date errors are appended."""
        self._reader, self._gaps = reader, gaps
        self._max_date = reader.calendar.get_latest_possible_date()
        self._min_date = (
            birth_date.first_day
            if birth_date and birth_date.first_day <= self._max_date
            else date.min
        )
        self._fallback_dates: dict[str, PartialDate | None] = {}
        self._timestamps: dict[str, TimestampProjection] = {}
        """Keyed by top-level resource, because contained resources share its timestamps."""

    def is_future(self, day: date | None) -> bool:
        return day is not None and day > self._max_date

    def read_date(self, resource_type: str, source: str, text: str) -> PartialDate | None:
        """Returns None for a malformed or impossible date, and `issued` if `text` is empty."""
        if not text:
            return self._read_timestamp(source, issued_only=True)
        try:
            parsed_date = self._reader.calendar.parse_date(text)
            if parsed_date and self._is_in_lifetime(parsed_date):
                return parsed_date
            # A `parsed_date` of None means a placeholder year, which is not an error.
            reason = GapReason.IMPOSSIBLE_DATE if parsed_date else None
        except ValueError:
            reason = GapReason.MALFORMED_DATE
        fallback = self._fallback_dates[source] = self._read_timestamp(source)
        if reason:
            day = fallback.first_day if fallback else date.min
            source_key = RESOURCE_TYPES[resource_type].source
            self._gaps.append(Gap(source_key, "unreadable", reason, resource=source, day=day))
        return None

    def repair_answers(self, answers: Iterable[Answer]) -> tuple[Answer, ...]:
        """Gives each self-harm disclosure with an invalid date its record's timestamp.

        Other answers stay undated, because a misdated low score could be mistaken for recovery.
        """
        if not self._fallback_dates:
            return tuple(answers)
        return tuple(
            replace(answer, effective_date=self._fallback_dates.get(answer.source))
            if answer.effective_date is None and is_disclosure(answer, self._reader.content)
            else answer
            for answer in answers
        )

    def repair_diagnosis(self, diagnosis: Diagnosis) -> Diagnosis:
        """Replaces an impossible `recorded_date` or `event_date` with the other, or a timestamp."""
        dates = (diagnosis.recorded_date, diagnosis.event_date)
        recorded_date, event_date = (
            record_date if record_date and self._is_in_lifetime(record_date) else None
            for record_date in dates
        )
        onset = None if self.is_future(diagnosis.onset_date) else diagnosis.onset_date
        if (recorded_date, event_date) == dates and onset == diagnosis.onset_date:
            return diagnosis
        recorded_date = recorded_date or event_date or self._read_timestamp(diagnosis.source)
        return replace(
            diagnosis,
            recorded_date=recorded_date,
            event_date=event_date or recorded_date,
            onset_date=onset,
        )

    def _is_in_lifetime(self, record_date: PartialDate) -> bool:
        return self._min_date <= record_date.last_day and record_date.first_day <= self._max_date

    def _read_timestamp(self, source: str, *, issued_only: bool = False) -> PartialDate | None:
        """Returns the record's `issued`, else its `meta.lastUpdated` unless `issued_only`."""
        container = source.partition("#")[0]
        if container not in self._timestamps:
            try:
                raw = self._reader.versions.get_raw(source)
                self._timestamps[container] = decode(raw, TimestampProjection)
            except DECODE_ERRORS:
                return None
        record = self._timestamps[container]
        last_updated = record.meta.last_updated if record.meta and not issued_only else ""
        for text in (record.issued, last_updated):
            with suppress(ValueError):
                parsed_date = self._reader.calendar.parse_date(text)
                if parsed_date and self._is_in_lifetime(parsed_date):
                    return parsed_date
        return None
