"""Calendar days in a time zone: when one starts, and on which a stored time falls."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from django.db.models import Case, DateField, F, Func, Value, When
from django.db.models.functions import TruncDate
from django.db.models.lookups import LessThan
from django.utils import timezone

from pairmark import db

_STEP = timedelta(days=1)
"""No zone changes its clocks twice in so long."""


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _offset(moment: datetime) -> str:
    offset = timezone.localtime(moment).utcoffset() or timedelta()
    return f"{offset // timedelta(minutes=1):+} minutes"


def _next_change(before: datetime) -> datetime:
    def has_changed(minutes: int) -> bool:
        return _offset(before + timedelta(minutes=minutes)) != _offset(before)

    return before + timedelta(minutes=bisect_left(range(_STEP // timedelta(minutes=1)), True, key=has_changed))


def _offsets_until(first: datetime, last: datetime) -> Iterator[tuple[datetime, str]]:
    """Each change of the clocks, with the offset that it ends."""
    day = first.astimezone(UTC).replace(second=0, microsecond=0)
    while day < last:
        if _offset(day) != _offset(day + _STEP):
            yield _next_change(day), _offset(day)
        day += _STEP


def local_days(earliest: datetime) -> Callable[[str], Func]:
    """Gives a column's day, for times from then until now. On SQLite, `TruncDate` would call Python for every row."""
    if not db.on_sqlite():
        return TruncDate
    now = timezone.now()
    changes = list(_offsets_until(earliest, now))

    def day_of(column: str) -> Func:
        past = [When(LessThan(F(column), end), then=Value(offset)) for end, offset in changes]
        return Func(column, Case(*past, default=Value(_offset(now))), function="date", output_field=DateField())

    return day_of
