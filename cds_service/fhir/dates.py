"""Parses FHIR dates and times into days in the site's time zone."""

import calendar
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cds_service.domain.values import PartialDate

# Systems write years such as 0001 and 9999 for "none"; arithmetic on them would overflow.
_VALID_YEARS = range(1850, 3000)


class Calendar(NamedTuple):
    """The time zone and the current date under which a chart's dates are parsed."""

    zone: ZoneInfo | None
    """If None, a time is not converted and keeps the date that its sender wrote."""
    today: date | None = None
    """Set for a live chart, where tomorrow's date is clock skew and means today."""
    as_of: date | None = None
    """The assessment date of a chart that is not live."""

    @classmethod
    def from_current_date(cls, zone: ZoneInfo | None) -> Calendar:
        """Returns the calendar for a live chart, with `today` set to the current date in `zone`."""
        return cls(zone, datetime.now(zone).date())

    def get_latest_possible_date(self) -> date:
        """Returns the latest date that a record can have.

        Unless `today` is set, this includes one extra day for time zone differences.
        """
        return self.today or max(date.today(), self.as_of or date.min) + timedelta(1)

    def parse_date(self, text: str) -> PartialDate | None:
        """Returns None for empty `text` or a placeholder year.

        Raises ValueError if `text` is not a FHIR date.
        """
        return _parse_date(text, self.zone, self.today) if text else None

    def parse_first_day(self, text: str) -> date | None:
        return parsed_date.first_day if (parsed_date := self.parse_date(text)) else None

    def parse_last_day(self, text: str) -> date | None:
        """Parses an end date. It can validly be tomorrow, so clock skew is not corrected."""
        parsed_date = _parse_date(text, self.zone, None) if text else None
        return parsed_date.last_day if parsed_date else None


# Cached because the items of a form, and the orders of an encounter, share one date.
@lru_cache(maxsize=8192)
def _parse_date(text: str, zone: ZoneInfo | None, today: date | None) -> PartialDate | None:
    epoch_seconds = 0.0
    try:
        if len(text) == 4:
            first_day, last_day = date(int(text), 1, 1), date(int(text), 12, 31)
        elif len(text) == 7:
            first_day = date.fromisoformat(f"{text}-01")
            last_day = first_day.replace(
                day=calendar.monthrange(first_day.year, first_day.month)[1]
            )
        elif text[11:13] == "24":
            # FHIR has no hour 24, which `fromisoformat` would move to the next day.
            raise ValueError
        else:
            parsed_time = datetime.fromisoformat(text)
            if parsed_time.tzinfo and parsed_time.year in _VALID_YEARS:
                epoch_seconds = parsed_time.timestamp()
                parsed_time = parsed_time.astimezone(zone) if zone else parsed_time
            first_day = last_day = parsed_time.date()
    except ValueError:
        raise ValueError("a date is not in FHIR's form") from None
    if first_day.year not in _VALID_YEARS:
        return None
    if today and first_day > today and first_day - today == timedelta(1):
        first_day, last_day = today, today if first_day == last_day else last_day
    return PartialDate(first_day, last_day, epoch_seconds)
