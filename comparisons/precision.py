"""What a match-up may cost, and what more votes on one that has ended would buy."""

from dataclasses import replace
from typing import NamedTuple

from annotation.workload import TYPICAL_SECONDS, median_seconds
from comparisons.findings import design_of, first_plan
from comparisons.rule import Finding, Goal
from comparisons.sample import Range, wilson_range
from pairmark.wire.comparing import Cost
from studies.models import MatchUp, Study

WHEN_LOPSIDED = 17
"""The mean number of queries that MT-Bench's match-ups take where one system wins about 85% of the time."""
ALIKE_ON_A_QUERY = 0.6
"""How far two votes on one query are taken to agree, as a correlation."""
GROWTH, LONGEST_STEP = 4, 2000
WORTH_OFFERING = 0.9


class Offer(NamedTuple):
    goal: Goal
    votes: int
    range: Range
    """As it would be if the new votes went as those so far have."""


def _with_agreement(study: Study, queries: int) -> int:
    return round(queries * (1 + study.protocol.full_count_share * (study.protocol.votes_per_pair - 1)))


def hours_a_vote(study: Study) -> float:
    return (median_seconds(study) or TYPICAL_SECONDS) / 3600


def cost_of(study: Study, queries: int) -> Cost:
    if not study.protocol.compares:
        votes = queries * study.protocol.votes_per_pair
        return Cost(lopsided=votes, close=votes, most=votes)
    plan = first_plan(study, queries)
    lopsided, close = _with_agreement(study, min(WHEN_LOPSIDED, plan.queries)), _with_agreement(study, plan.queries)
    return Cost(lopsided=lopsided, close=close, most=max(close, plan.queries * plan.depth))


def next_offer(study: Study, match_up: MatchUp, finding: Finding) -> Offer | None:
    """The first of these that narrows the range: the planned queries, more queries, every vote on each query."""
    design, sample = design_of(study, match_up), finding.sample
    if not finding.ended or not sample.queries:
        return None
    more_queries = min(match_up.queries, GROWTH * sample.queries, sample.queries + LONGEST_STEP)
    for goal in (Goal(design.queries), Goal(more_queries), Goal(match_up.queries, study.protocol.votes_per_pair)):
        new = max(0, goal.queries - sample.queries)
        repeats = sum(goal.queries - sample.at_depth[depth] for depth in range(2, goal.depth + 1))
        z = replace(design, asked_for=(*design.asked_for, goal)).z_at(goal)
        spread = (sample.squares + 1) / (sample.queries + 1)
        spread *= ALIKE_ON_A_QUERY + (1 - ALIKE_ON_A_QUERY) / goal.depth
        likely = wilson_range(sample.mean, spread / goal.queries, z + 1 / goal.queries**0.5).within(finding.range)
        narrower = likely.high - likely.low < WORTH_OFFERING * (finding.range.high - finding.range.low)
        if narrower and (new or repeats):
            return Offer(goal, new + repeats if repeats else _with_agreement(study, new), likely)
    return None
