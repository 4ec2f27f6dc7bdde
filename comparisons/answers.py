"""A match-up's answer, as pages, the API and `pairmark compare` give it."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from adjudication.models import Purpose
from annotation.stranded import stranded
from comparisons.counting import Counts, count_match_ups
from comparisons.findings import find, match_ups_of, state_of
from comparisons.precision import next_offer
from comparisons.rule import Finding
from comparisons.sample import Range
from pairmark.errors import UserError
from pairmark.text import N_
from pairmark.wire.comparing import Answer, More, Share
from studies.models import MatchUp, State, Study
from studies.narrowing import refuse_unknown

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
    return _answer(study, match_up, count_match_ups(study, [match_up.pk])[match_up.pk], system)


def answers_of(study: Study, match_ups: Sequence[MatchUp]) -> list[Answer]:
    counts = count_match_ups(study, [match_up.pk for match_up in match_ups])
    return [_answer(study, match_up, counts[match_up.pk]) for match_up in match_ups]


def _answer(study: Study, match_up: MatchUp, counts: Counts, system: str = "") -> Answer:
    finding = find(study, match_up)
    ahead = match_up.second if finding.sample.mean < 0 else match_up.first
    system, state = system or ahead, state_of(study, match_up, finding)
    side = 1 if system == match_up.first else -1
    won, lost = (counts.outcomes["won"], counts.outcomes["lost"])[::side]
    depth, steered = finding.goal.depth, study.protocol.compares
    return Answer(
        id=match_up.public_id,
        systems=list(match_up.systems[::side]),
        state=state.value,  # type: ignore[typeddict-item]
        winner=ahead if finding.leader else None,
        win_rate=_win_rate(finding, side),
        unflattered_win_rate=(1 + side * (finding.sample.mean - finding.flattery)) / 2 if finding.flattery else None,
        votes=counts.votes.total(),
        votes_for_agreement=sum(max(0, votes - depth) for votes in counts.on_full_count_pairs),
        votes_imported=counts.votes[Purpose.IMPORTED],
        won=won,
        tied=counts.outcomes["tied"],
        lost=lost,
        queries=counts.queries,
        goal=finding.goal.queries * depth if steered and state == MatchUp.State.COLLECTING else None,
        stopped=steered and match_up.stopped,
        uses_a_judge=steered and bool(match_up.judged),
        more=_more(study, match_up, finding, side),
    )


def latest_answers(study: Study, system: str = "") -> list[Answer]:
    """Of all match-ups or of one system's, newest first."""
    return answers_of(study, list(match_ups_of(study).of_system(system).order_by("-pk")[:MOST_LISTED]))


def stranded_pairs(study: Study, match_up: MatchUp) -> int:
    """How many of the pairs that it waits for nobody in the team can take."""
    return len(stranded(study, match_up.tallies.filter(state=State.OPEN)))
