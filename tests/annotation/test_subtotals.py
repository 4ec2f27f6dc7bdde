"""Work that was added up ahead of time, against sums over the votes themselves."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import IntegrityError
from django.utils import timezone

from adjudication.models import Vote
from annotation import subtotals
from annotation.efforts import TASKS
from annotation.jobs import SUBTOTALS
from annotation.models import Subtotal
from annotation.periods import ALWAYS, Span
from annotation.work_totals import work_done
from pairmark.saving import assign
from tests.support.studies import Person, make_study, run_jobs

START = datetime(2025, 10, 24, tzinfo=UTC)
"""Berlin's clocks go back two days later."""
ZONES = ["Europe/Berlin", "UTC", "Asia/Kathmandu", "America/Los_Angeles"]
pytestmark = pytest.mark.django_db


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setattr(subtotals, "AT_ONCE", 70)
    study = make_study()
    assign(study, created_at=START)
    assign(Person(study, "own", "owner").user, time_zone=ZONES[0])
    Person(study, "ann")
    return study


def cast(study, count, seed):
    """Simulated votes at any hour of four days, in no order, with corrections and votes that are not work."""
    chance, tally, members = random.Random(seed), study.tallies.get(), list(study.members.all())
    Vote.objects.bulk_create(
        Vote(
            study=study,
            tally=tally,
            member=chance.choice(members),
            purpose=chance.choice(["label", "label", "seed", "calibration", "practice", "imported"]),
            original=chance.choice([None, None, None, 1]),
            seconds=chance.randrange(5000),
            active_seconds=chance.choice([None, chance.randrange(900)]),
            too_fast=chance.random() < 0.2,
            cast_at=START + timedelta(minutes=15 * chance.randrange(4 * 96)),
        )
        for _ in range(count)
    )
    study.members.update(done=count)


def add_up():
    subtotals.request_subtotals()
    run_jobs()


def by_hand(study, span, zone):
    totals = Counter()
    for vote in study.votes.filter(purpose__in=["label", "seed", "calibration"], original=None):
        if (span.start or vote.cast_at) <= vote.cast_at and (span.end is None or vote.cast_at < span.end):
            key = vote.member_id, TASKS[vote.purpose], vote.cast_at.astimezone(ZoneInfo(zone)).date()
            active = min(vote.seconds, 3600) if vote.active_seconds is None else vote.active_seconds
            totals += {(*key, at): each for at, each in enumerate([1, vote.too_fast, active, vote.seconds])}
    return totals


def as_totalled(study, span, zone, by_day=True):
    totals = Counter()
    with timezone.override(zone):
        for *key, work in work_done(study, span, by_day=by_day):
            figures = [work.done, work.too_fast, work.active_seconds, work.seconds]
            totals += {(*key, at): each for at, each in enumerate(figures)}
    return totals


@pytest.mark.parametrize("zone", ZONES)
def test_totals_are_those_of_the_votes_in_any_zone_and_span(study, zone):
    for seed in range(2):
        cast(study, 300, seed)
        add_up()
    cast(study, 40, seed=2)
    assert 20 < Subtotal.objects.count() < sum(Subtotal.objects.values_list("done", flat=True))
    early, late = START + timedelta(hours=30), START + timedelta(hours=71, minutes=15)
    for span in (ALWAYS, Span(early), Span(None, late), Span(early, late), Span(early, early + timedelta(hours=2))):
        expected = by_hand(study, span, zone)
        assert as_totalled(study, span, zone) == expected
        assert as_totalled(study, span, zone, by_day=False).total() == expected.total()


def test_the_first_owner_reads_subtotals_in_place_of_votes(study):
    cast(study, 300, seed=0)
    expected = by_hand(study, ALWAYS, ZONES[0])
    add_up()
    study.votes.update(seconds=0)
    assert as_totalled(study, ALWAYS, ZONES[0]) == expected


def test_votes_that_a_job_adds_up_while_they_are_read_count_once(study, monkeypatch):
    cast(study, 300, seed=0)
    add_up()
    monkeypatch.setattr(subtotals, "_last_added", lambda study: 0)
    assert as_totalled(study, ALWAYS, "UTC") == by_hand(study, ALWAYS, "UTC")


def test_a_few_new_votes_wait_for_more(study):
    cast(study, 300, seed=0)
    add_up()
    cast(study, 100, seed=1)
    add_up()
    assert SUBTOTALS.jobs(study.scope).count() == 1


def test_a_job_that_another_overtook_counts_nothing_twice(study, monkeypatch):
    cast(study, 300, seed=0)
    add_up()
    with monkeypatch.context() as patched, pytest.raises(IntegrityError):
        patched.setattr(subtotals, "_last_added", lambda study: 0)
        subtotals.subtotals_job(SUBTOTALS.jobs(study.scope).get())
    assert as_totalled(study, ALWAYS, "UTC") == by_hand(study, ALWAYS, "UTC")
