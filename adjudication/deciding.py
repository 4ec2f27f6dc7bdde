"""From a pair's votes and rulings to its label and the votes that it still wants. No database, no clock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from adjudication import weighing
from adjudication.models import Exclusion, Purpose, Ruling, Vote
from studies.models import Review, State
from studies.protocol import Protocol

Action = Ruling.Action


class Ballot(NamedTuple):
    """What deciding needs to know of a vote."""

    id: int
    choice: str
    purpose: str = Purpose.LABEL
    original: int | None = None
    confidence: str = ""
    too_fast: bool = False
    late: bool = False
    doubted: bool = False
    reliability: float | None = None
    full_count: bool = False
    stepped_in: bool = False
    member: int = 0
    withdrawn: bool = False
    """With its annotator's consent."""
    dimensions: Mapping[str, str] = {}

    @property
    def waits(self) -> bool:
        return self.late and not self.stepped_in


class Decree(NamedTuple):
    """What deciding needs to know of a ruling."""

    action: str
    choice: str = ""
    dimensions: Mapping[str, str] = {}
    after_vote: int = 0
    review: str = ""
    counted: int = 0


class Case(NamedTuple):
    ballots: Sequence[Ballot] = ()
    decrees: Sequence[Decree] = ()
    leased: int = 0
    flagged: bool = False
    withdrawn: bool = False
    gold: bool = False
    promoted: str = ""
    """The gold answer, if the pair became gold by way of a label."""
    pilot_votes: int = 0
    audit_draw: float = 1
    full_count_draw: float = 1
    asked: int | None = None
    """How many votes its match-up wants, if it has one."""


@dataclass
class Outcome:
    state: str = State.OPEN
    wanted: int = 0
    label: str = ""
    decided_by: str = ""
    confidence: float | None = None
    review: str = ""
    votes_a: int = 0
    votes_b: int = 0
    votes_tie: int = 0
    dimensions: dict[str, str] = field(default_factory=dict)
    exclusions: dict[int, str] = field(default_factory=dict)
    in_agreement: set[int] = field(default_factory=set)

    @property
    def counts(self) -> dict[str, int]:
        return {"a": self.votes_a, "b": self.votes_b, "tie": self.votes_tie}

    def tally_fields(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in _ON_THE_TALLY}


_ON_THE_TALLY = [each.name for each in fields(Outcome) if each.name not in ("exclusions", "in_agreement")]


_TIES = {"both_good": "tie", "both_bad": "tie"}


def as_tallied(verdict: str) -> str:
    return _TIES.get(verdict, verdict)


