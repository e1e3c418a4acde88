"""Chooses the dates as of which dependencies are resolved."""

from __future__ import annotations

from datetime import date, datetime, timedelta, timezone

from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.tasks import EnvironmentSpec

_FALLBACK_DELAYS = (timedelta(days=180), timedelta(days=730))


def today() -> date:
    return datetime.now(timezone.utc).date()


def fallback_dates(day: date) -> list[date]:
    """Return later dates to try when the versions of a commit's own day do not work."""
    return [day + delay for delay in _FALLBACK_DELAYS if day + delay < today()]


def recorded_date(spec: EnvironmentSpec) -> date | None:
    """Return the spec's ``as_of`` date. Raises EnvironmentBuildError if it is malformed."""
    try:
        return parse_date(spec.as_of).date() if spec.as_of else None
    except ValueError as error:
        raise EnvironmentBuildError(f"environment.as_of: {error}") from None
