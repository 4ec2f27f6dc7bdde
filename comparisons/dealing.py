"""Telling a match-up's pairs how many votes each is to get."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import F, Q

from adjudication.settling import settle
from comparisons.drawing import Kind, Kinds
from comparisons.findings import design_of, in_play
from comparisons.rule import Goal
from studies.models import MatchUp, State, Study, Tally


class _Drawn(NamedTuple):
    query: int
    pair: int
    voted: bool
    started: bool
    imported: bool
    """It came with votes, and so is no draw of ours."""
    kind: Kind


def _drawn(study: Study, match_up: MatchUp) -> list[_Drawn]:
    """In their random order. Later batches come last."""
    votes = study.votes.filter(tally__match_up=match_up, batch__published=True, excluded_because="")
    imported = set(votes.values_list("tally__pair", flat=True))
    tallies = in_play(study).filter(match_up=match_up).annotate(cast=F("votes_a") + F("votes_b") + F("votes_tie"))
    rows = tallies.order_by("order_draw").values_list("query_key", "pair", "cast", "turn", *Kind._fields)
    found = [
        _Drawn(query, pair, bool(cast), bool(turn), pair in imported, Kind(*kind))
        for query, pair, cast, turn, *kind in rows
    ]
    return sorted(found, key=lambda each: each.kind.batch > (match_up.last_batch or math.inf))


def line_of(study: Study, match_up: MatchUp) -> list[list[object]]:
    """For `MatchUp.line`. Queries that came with votes have no place in it."""
    drawn, design = _drawn(study, match_up), design_of(study, match_up)
    imported = {each.query for each in drawn if each.imported}
    kinds: dict[int, Kind] = {}
    for each in drawn:
        if each.query not in imported:
            kinds.setdefault(each.query, each.kind)
    most = max([design.queries, *(goal.queries for goal in design.asked_for)]) - len(imported)
    return [list(kind) for kind in kinds.values()][: max(0, most)] if len(set(kinds.values())) > 1 else []


def _shares(study: Study, match_up: MatchUp, goal: Goal) -> dict[int, int]:
    """Votes by pair. Started queries come first, then the rest in their random order; a query's pairs take turns."""
    line = [Kind(*each) for each in match_up.line[: goal.queries]]
    kinds = Kinds(study, line)
    places, by_query = Counter(map(kinds, line)), dict[int, list[int]]()
    for each in sorted(_drawn(study, match_up), key=lambda each: (not each.voted, not each.started)):
        has_room = places[kinds(each.kind)] > 0 if line else len(by_query) < goal.queries
        if each.query in by_query:
            by_query[each.query].append(each.pair)
        elif each.voted or has_room:
            by_query[each.query] = [each.pair]
            places[kinds(each.kind)] -= not each.imported
    return {
        pair: math.ceil((goal.depth - at) / len(pairs))
        for pairs in by_query.values()
        for at, pair in enumerate(pairs[: goal.depth])
    }


def deal(study: Study, match_up: MatchUp, goal: Goal | None) -> None:
    """With no goal, nothing more is handed out. Call inside `study.writing()`."""
    shares, moved = _shares(study, match_up, goal) if goal else {}, defaultdict(list)
    for pk, pair, asked in match_up.tallies.filter(Q() if goal else Q(asked__gt=0)).values_list("pk", "pair", "asked"):
        if shares.get(pair, 0) != asked:
            moved[shares.get(pair, 0)].append(pk)
    for asked, tally_ids in moved.items():
        Tally.objects.filter(pk__in=tally_ids).update(asked=asked)
    changed = Tally.objects.filter(pk__in=[pk for tally_ids in moved.values() for pk in tally_ids])
    tallies = list(changed if goal else changed.filter(state__in=[State.OPEN, State.SPLIT]))
    settle(study, tallies)
    if any(tally.wanted and not tally.ready for tally in tallies):
        Study.objects.filter(pk=study.pk).update(rubrics_due=True)