def majority(choices: Sequence[str]) -> str:
    middle = sorted(choices)[len(choices) // 2] if choices else ""  # More than half, once sorted, cover the middle.
    return middle if choices.count(middle) * 2 > len(choices) else ""


def majorities(counted: Iterable[Ballot | Vote]) -> dict[str, str]:
    """By dimension, where there is one."""
    given: defaultdict[str, list[str]] = defaultdict(list)
    for ballot in counted:
        for key, verdict in ballot.dimensions.items():
            given[key].append(as_tallied(verdict))
    return {key: most for key, verdicts in given.items() if (most := majority(verdicts))}


class _Rules:
    """The protocol as it applies to one pair."""

    def __init__(self, protocol: Protocol, case: Case) -> None:
        self.protocol = protocol
        self.quota = case.pilot_votes or protocol.votes_per_pair
        self.pilot = bool(case.pilot_votes)
        # A pair that began under the full count keeps it, so that choosing to stop early wastes no vote.
        began_full = bool(case.ballots) and min(case.ballots, key=lambda ballot: ballot.id).full_count
        full = self.pilot or began_full or case.full_count_draw < protocol.full_count_share
        self.stopping = "full" if full or (protocol.compares and case.asked is None) else protocol.stopping
        self.asked = case.asked if protocol.compares and not self.pilot else None
        """Where a match-up steers the pair. More votes than it asks for still count, up to the quota."""
        if self.asked and full:
            self.asked = self.quota

    def wants(self, counted: Sequence[Ballot]) -> int:
        """How many more votes can be asked for at once, none of which could turn out to be needless."""
        room = self.quota - len(counted)
        if self.stopping == "confident":
            return int(room > 0 and self.weighed(counted)[1] < self.protocol.target_confidence)
        if room > 0 and self.stopping != "settled":
            return room
        top = max(map([ballot.choice for ballot in counted].count, ("a", "b", "tie")))
        if room > 0:
            short = self.quota // 2 + 1 - top
            return short if 0 < short <= room else 0
        unsure = top < len(counted) and any(ballot.confidence == "low" for ballot in counted)
        could_decide = (top + 1) * 2 > len(counted) + 1
        return int(self.protocol.extra_vote and not self.pilot and room == 0 and unsure and could_decide)

    def has_room(self, counted: Sequence[Ballot], reserved: int) -> bool:
        """A late vote waits behind those who hold the remaining slots."""
        return bool(wanted := self.wants(counted)) and max(wanted, self.quota - len(counted)) > reserved

    def weighed(self, counted: Sequence[Ballot]) -> tuple[str, float]:
        votes = [(ballot.choice, ballot.reliability) for ballot in counted]
        return weighing.likeliest(votes, self.protocol.ties)

    def label(self, counted: Sequence[Ballot]) -> tuple[str, float | None]:
        """What these votes amount to, if anything, and with what confidence where votes are weighed."""
        most = majority([ballot.choice for ballot in counted])
        if self.stopping != "confident" or not counted:
            return most, None
        label, confidence = self.weighed(counted)
        if confidence >= weighing.LEAST_FOR_A_LABEL:
            return label, confidence
        # Too little is known of its voters to weigh them. All of them agreeing is still a label.
        return most if all(ballot.choice == most for ballot in counted) else "", None


def decide(protocol: Protocol, case: Case) -> Outcome:
    rules, outcome = _Rules(protocol, case), Outcome()
    counted = _count(rules, case, outcome)
    choices = [ballot.choice for ballot in counted]
    outcome.votes_a, outcome.votes_b, outcome.votes_tie = map(choices.count, ("a", "b", "tie"))
    outcome.dimensions = majorities(counted)

    passed_over = (Action.DISMISS,) if case.gold else (Action.DISMISS, Action.GOLD)
    last = next((decree for decree in reversed(case.decrees) if decree.action not in passed_over), Decree(""))
    if case.gold:
        # A promoted pair keeps a label, which is its gold answer whatever becomes of its votes.
        outcome.state = State.DECIDED if case.promoted else State.GOLD
        outcome.label, outcome.decided_by = case.promoted, "ruling" if case.promoted else ""
        outcome.dimensions |= {key: as_tallied(verdict) for key, verdict in last.dimensions.items()}
    elif last.action == Action.LABEL:
        outcome.state, outcome.label, outcome.decided_by = State.DECIDED, last.choice, "ruling"
        outcome.dimensions |= {key: as_tallied(verdict) for key, verdict in last.dimensions.items()}
    elif last.action == Action.DISCARD or case.withdrawn:
        outcome.state = State.DISCARDED
    else:
        # An acceptance lapses once fewer votes count than were accepted, or they no longer give a label.
        accepted = last.action == Action.ACCEPT and len(counted) >= last.counted and bool(rules.label(counted)[0])
        _by_votes(rules, case, counted, outcome, accepted)
    if case.flagged and outcome.state != State.DISCARDED:
        outcome.review = Review.FLAG
    return outcome


def _standing(ballots: Sequence[Ballot]) -> dict[int, Ballot]:
    """By their place in the line: each vote as last corrected, and one vote a person.

    That is the one that they cast here, or else their latest imported one.
    """
    in_order = sorted(ballots, key=lambda ballot: ballot.id)
    latest = {ballot.member: ballot.id for ballot in in_order if ballot.purpose == Purpose.IMPORTED}
    latest |= {ballot.member: ballot.id for ballot in in_order if ballot.purpose == Purpose.LABEL}
    return {
        ballot.original or ballot.id: ballot
        for ballot in in_order
        if ballot.purpose != Purpose.IMPORTED or ballot.id == latest[ballot.member]
    }


def _count(rules: _Rules, case: Case, outcome: Outcome) -> list[Ballot]:
    """Imported votes, then the earliest eligible ones for as long as the protocol wants more."""
    rejected_to = max((decree.after_vote for decree in case.decrees if decree.action == Action.REDO), default=0)
    standing = _standing(case.ballots)
    outcome.exclusions = {
        ballot.id: Exclusion.WITHDRAWN if ballot.withdrawn else Exclusion.CORRECTED for ballot in case.ballots
    }
    after_split = any(each.action == Action.REDO and each.review == Review.SPLIT for each in case.decrees)
    counted: list[Ballot] = []
    queue = sorted(standing.items(), key=lambda item: (item[1].purpose != Purpose.IMPORTED, item[1].late, item[0]))
    for place, ballot in queue:
        imported = ballot.purpose == Purpose.IMPORTED
        if ballot.withdrawn:
            because: str = Exclusion.WITHDRAWN
        elif not imported and ballot.purpose != Purpose.LABEL:
            because = ballot.purpose
        elif place <= rejected_to:
            because = Exclusion.REJECTED
        elif ballot.doubted:
            because = Exclusion.PAUSED
        elif ballot.too_fast:
            because = Exclusion.TOO_FAST
        elif not imported and not rules.has_room(counted, case.leased if ballot.waits else 0):
            because = Exclusion.SURPLUS
        else:
            because = ""
            # A vote that was asked for because of a disagreement, or not asked for because of none, biases agreement.
            if imported or (rules.stopping == "full" and len(counted) < rules.quota and not after_split):
                outcome.in_agreement.add(ballot.id)
            counted.append(ballot)
        outcome.exclusions[ballot.id] = because
    return counted


def _by_votes(rules: _Rules, case: Case, counted: list[Ballot], outcome: Outcome, accepted: bool) -> None:
    protocol = rules.protocol
    # Only the first too-fast vote is replaced. Later ones use up their slot, and the pair is audited.
    forfeited = max(0, list(outcome.exclusions.values()).count(Exclusion.TOO_FAST) - 1)
    wanted = 0 if accepted else rules.wants(counted)
    if forfeited:
        wanted = min(wanted, max(0, rules.quota - len(counted) - forfeited))
    if rules.asked is not None:
        wanted = min(wanted, max(0, rules.asked - len(counted)))
    if wanted:
        outcome.wanted = wanted
        return
    choices = [ballot.choice for ballot in counted]
    label, outcome.confidence = rules.label(counted)
    decided_by = "majority" if outcome.confidence is None else "confidence"
    cut_short = forfeited and not accepted and (rules.asked is None or len(counted) < rules.asked)
    if cut_short and rules.wants(counted) and choices.count(label) * 2 <= rules.quota:
        label = ""
    if rules.pilot:
        outcome.state, outcome.review = State.SPLIT, Review.PILOT
    elif label:
        outcome.state, outcome.label, outcome.decided_by = State.DECIDED, label, decided_by
        backers = [ballot for ballot in counted if ballot.choice == label]
        if forfeited and not accepted:
            outcome.review = Review.TOO_FAST
        elif protocol.audit_low_confidence and sum(each.confidence == "low" for each in backers) * 2 > len(backers):
            outcome.review = Review.LOW_CONFIDENCE
        elif case.audit_draw < protocol.audit_rate:
            outcome.review = Review.AUDIT
    elif rules.asked is not None and not cut_short:
        outcome.state = State.SPARE  # Its match-up counts the votes as they are, so a ruling would be wasted.
    elif forfeited or protocol.no_majority == "adjudicator":
        outcome.state, outcome.review = State.SPLIT, Review.TOO_FAST if forfeited else Review.SPLIT
    else:
        outcome.state = State.DISCARDED
    if not outcome.label:
        outcome.confidence = None
