"""A match-up's answer, as pages, the API and `pairmark compare` give it."""

from collections import Counter

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.stranded import stranded
from comparisons.findings import count_queries, find, in_play, match_ups_of, state_of
from comparisons.precision import next_offer
from comparisons.rule import Finding
from comparisons.sample import Range
from pairmark.errors import UserError
from pairmark.text import N_
from pairmark.wire.comparing import Answer, More, Share
from studies.models import MatchUp, State, Study
from studies.narrowing import refuse_unknown
from studies.outcomes import outcome_for

MOST_LISTED = 200


def match_up_between(study: Study, one: str, other: str) -> MatchUp:
    for name in (one, other):
        refuse_unknown(_("System"), name or "–", study.systems)
    if match_up := match_ups_of(study).between(one, other).first():
        return match_up
    raise UserError(_("This study has no pairs of “%(one)s” against “%(other)s”.") % {"one": one, "other": other})


def _shares(leads: Range, side: int) -> list[float]:
    return sorted((1 + side * lead) / 2 for lead in leads)


def _win_rate(finding: Finding, side: int) -> Share:
    if not finding.sample.queries:
        return Share(value=None, low=None, high=None, n=0, why=N_("No vote counts yet."))
    low, high = _shares(finding.range, side)
    return Share(value=(1 + side * finding.sample.mean) / 2, low=low, high=high, n=finding.sample.queries)


def _more(study: Study, match_up: MatchUp, finding: Finding, side: int) -> More | None:
    if offer := study.protocol.compares and next_offer(study, match_up, finding):
        low, high = _shares(offer.range, side)
        return More(step=len(match_up.asked_for) + 1, votes=offer.votes, low=low, high=high)
    return None


def answer_of(study: Study, match_up: MatchUp, system: str = "") -> Answer:
    """For `system`, or else for whichever is ahead."""
    finding = find(study, match_up)
    ahead = match_up.second if finding.sample.mean < 0 else match_up.first
    system, state = system or ahead, state_of(study, match_up, finding)
    side = 1 if system == match_up.first else -1
    started = in_play(study).filter(match_up=match_up, turn__isnull=False)
    outcomes = Counter(dict(started.values_list(outcome_for(system)).annotate(Count("pk"))))
    cast = study.votes.filter(tally__match_up=match_up, tally__turn__isnull=False, original=None)
    cast = cast.filter(purpose__in=[Purpose.LABEL, Purpose.IMPORTED]).exclude(batch__published=False)
    depth, steered = finding.goal.depth, study.protocol.compares
    kept = cast.filter(purpose=Purpose.LABEL, tally__full_count_draw__lt=study.protocol.full_count_share * steered)
    return Answer(
        id=match_up.public_id,
        systems=list(match_up.systems[::side]),
        state=state.value,  # type: ignore[typeddict-item]
        winner=ahead if finding.leader else None,
        win_rate=_win_rate(finding, side),
        unflattered_win_rate=(1 + side * (finding.sample.mean - finding.flattery)) / 2 if finding.flattery else None,
        votes=cast.count(),
        votes_for_agreement=sum(
            max(0, votes - depth) for _tally, votes in kept.values_list("tally").annotate(Count("pk"))
        ),
        votes_imported=cast.filter(purpose=Purpose.IMPORTED).count(),
        won=outcomes["won"],
        tied=outcomes["tied"],
        lost=outcomes["lost"],
        queries=count_queries(study, match_up),
        goal=finding.goal.queries * depth if steered and state == MatchUp.State.COLLECTING else None,
        stopped=steered and match_up.stopped,
        uses_a_judge=steered and bool(match_up.judged),
        more=_more(study, match_up, finding, side),
    )


def latest_answers(study: Study, system: str = "") -> list[Answer]:
    """Of all match-ups or of one system's, newest first."""
    theirs = match_ups_of(study).filter(Q(first=system) | Q(second=system) if system else Q())
    return [answer_of(study, match_up) for match_up in theirs.order_by("-pk")[:MOST_LISTED]]


def stranded_pairs(study: Study, match_up: MatchUp) -> int:
    """How many of the pairs that it waits for nobody in the team can take."""
    return len(stranded(study, match_up.tallies.filter(state=State.OPEN)))
