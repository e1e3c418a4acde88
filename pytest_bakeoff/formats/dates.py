"""Parsing dates in the forms that people write."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone


def parse_date(text: str) -> datetime:
    """Parse a date, as UTC unless it names a zone. A missing month or day is the first.

    Raises ValueError, with a remedy, for text that is not a date or is ambiguous.
    """
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_loosely(text.strip())
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def parse_end_of_period(text: str) -> datetime:
    """Return the moment after the year, month or day that the text names.

    Raises as ``parse_date``.
    """
    from dateutil import parser  # Slow to import.

    start = parse_date(text)
    latest = parser.parse(text, default=datetime(2000, 12, 31, 23, 59, 59), fuzzy=True)
    if (latest.year, latest.hour) == (start.year, 23) and latest.month >= start.month:
        return latest.replace(tzinfo=start.tzinfo) + timedelta(seconds=1)
    return start


def _parse_loosely(text: str) -> datetime:
    from dateutil import parser  # Slow to import.

    year_first = bool(re.match(r"\d{4}", text))
    try:
        readings = {
            parser.parse(text, default=datetime(year, 1, 1), dayfirst=day_first and not year_first)
            for year, day_first in ((2000, False), (2004, True))
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from None
    if len(readings) > 1:
        raise ValueError(f"{text!r} could be more than one date. Write it as YYYY-MM-DD.")
    return readings.pop()
