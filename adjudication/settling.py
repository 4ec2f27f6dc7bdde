"""Bringing tallies and their votes' status in line with the facts. Everything that changes a label ends here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import orjson
from django.db.models import QuerySet

from adjudication.deciding import Ballot, Case, Decree, Outcome, decide
from adjudication.models import Flag, Ruling, Vote
from pairmark import db, rows
from pairmark.chunks import in_chunks
from studies.events import Code, record, record_on_pairs
from studies.models import Pair, Study, Tally
from studies.models.tally import OUT_OF_PLAY
from studies.protocol import Protocol
from studies.tallies import next_turn

_VOTES = """
    SELECT v.tally_id, v.excluded_because, v.in_agreement, v.id, v.choice, v.purpose, v.original, v.confidence,
        v.too_fast, v.late, v.doubted, v.reliability, v.full_count, v.stepped_in, v.member_id, m.withdrew,
        {dimensions}
    FROM adjudication_vote v JOIN studies_member m ON m.id = v.member_id LEFT JOIN studies_batch b ON b.id = v.batch_id
    WHERE v.tally_id IN ({marks}) AND (b.id IS NULL OR b.published)
"""
_PROMOTED = "SELECT id, gold FROM studies_pair WHERE gold_origin = %s AND id IN ({})"
AT_ONCE = 200
Status = dict[int, tuple[str, bool]]


def _load_cases(tallies: Sequence[Tally], with_dimensions: bool = True) -> tuple[list[Case], Status]:
    """The facts of each tally, and the status that its votes are stored with."""
    ballots: defaultdict[int, list[Ballot]] = defaultdict(list)
    stored: Status = {}
    sql = _VOTES.format(marks=db.marks(tallies), dimensions="v.dimensions" if with_dimensions else "'{}'")
    for tally_id, because, in_agreement, *facts, dimensions in db.fetch(sql, [tally.pk for tally in tallies]):
        ballots[tally_id].append(Ballot._make([*facts, orjson.loads(dimensions)]))
        stored[facts[0]] = (because, bool(in_agreement))

    decrees: defaultdict[int, list[Decree]] = defaultdict(list)
    flagged: set[int] = set()
    if reviewed := [tally.pk for tally in tallies if tally.reviewed]:
        last_ruling = {}
        for ruling in Ruling.objects.standing().filter(tally__in=reviewed).order_by("pk"):
            decrees[ruling.tally_id].append(
                Decree(
                    ruling.action, ruling.choice, ruling.dimensions, ruling.after_vote, ruling.review, ruling.counted
                )
            )
            last_ruling[ruling.tally_id] = ruling.pk
        flags = Flag.objects.filter(tally__in=reviewed).values_list("tally", "after_ruling")
        flagged = {tally_id for tally_id, after in flags if after >= last_ruling.get(tally_id, 0)}

    promoted: dict[int, str] = {}
    if gold := [tally.pair_id for tally in tallies if tally.gold]:
        # Written out, so that a vote on a seed takes no longer than any other.
        promoted = dict(db.fetch(_PROMOTED.format(db.marks(gold)), [Pair.Gold.PROMOTED.value, *gold]))
    cases = [
        Case(
            ballots[tally.pk],
            decrees[tally.pk],
            leased=tally.leased,
            flagged=tally.pk in flagged,
            withdrawn=tally.withdrawn,
            gold=tally.gold,
            promoted=promoted.get(tally.pair_id, ""),
            pilot_votes=tally.pilot_votes,
            audit_draw=tally.audit_draw,
            full_count_draw=tally.full_count_draw,
            asked=tally.asked if tally.match_up_id else None,
        )
        for tally in tallies
    ]
    return cases, stored


def foresee(protocol: Protocol, tallies: QuerySet[Tally]) -> Iterator[tuple[Tally, Outcome]]:
    """What would become of them, apart from their dimensions. Nothing is stored."""
    for chunk in in_chunks(tallies):
        if loaded := rows.load_all(Tally, chunk):
            cases, _stored = _load_cases(loaded, with_dimensions=False)
            for tally, case in zip(loaded, cases, strict=True):
                yield tally, decide(protocol, case)


def settle(study: Study, tallies: Sequence[Tally], **first: int) -> None:
    """Call inside `study.writing()`, with tallies that were read inside it. `first` is set on them beforehand."""
    for match_up_id, code in settle_without_steering(study, tallies, **first).items():
        record(study, None, code, match_up_id=match_up_id)


def settle_without_steering(study: Study, tallies: Sequence[Tally], **first: int) -> dict[int, Code]:
    """Returns what each of their match-ups has still to be told."""
    if not tallies:
        return {}
    for tally in tallies:
        for name, value in first.items():
            setattr(tally, name, value)
    cases, stored = _load_cases(tallies)
    restated: defaultdict[tuple[str, bool], list[int]] = defaultdict(list)
    news: dict[int, Code] = {}
    relabelled: list[tuple[Code, str, int]] = []
    changed, turn = [], next_turn()
    for tally, case in zip(tallies, cases, strict=True):
        outcome = decide(study.protocol, case)
        if tally.match_up_id and study.protocol.compares:
            if _resizes(tally, outcome):
                news[tally.match_up_id] = Code.MATCH_UP_RESIZED
            elif outcome.counts != tally.counts or first or (tally.reviewed and not tally.gold):
                news.setdefault(tally.match_up_id, Code.MATCH_UP_VOTED_ON)
        if tally.main and outcome.label != tally.label:
            code = Code.LABEL_DECIDED if outcome.label else Code.LABEL_WITHDRAWN
            relabelled.append((code, outcome.label, tally.pair_id))
        if changes := first | _changes(tally, outcome, turn):
            changed.append((tally, changes))
        if stepping_in := [each.id for each in case.ballots if each.waits and not outcome.exclusions[each.id]]:
            Vote.objects.filter(pk__in=stepping_in).update(stepped_in=True)
        for vote_id, because in outcome.exclusions.items():
            if (status := (because, vote_id in outcome.in_agreement)) != stored[vote_id]:
                restated[status].append(vote_id)
    rows.update_each(changed)
    for (because, in_agreement), vote_ids in restated.items():
        Vote.objects.filter(pk__in=vote_ids).update(excluded_because=because, in_agreement=in_agreement)
    record_on_pairs(study, relabelled)
    return news


def _resizes(tally: Tally, outcome: Outcome) -> bool:
    """Whether the pair joins or leaves those that its match-up is about."""
    ruled_unseen = not tally.turn and bool(outcome.label) != bool(tally.label)
    return ruled_unseen or (outcome.state in OUT_OF_PLAY) != (tally.state in OUT_OF_PLAY)


def _changes(tally: Tally, outcome: Outcome, turn: int) -> dict[str, object]:
    fields = outcome.tally_fields()
    # Annotators' cursors may have passed a pair while it had no free slot, and imported votes start one.
    reopens = tally.wanted <= tally.leased < outcome.wanted if tally.turn else "" in outcome.exclusions.values()
    if reopens:
        fields["turn"] = turn
    return {name: value for name, value in fields.items() if getattr(tally, name) != value}


def settle_all(study: Study, tallies: QuerySet[Tally] | Iterable[int]) -> None:
    """In short transactions, so that voting goes on meanwhile.

    A match-up reads all of its votes when it is told of a change, so after many pairs it is told only once. That holds
    even where nothing changed, since an earlier attempt may have been killed before it came to this.
    """
    chosen = tallies if isinstance(tallies, QuerySet) else Tally.objects.filter(pk__in=list(tallies))
    chunks, match_ups = list(in_chunks(chosen, AT_ONCE)), set()
    for chunk in chunks:
        with study.writing():
            study.refresh_rules()
            loaded = rows.load_all(Tally, chunk)
            if len(chunks) > 1 and study.protocol.compares:
                settle_without_steering(study, loaded)
                match_ups |= {tally.match_up_id for tally in loaded if tally.match_up_id}
            else:
                settle(study, loaded)
    for match_up_id in sorted(match_ups):
        with study.writing():
            study.refresh_rules()
            record(study, None, Code.MATCH_UP_RESIZED, match_up_id=match_up_id)
