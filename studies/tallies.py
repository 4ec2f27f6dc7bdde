"""Giving a pair its tallies: its rubric arms, its random draws and its place in the queue."""

import time
from typing import Any

from django.db.models import BigIntegerField, Case, F, QuerySet, Value, When
from django.db.models.expressions import Combinable

from pairmark import ids
from pairmark.chunks import in_chunks
from studies.models import Batch, State, Study, Tally
from studies.protocol import STORED_ARMS, Protocol

_TIER = 2**48
PILOT, URGENT, NORMAL, HELD = (tier * _TIER for tier in range(4))


def random_rank(*seed: object) -> int:
    """A place among the pairs of ordinary batches."""
    return NORMAL + ids.number("rank", *seed) % _TIER


def next_turn() -> int:
    return time.time_ns() // 1000


def requeued() -> Combinable:
    """A started pair's new turn, which puts it before every annotator again."""
    return Case(When(turn=None, then=None), default=Value(next_turn()), output_field=BigIntegerField())


def arms_of(study: Study, protocol: Protocol, query_key: int) -> list[str]:
    """The main arm first. Arms are drawn by query, because nobody may meet one query in two arms."""
    if not protocol.arms:
        return [""]
    arms: list[str] = sorted(protocol.arms, key=lambda arm: ids.number(study.seed, "arm", query_key, arm))
    return arms if ids.draw(study.seed, "all arms", query_key) < protocol.all_arms_share else arms[:1]


def tally_rows(study: Study, pair_key: str, query_key: int, gold: bool, **fields: Any) -> list[dict[str, Any]]:
    """Rows for `rows.insert`, lacking only `wanted`."""
    protocol = study.protocol
    draws = ids.digest(study.seed, pair_key)
    order, audit, full = int(draws[:12], 16), int(draws[12:22], 16) / 16**10, int(draws[22:], 16) / 16**10
    shared = fields | {"study_id": study.pk, "query_key": query_key, "gold": gold, "rank": NORMAL + order}
    shared |= {"order_draw": order, "audit_draw": audit, "full_count_draw": full}
    shared["state"] = State.GOLD if gold else State.OPEN
    return [
        shared | {"arm": arm, "main": at == 0, "ready": (arm or protocol.rubric) not in STORED_ARMS}
        for at, arm in enumerate(arms_of(study, protocol, query_key)[: 1 if gold else None])
    ]


def tier_of(batch: Batch) -> int:
    return HELD if batch.held else URGENT if batch.urgent else NORMAL


def steer_batch(batch: Batch, *, held: bool, urgent: bool) -> None:
    """Hold a batch back, or open its pairs before other batches'. Open assignments are not touched."""
    study, batch.held, batch.urgent = batch.study, held, urgent
    with study.writing():
        batch.save(update_fields=["held", "urgent"])
        study.members.update(cursor=0)
    steer_tallies(batch, batch.tallies.all())
    Study.objects.filter(pk=study.pk).update(rubrics_due=True)  # Rubrics are written in the order of work.


def steer_tallies(batch: Batch, tallies: QuerySet[Tally]) -> None:
    for chunk in in_chunks(tallies.filter(pilot_votes=0)):
        with batch.study.writing():
            Tally.objects.filter(pk__in=chunk).update(rank=F("order_draw") + tier_of(batch))
