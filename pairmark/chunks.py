"""Going through many rows a few at a time, so that no vote waits long and memory does not grow with the study."""

from collections.abc import Iterator
from itertools import batched
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from pairmark import db

IDS_AT_ONCE = 200_000
Stored = dict[str, Any]
"""Some columns of a row, as the database gives them."""


def in_chunks(chosen: QuerySet[Any], size: int = 500) -> Iterator[list[int]]:
    """Its ids in order. Sorting whole rows would have the database hold every report at once."""
    ids, after = chosen.order_by("pk").values_list("pk", flat=True), 0
    while found := list(ids.filter(pk__gt=after)[:IDS_AT_ONCE]):
        yield from map(list, batched(found, size))
        if len(found) < IDS_AT_ONCE:
            return
        after = found[-1]


def values_of(chosen: QuerySet[Any], *columns: Any, size: int = 5000) -> Iterator[list[tuple[Any, ...]]]:
    """In chunks, in no order within one.

    `iterator` would hold all rows at once on PostgreSQL, where a pooler rules out its cursors.
    """
    for chunk in in_chunks(chosen, size):
        yield list(chosen.model._base_manager.filter(pk__in=db.listed(chunk)).values_list(*columns))


def pages(chosen: QuerySet[Any], size: int, *fields: str, **renamed: str) -> Iterator[list[Stored]]:
    """The same by name, and in the order of the ids."""
    names = ["pk", *fields, *renamed]
    for chunk in values_of(chosen, "pk", *fields, *renamed.values(), size=size):
        yield [dict(zip(names, row, strict=True)) for row in sorted(chunk, key=itemgetter(0))]
