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


def _barred(people: list[Member], tallies: list[Waiting], condition: Q) -> dict[int, set[int]]:
    """Which of these people have had each pair."""
    members: defaultdict[int, set[int]] = defaultdict(set)
    theirs = Assignment.objects.filter(condition, pair__in=db.listed([tally.pair for tally in tallies]))
    for pair, member in theirs.filter(member__in=people).values_list("pair", "member"):
        members[pair].add(member)
    return members


def _in_doubt(people: list[Member], tallies: QuerySet[Tally]) -> list[Waiting]:
    """Those that may be beyond these people. Anyone without limits can take any pair on a query that is new to them."""
    unlimited = [each for each in people if not (each.languages or each.topics)]
    if anyone := min(unlimited, key=lambda each: each.done, default=None):
        tallies = tallies.filter(Q(query_key__in=anyone.assignments.values("query_key")) | Q(pilot_votes__gt=0))
    return waiting(tallies)


def expected_voters(study: Study) -> list[Member]:
    """The annotators at work. Owners and adjudicators may vote, but are counted on only where they work alone."""
    joined = list(team(study).exclude(user=None))
    expected = [each for each in joined if each.role == Role.ANNOTATOR] or [each for each in joined if each.done]
    return [
        each
        for each in expected
        if each.standing in (*Member.WORKING, Standing.CALIBRATING) and (each.quota is None or each.done < each.quota)
    ]


class Voters:
    def __init__(self, members: list[Member], tallies: list[Waiting]) -> None:
        self.members, self.barred = members, _barred(members, tallies, BARS_A_VOTE)
        in_arms = Assignment.objects.filter(member__in=members, lane=Lane.WORK).exclude(arm="")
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


def without_a_voter(study: Study, tallies: QuerySet[Tally]) -> dict[int, bool]:
    """By tally id: whether anyone at least has its language and topic."""
    if not (members := expected_voters(study)):
        return dict.fromkeys(tallies.values_list("pk", flat=True), False)
    voters = Voters(members, doubtful := _in_doubt(members, tallies))
    return {tally.pk: any(voters.covering(tally)) for tally in doubtful if not any(voters.able(tally))}


def without_an_adjudicator(study: Study, tallies: QuerySet[Tally]) -> list[int]:
    members = [member for member in team(study).exclude(user=None) if member.adjudicates]
    barred = _barred(members, doubtful := _in_doubt(members, tallies), BARS_A_RULING)

    def can_rule(member: Member, tally: Waiting) -> bool:
        return member.covers(tally.language, tally.topic) and member.pk not in barred.get(tally.pair, ())

    return [tally.pk for tally in doubtful if not any(can_rule(member, tally) for member in members)]
