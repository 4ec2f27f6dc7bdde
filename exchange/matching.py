"""Choosing match-ups among the reports that a study already has."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from comparisons.findings import count_queries, match_ups_of
from comparisons.precision import cost_of
from comparisons.steering import set_stopped
from exchange.publishing import hidden_batch, mark_ready, publish
from exchange.storing.draft import DraftBatch
from exchange.storing.pairing import in_drawn_order, pairable, pools_on
from exchange.storing.pairs import store_pairs
from exchange.storing.queries import StoredQuery, Topics
from exchange.storing.votes import VoteStore
from pairmark.chunks import in_chunks
from pairmark.errors import UserError
from pairmark.wire.comparing import ComingMatchUp, Opponent
from studies.models import Batch, MatchUp, Member, Query, Study
from studies.narrowing import refuse_unknown


def opponents_of(study: Study, system: str) -> list[Opponent]:
    refuse_unknown(_("System"), system or "–", study.systems)
    reports = pairable(study.systems).filter(batch__study=study, batch__published=True).order_by()
    shared = reports.filter(query__in=reports.filter(system=system).values("query"))
    queries = Counter(name for name, _query in shared.values_list("system", "query").distinct())
    known = {frozenset(each.systems): each for each in match_ups_of(study)}

    def opponent(name: str) -> Opponent:
        match_up = known.get(frozenset((system, name)))
        return Opponent(
            system=name,
            queries=queries[name],
            cost=cost_of(study, queries[name]),
            match_up=match_up.public_id if match_up else None,
            stopped=bool(match_up and match_up.stopped),
        )

    return [opponent(name) for name in study.systems if name != system]


def match_ups_in(batch: Batch) -> list[ComingMatchUp]:
    study = batch.study
    theirs = match_ups_of(study).filter(pk__in=batch.tallies.values("match_up"))
    sizes = {each: count_queries(study, each) for each in theirs}
    return [
        ComingMatchUp(systems=list(each.systems), queries=queries, cost=cost_of(study, queries))
        for each, queries in sizes.items()
    ]


def chosen_opponents(study: Study, system: str, others: Sequence[str]) -> list[Opponent]:
    possible = {each["system"]: each for each in opponents_of(study, system)}
    if not others or system in others:
        raise UserError(_("Choose at least one other system to compare it with."))
    for other in others:
        refuse_unknown(_("System"), other or "–", study.systems)
        if not (possible[other]["queries"] or possible[other]["match_up"]):
            raise UserError(_("“%(one)s” and “%(other)s” have no query in common.") % {"one": system, "other": other})
    return [possible[other] for other in dict.fromkeys(others)]


def add_match_ups(study: Study, actor: Member | None, system: str, against: Sequence[str]) -> list[MatchUp]:
    """Make the pairs that are missing, as a batch that can be undone, and resume a match-up that was stopped."""
    others = [each["system"] for each in chosen_opponents(study, system, against)]
    name = _("%(one)s against %(others)s") % {"one": system, "others": ", ".join(others)}
    with hidden_batch(study, name) as batch:
        _pair(draft := DraftBatch(study, batch), system, others)
        if draft.summary.pairs:
            mark_ready(batch)
            publish(draft, actor)
    chosen = [match_up for other in others for match_up in match_ups_of(study).between(system, other)]
    for match_up in chosen:
        if match_up.stopped and study.protocol.compares:
            set_stopped(study, actor, match_up, False)
    return chosen


def _pair(draft: DraftBatch, system: str, others: list[str]) -> None:
    study, names, topics = draft.study, [system, *others], Topics(draft.study)
    reports = pairable(names).filter(system__in=names, batch__study=study, batch__published=True)
    for chunk in in_chunks(study.queries.filter(pk__in=reports.filter(system=system).values("query")), 50):
        queries = [StoredQuery.of(query) for query in Query.objects.filter(pk__in=chunk).defer("context")]
        for query in queries:
            query.topic = topics(query.topic)
        pairs = [
            in_drawn_order(own, other)
            for pool in pools_on(queries, reports)
            for own in pool
            for other in pool
            if own.system == system != other.system
        ]
        with draft.writing():
            store_pairs(draft, pairs, VoteStore(draft))
