"""The days as of which versions are chosen."""

from __future__ import annotations

from datetime import date, datetime, timedelta, timezone

from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.tasks import EnvironmentSpec

_DELAYS = (timedelta(days=180), timedelta(days=730))


def today() -> date:
    return datetime.now(timezone.utc).date()


def later_days(day: date) -> list[date]:
    """Those to try when the versions of a commit's own day do not work."""
    return [day + delay for delay in _DELAYS if day + delay < today()]


def recorded_day(spec: EnvironmentSpec) -> date | None:
    try:
        return parse_date(spec.as_of).date() if spec.as_of else None
    except ValueError as error:
        raise EnvironmentBuildError(f"environment.as_of: {error}") from None
