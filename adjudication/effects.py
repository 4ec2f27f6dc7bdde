"""What an action would do to the labels, counted before it is done."""

from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_

from pairmark.errors import Unconfirmed
from studies.models import State, Study, Tally

_NAMES = {
    "labels_kept": N_("Labels kept"),
    "labels_changed": N_("Labels changed"),
    "labels_lost": N_("Labels withdrawn"),
    "labels_gained": N_("New labels"),
    "pairs_discarded": N_("Pairs discarded"),
    "votes_dropped": N_("Votes that stop counting"),
    "votes_restored": N_("Votes that count again"),
    "standings_changed": N_("People whose standing changes"),
}


class Result(NamedTuple):
    state: str
    label: str
    counted: int
    wanted: int


@dataclass
class Effect:
    labels_kept: int = 0
    labels_changed: int = 0
    labels_lost: int = 0
    labels_gained: int = 0
    pairs_discarded: int = 0
    votes_dropped: int = 0
    votes_restored: int = 0
    votes_wanted: int = 0
    """The change in the number of votes that the pairs still want."""
    standings_changed: int = 0

    def __add__(self, other: Effect) -> Effect:
        return Effect(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def count(self, before: Result, after: Result) -> None:
        """Add what happens to one pair."""
        self.labels_kept += bool(before.label) and after.label == before.label
        self.labels_changed += bool(before.label and after.label) and after.label != before.label
        self.labels_lost += bool(before.label) and not after.label
        self.labels_gained += bool(after.label) and not before.label
        self.pairs_discarded += after.state == State.DISCARDED != before.state
        self.votes_dropped += max(0, before.counted - after.counted)
        self.votes_restored += max(0, after.counted - before.counted)
        self.votes_wanted += after.wanted - before.wanted

    @property
    def alters_labels(self) -> bool:
        return bool(self.labels_changed or self.labels_lost or self.votes_dropped or self.pairs_discarded)

    @property
    def matters(self) -> bool:
        return self != Effect(labels_kept=self.labels_kept)

    def facts(self) -> list[tuple[str, int]]:
        """The numbers that are not 0, by name, or else the one that says that no harm is done."""
        facts = [(_(name), getattr(self, key)) for key, name in _NAMES.items()]
        facts.append(
            (_("More votes needed") if self.votes_wanted > 0 else _("Votes no longer needed"), abs(self.votes_wanted))
        )
        return [fact for fact in facts if fact[1]] or [(_("Labels changed"), 0)]

    def label_facts(self) -> list[tuple[str, int]]:
        return [(_(_NAMES[key]), getattr(self, key)) for key in ("labels_changed", "labels_lost", "labels_gained")]

    def require_consent(self, confirmed: bool) -> None:
        """For the API, where the caller confirms by repeating the call."""
        if self.alters_labels and not confirmed:
            problem = _("Nothing was changed, because this would alter labels or votes. Repeat it with “confirm”.")
            raise Unconfirmed(problem, asdict(self))


def _results(tallies: QuerySet[Tally]) -> dict[int, Result]:
    counted = F("votes_a") + F("votes_b") + F("votes_tie")
    return {pk: Result(*result) for pk, *result in tallies.values_list("pk", "state", "label", counted, "wanted")}


def rehearse(study: Study, tallies: QuerySet[Tally], action: Callable[[], object]) -> Effect:
    """Do the action, count what it did to these tallies and to the team, and take it back.

    It holds the study's lock as long as the action itself would. Objects that the action changed need reloading.
    """
    standings, effect = study.members.values_list("pk", "standing"), Effect()
    with study.rehearsing():
        before, stood = _results(tallies), set(standings.all())
        action()
        for pk, after in _results(tallies).items():
            effect.count(before[pk], after)
        effect.standings_changed = len(stood - set(standings.all()))
    return effect
