"""Going through many rows a few at a time, so that no vote waits long and memory does not grow with the study."""

from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from operator import itemgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Expression, QuerySet

from pairmark import db
from pairmark.rows import CONVERTERS

IDS_AT_ONCE = 200_000
type Named = Any
"""A named tuple of the columns that were asked for."""


def in_chunks(chosen: QuerySet[Any], size: int = 500) -> Iterator[list[int]]:
    """Its ids in order. Sorting whole rows would have the database hold every report at once."""
    ids, after = chosen.order_by("pk").values_list("pk", flat=True), 0
    while found := list(ids.filter(pk__gt=after)[:IDS_AT_ONCE]):
        yield from map(list, batched(found, size))
        if len(found) < IDS_AT_ONCE:
            return
        after = found[-1]


def in_columns(chosen: QuerySet[Any], size: int, *fields: str, **renamed: str | Expression) -> Iterator[Named]:
    """A few rows at a time, in the order of the ids, as a sequence of values for `pk` and for each name.

    `iterator` would hold all rows at once on PostgreSQL, where a pooler rules out its cursors. The query is compiled
    once, and values are converted by column, because the ORM takes longer over both than the database takes in all.
    """
    named = namedtuple("named", ["pk", *fields, *renamed])  # type: ignore[misc]  # Its fields are not constant.
    wanted = chosen.model._base_manager.filter(pk__in=db.listed([])).values_list("pk", *fields, *renamed.values())
    compiler = wanted.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, (*constants, _no_ids) = compiler.as_sql()
    converters = [CONVERTERS.get(type(column.output_field)) for column, _sql, _alias in compiler.select]
    for rows in db.fetch_each(sql, ([*constants, *db.listed(chunk).params] for chunk in in_chunks(chosen, size))):
        if found := sorted(rows, key=itemgetter(0)):
            yield named._make(map(_converted, zip(*found, strict=True), converters, strict=True))


def _converted(values: Sequence[Any], convert: Callable[[Any], Any] | None) -> Sequence[Any]:
    return [None if value is None else convert(value) for value in values] if convert else values


def pages(chosen: QuerySet[Any], size: int, *fields: str, **renamed: str) -> Iterator[list[Named]]:
    """The same by row."""
    for columns in in_columns(chosen, size, *fields, **renamed):
        yield list(map(columns._make, zip(*columns, strict=True)))
