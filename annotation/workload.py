"""Caps on how much one person does, and the counters behind them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Sum
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.models import Assignment, Lane
from pairmark.days import start_of
from studies.models import Member, Study
from studies.protocol import Protocol

BREAK = timedelta(minutes=30)
"""A gap this long between one vote and opening the next pair ends a stretch."""
SHORTEST_DAY = timedelta(hours=23)
"""As when the clocks go forward. Choosing a time zone where it is nearly midnight brings no second day's pairs."""
FREE_SKIPS = 5
CHARACTERS_A_SECOND = 150
TYPICAL_SECONDS = 750
"""What a vote is taken to cost until the study has timed ten of its own."""


@dataclass(frozen=True)
class Idle:
    """Why there is no pair to serve."""

    reason: str
    message: str
    resumes_at: datetime | None = None

    @property
    def is_final(self) -> bool:
        return self.reason != "waiting" and self.resumes_at is None


def fewest_seconds(protocol: Protocol, characters: int) -> float:
    return min(protocol.min_seconds, characters / CHARACTERS_A_SECOND)


def median_seconds(study: Study) -> float | None:
    """Of the latest votes, if enough were timed."""
    timed = study.votes.filter(purpose=Purpose.LABEL, active_seconds__gt=0, too_fast=False).order_by("-pk")
    times = sorted(each or 0 for each in timed.values_list("active_seconds", flat=True)[:500])
    return times[len(times) // 2] if len(times) >= 10 else None


def zone_of(member: Member) -> ZoneInfo:
    return ZoneInfo(member.user.time_zone if member.user else "UTC")


def done_today(member: Member, now: datetime) -> int:
    return member.done_today if member.day_ends_at and now < member.day_ends_at else 0


def counters_after_vote(member: Member, opened_at: datetime, now: datetime) -> dict[str, object]:
    counters: dict[str, object] = {
        "done": member.done + 1,
        "done_today": done_today(member, now) + 1,
        "last_vote_at": now,
    }
    if counters["done_today"] == 1:
        tomorrow = now.astimezone(zone_of(member)).date() + timedelta(days=1)
        midnight = start_of(tomorrow, zone_of(member))
        counters["day_ends_at"] = max(midnight, member.day_ends_at + SHORTEST_DAY) if member.day_ends_at else midnight
    if member.last_vote_at is None or now - member.last_vote_at >= 2 * BREAK:
        # A pair that was left open overnight is not a night's work.
        counters["stretch_began_at"] = max(opened_at, now - BREAK)
    elif opened_at - member.last_vote_at >= BREAK:
        counters["stretch_began_at"] = opened_at
    return counters


def votes_spent(study: Study) -> int:
    """Cast or being cast, calibration and seeds included: they all take an expert's time."""
    being_cast = Assignment.objects.filter(member__study=study, lane=Lane.WORK, state=Assignment.State.OPEN).count()
    return (study.members.aggregate(done=Sum("done"))["done"] or 0) + being_cast


def skips_too_much(member: Member) -> bool:
    """Or a recruit could read every pair, and get the code for finishing without a vote."""
    return bool(member.vendor_id) and member.skipped > max(FREE_SKIPS, member.quota or 0)


def limit_reached(member: Member, now: datetime) -> Idle | None:
    protocol = member.study.protocol
    if member.quota is not None and member.done >= member.quota:
        return Idle("limit", _("You have finished your share of this study. Thank you."))
    if skips_too_much(member):
        return Idle("limit", _("You have skipped more pairs than this study allows."))
    if protocol.vote_budget and votes_spent(member.study) >= protocol.vote_budget:
        return Idle("limit", _("The study has used its budget of votes. Its owner can raise it."))
    # A recruit's share is one sitting, which a vendor times.
    if member.day_ends_at and not member.vendor_id and 0 < protocol.pairs_per_day <= done_today(member, now):
        return _until(member, member.day_ends_at, _("You have done today's pairs. Work resumes at %(time)s."))
    if protocol.hours_at_a_stretch and member.last_vote_at and member.stretch_began_at:
        worked = member.last_vote_at - member.stretch_began_at
        if worked >= timedelta(hours=protocol.hours_at_a_stretch) and now < member.last_vote_at + BREAK:
            return _until(member, member.last_vote_at + BREAK, _("Time for a break. Work resumes at %(time)s."))
    return None


def _until(member: Member, when: datetime, message: str) -> Idle:
    local = when.astimezone(zone_of(member))
    return Idle("limit", message % {"time": f"{date_format(local, 'H:i, l')} ({local.tzinfo})"}, local)
