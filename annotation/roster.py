"""Whom a study can count on for a pair. It says in Python, for the whole team, what `queue` asks for one member."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Q, QuerySet

from annotation.models import Assignment, Cause, Lane
from pairmark import db
from rubrics.models import Rubric
from studies.membership import team
from studies.models import Member, Role, Standing, Study, Tally

_TAKES_IT_AGAIN = Q(skip_cause=Cause.BAD_RUBRIC, rubric__isnull=False) & ~Q(
    rubric__current=True, rubric__status=Rubric.Status.READY
)
_STILL_OPEN = Q(lane=Lane.WORK, state=Assignment.State.OPEN)
BARS_A_VOTE = ~Q(lane=Lane.PRACTICE) & ~_STILL_OPEN & ~_TAKES_IT_AGAIN
BARS_A_RULING = Q(lane=Lane.WORK) | Q(lane=Lane.RULING, state=Assignment.State.SKIPPED)


class Waiting(NamedTuple):
    """What it takes to say who could advance a tally."""

    pk: int
    pair: int
    language: str
    topic: str
    query_key: int
    arm: str
    pilot_votes: int
    wanted: int
    leased: int


def waiting(tallies: QuerySet[Tally]) -> list[Waiting]:
    return [Waiting._make(row) for row in tallies.order_by("pk").values_list(*Waiting._fields)]


def _barred(tallies: list[Waiting], condition: Q) -> dict[int, set[int]]:
    """The members who have had each pair."""
    members: defaultdict[int, set[int]] = defaultdict(set)
    theirs = Assignment.objects.filter(condition, pair__in=db.listed([tally.pair for tally in tallies]))
    for pair, member in theirs.values_list("pair", "member"):
        members[pair].add(member)
    return members


class Voters:
    """The annotators at work. Owners and adjudicators may vote, but are counted on only where they work alone."""

    def __init__(self, study: Study, tallies: list[Waiting]) -> None:
        joined = list(team(study).exclude(user=None))
        expected = [each for each in joined if each.role == Role.ANNOTATOR] or [each for each in joined if each.done]
        self.members = [
            each
            for each in expected
            if each.standing in (*Member.WORKING, Standing.CALIBRATING)
            and (each.quota is None or each.done < each.quota)
        ]
        self.barred = _barred(tallies, BARS_A_VOTE)
        in_arms = Assignment.objects.filter(member__study=study, lane=Lane.WORK).exclude(arm="")
        met = in_arms.filter(query_key__in=db.listed([tally.query_key for tally in tallies if tally.arm]))
        self.arms = {(member, key): arm for member, key, arm in met.values_list("member", "query_key", "arm")}

    def covering(self, tally: Waiting) -> Iterator[Member]:
        return (member for member in self.members if member.covers(tally.language, tally.topic))

    def able(self, tally: Waiting) -> Iterator[Member]:
        for member in self.covering(tally):
            in_other_arm = tally.arm and self.arms.get((member.pk, tally.query_key), tally.arm) != tally.arm
            outside_the_pilot = tally.pilot_votes and member.role != Role.ANNOTATOR
            if not (member.pk in self.barred.get(tally.pair, ()) or in_other_arm or outside_the_pilot):
                yield member


class Adjudicators:
    def __init__(self, study: Study, tallies: list[Waiting]) -> None:
        self.members = [member for member in team(study).exclude(user=None) if member.adjudicates]
        self.barred = _barred(tallies, BARS_A_RULING)

    def able(self, tally: Waiting) -> Iterator[Member]:
        barred = self.barred.get(tally.pair, ())
        return (each for each in self.members if each.covers(tally.language, tally.topic) and each.pk not in barred)
