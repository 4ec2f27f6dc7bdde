"""Pairs that nobody in the team can advance, and deciding many of them at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db.models import Count, Min, Q, QuerySet, TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from adjudication.effects import Effect, rehearse
from adjudication.judgements import Judgement
from adjudication.models import Ruling
from adjudication.rulings import is_acceptable, rule_on_each, withdraw
from annotation.roster import without_a_voter, without_an_adjudicator
from annotation.workload import votes_spent
from pairmark.chunks import in_chunks
from rubrics.runs import unattended
from studies.models import Member, Review, State, Study, Tally

Action = Ruling.Action
AT_ONCE = 200
DECISIONS_SHOWN = 10


class Stuck(TextChoices):
    NOBODY = "nobody", gettext_lazy("No annotator is active, or none has its language and topic")
    EXHAUSTED = "exhausted", gettext_lazy("Everyone who could take it has voted on it, skipped it or may not see it")
    BUDGET = "budget", gettext_lazy("The vote budget is spent")
    NO_RUBRIC = "no_rubric", gettext_lazy("It waits for a rubric that nothing is writing")
    NO_ADJUDICATOR = (
        "no_adjudicator",
        gettext_lazy("It needs a ruling, and every adjudicator has voted on it or passed"),
    )
    BROKEN_GOLD = "broken_gold", gettext_lazy("It is a gold pair, and someone reported it as broken")


def stranded(study: Study, among: QuerySet[Tally] | None = None) -> dict[int, Stuck]:
    """By tally id. A batch on hold is not stranded: its owner stopped it."""
    tallies = Tally.objects.of(study) if among is None else Tally.objects.of(study) & among
    found = dict.fromkeys(unattended(study, tallies.filter(batch__held=False)), Stuck.NO_RUBRIC)

    wanting = tallies.filter(state=State.OPEN, ready=True, leased=0, batch__held=False, review="")
    if 0 < study.protocol.vote_budget <= votes_spent(study):
        found |= dict.fromkeys(wanting.values_list("pk", flat=True), Stuck.BUDGET)
    else:
        for pk, is_covered in without_a_voter(study, wanting).items():
            found[pk] = Stuck.EXHAUSTED if is_covered else Stuck.NOBODY

    queued = tallies.filter(review__in=Review.values)
    found |= dict.fromkeys(without_an_adjudicator(study, queued), Stuck.NO_ADJUDICATOR)
    found |= dict.fromkeys(queued.filter(gold=True).values_list("pk", flat=True), Stuck.BROKEN_GOLD)
    return dict(sorted(found.items()))


@dataclass(frozen=True)
class Bulk:
    """An action on many pairs, in short transactions so that voting goes on meanwhile."""

    study: Study
    chunks: Sequence[list[int]]
    act: Callable[[list[int]], int]
    """Acts on some tallies, and returns on how many of them it did."""

    def effect(self) -> Effect:
        return sum(self._rehearsals(), Effect())

    def _rehearsals(self) -> Iterator[Effect]:
        for chunk in self.chunks:
            yield rehearse(self.study, Tally.objects.filter(pk__in=chunk), partial(self.act, chunk))

    def carry_out(self) -> int:
        return sum(map(self.act, self.chunks))


def bulk_ruling(actor: Member, action: str, tally_ids: Sequence[int], public_id: str) -> Bulk:
    """Accept the votes of those that have a majority, or discard them all. `public_id` is what undoes it."""
    study, judgement = actor.study, Judgement(reason=_("Nobody in the team could advance it."))

    def act(chunk: list[int]) -> int:
        with study.writing():
            study.refresh_rules()
            tallies = Tally.objects.filter(pk__in=chunk, gold=False).exclude(state=State.DISCARDED)
            chosen = [tally for tally in tallies if action == Action.DISCARD or is_acceptable(tally)]
            return len(rule_on_each(actor, chosen, action, judgement, public_id))

    return Bulk(study, [list(tally_ids[at : at + AT_ONCE]) for at in range(0, len(tally_ids), AT_ONCE)], act)


def bulk_undo(actor: Member, public_id: str) -> Bulk:
    """Of one ruling, or of all that one bulk action made."""
    rulings = Ruling.objects.standing().filter(public_id=public_id, tally__study=actor.study)
    chunks = list(in_chunks(Tally.objects.filter(pk__in=rulings.values("tally")), AT_ONCE))
    return Bulk(actor.study, chunks, lambda chunk: withdraw(actor, rulings.filter(tally__in=chunk)))


@dataclass(frozen=True)
class Decided:
    public_id: str
    action: str
    by: str
    at: datetime
    pairs: int


def recent_decisions(study: Study) -> list[Decided]:
    """The acceptances and discards that can still be undone, newest first."""
    rulings = Ruling.objects.standing().filter(Q(action=Action.ACCEPT) | Q(action=Action.DISCARD), tally__study=study)
    grouped = rulings.values_list("public_id", "action", "member__name").annotate(first=Min("at"), pairs=Count("pk"))
    return [
        Decided(public_id, str(Action(action).label), by, at, pairs)
        for public_id, action, by, at, pairs in grouped.order_by("-first")[:DECISIONS_SHOWN]
    ]
