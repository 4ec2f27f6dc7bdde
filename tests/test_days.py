from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from pairmark.days import local_days
from studies.models import Event
from tests.support.studies import make_study

# Around changes of the clocks, two of them at midnight.
NIGHTS = [date(2025, 3, 30), date(2025, 4, 6), date(2025, 9, 7), date(2025, 10, 26), date(2025, 11, 2)]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "Asia/Kathmandu"])
def test_the_database_finds_the_same_day_as_python(db, zone):
    starts = [datetime(night.year, night.month, night.day, tzinfo=UTC) for night in NIGHTS]
    times = [
        start + timedelta(minutes=15 * step, seconds=-early)
        for start in starts
        for step in range(-30, 30)
        for early in (0, 1)
    ]
    study = make_study(0)
    Event.objects.bulk_create(Event(study=study, code="timed", at=at) for at in times)
    with timezone.override(zone):
        day_of = local_days(study.events.earliest("at").at)
        found = dict(study.events.filter(code="timed").values_list("at", day_of("at")))
    assert found == {at: at.astimezone(ZoneInfo(zone)).date() for at in times}
