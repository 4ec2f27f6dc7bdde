"""Reading and writing whole rows by key, for the annotator's cycle and for bulk work such as imports and recounts.

The ORM spends about ten times longer compiling such a query than the database spends running it. These functions
build their SQL from a model's fields instead. Anything less plain, and anything off those two paths, uses the ORM.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

import orjson
from django.core.exceptions import ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models.base import ModelState

from pairmark.db import execute, fetch, listed, on_sqlite
from pairmark.fields import JSONField


@cache
def _fields(model: type[models.Model]) -> dict[str, models.Field]:
    return {field.attname: field for field in model._meta.concrete_fields}


CONVERTERS: dict[type, Callable[[Any], Any]] = {
    JSONField: orjson.loads,
    models.BooleanField: bool,
    models.DateTimeField: lambda value: value if value.tzinfo else value.replace(tzinfo=UTC),
}


class _Part(NamedTuple):
    """One model's share of a joined row."""

    model: type[models.Model]
    names: list[str]
    start: int
    parent: int
    link: str


@cache
def _reader(
    model: type[models.Model], along: str, equal: tuple[str, ...], condition: str, deferred: str = ""
) -> tuple[str, list[_Part], list[tuple[int, Callable[[object], object]]]]:
    parts: list[_Part] = []
    fields: list[models.Field] = []
    paths, columns = ["", *along.split()], []
    tables = f"{model._meta.db_table} t0"
    for at, path in enumerate(paths):
        before, _dot, link = path.rpartition(".")
        each, parent = model, paths.index(before)
        if path:
            key: Any = parts[parent].model._meta.get_field(link)
            each = key.related_model
            tables += f" LEFT JOIN {each._meta.db_table} t{at} ON t{at}.id = t{parent}.{key.column}"
        wanted = {name: field for name, field in _fields(each).items() if f"{path}.{name}" not in deferred.split()}
        parts.append(_Part(each, list(wanted), len(fields), parent, link))
        fields += wanted.values()
        columns += [f't{at}."{field.column}"' for field in wanted.values()]
    where = " AND ".join([*(f't0."{name}" = %s' for name in equal), *([condition] if condition else [])])
    steps = [(at, CONVERTERS[type(field)]) for at, field in enumerate(fields) if type(field) in CONVERTERS]
    return f"SELECT {', '.join(columns)} FROM {tables} WHERE {where}", parts, steps


def _converted(stored: Sequence[object], steps: list[tuple[int, Callable[[object], object]]]) -> list[object]:
    values = list(stored)
    for at, convert in steps:
        if values[at] is not None:
            values[at] = convert(values[at])
    return values


def _read(
    model: type[models.Model], along: str, condition: str, equal: dict[str, object], deferred: str = ""
) -> list[tuple[_Part, object]]:
    sql, parts, steps = _reader(model, along, tuple(equal), condition, deferred)
    found = fetch(sql, list(equal.values()))
    if not found:
        return []
    values = _converted(found[0], steps)
    return [(part, dict(zip(part.names, values[part.start :], strict=False))) for part in parts]


def find[Row: models.Model](model: type[Row], condition: str = "", along: str = "", **equal: object) -> Row | None:
    """The row with these unique values. `condition` is constant SQL, which lets a partial index be used.

    `along` names foreign keys to follow in the same query, such as "member member.study".
    """
    return _filled(_read(model, along, condition, equal), None)


def _blank[Row: models.Model](model: type[Row]) -> Row:
    """As unpickling makes one. The constructor takes longer than the query."""
    row = model.__new__(model)
    row._state = ModelState()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def _filled(read: list[tuple[_Part, Any]], first: models.Model | None) -> Any:
    """Instances that are already loaded are refreshed in place."""
    made: list[Any] = []
    for part, values in read:
        related = made[part.parent]._state.fields_cache if made else {"": first}
        row = related.get(part.link)
        if values["id"] is None:
            row = None
        elif row is None or row.pk != values["id"]:
            row = _blank(part.model)
        if row:
            vars(row).update(values)
        made.append(row)
        related[part.link] = row
    return made[0] if made else None


def load[Row: models.Model](model: type[Row], pk: int, along: str = "", deferred: str = "") -> Row:
    """`deferred` names related rows' fields, such as "a.text", that are read only if they are used."""
    row = _filled(_read(model, along, "", {"id": pk}, deferred), None)
    if row is None:
        raise ObjectDoesNotExist(f"{model.__name__} {pk}")
    return row


def load_all[Row: models.Model](model: type[Row], row_ids: Sequence[int]) -> list[Row]:
    """Those that still exist."""
    among, loaded = listed(row_ids), []
    sql, (part,), steps = _reader(model, "", (), f"t0.id IN ({among.sql})")
    for stored in fetch(sql, among.params):
        loaded.append(row := _blank(model))
        vars(row).update(zip(part.names, _converted(stored, steps), strict=True))
    return loaded


def reload(row: models.Model, along: str = "") -> None:
    """Unlike `refresh_from_db`, this keeps the related objects that were loaded, and refreshes those named."""
    if not _filled(_read(type(row), along, "", {"id": row.pk}), row):
        raise ObjectDoesNotExist(f"{type(row).__name__} {row.pk}")


@cache
def _adapter(field: models.Field) -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        return lambda value: None if value is None else orjson.dumps(value).decode()
    return connection.ops.adapt_datetimefield_value if isinstance(field, models.DateTimeField) else None


def _adapted(field: models.Field, value: Any) -> Any:
    adapt = _adapter(field)
    return adapt(value) if adapt else value.value if isinstance(value, Enum) else value


@cache
def _setter(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, list[models.Field]]:
    fields = [_fields(model)[name] for name in names]
    columns = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {columns}", fields


def update(row: models.Model, /, **changes: Any) -> None:
    """Set plain values on a row and on its instance."""
    update_each([(row, changes)])


def update_each(changed: Iterable[tuple[models.Model, dict[str, Any]]]) -> None:
    """Rows that change alike share a statement."""
    alike: defaultdict[tuple[str, tuple[object, ...]], list[int]] = defaultdict(list)
    for row, changes in changed:
        sql, fields = _setter(type(row), tuple(changes))
        alike[sql, tuple(map(_adapted, fields, changes.values(), strict=True))].append(row.pk)
        vars(row).update(changes)
    for (sql, values), row_ids in alike.items():
        if len(row_ids) == 1:
            execute(f"{sql} WHERE id = %s", [*values, *row_ids])
        else:
            among = listed(row_ids)
            execute(f"{sql} WHERE id IN ({among.sql})", [*values, *among.params])


@cache
def _inserter(model: type[models.Model]) -> tuple[str, list[models.Field]]:
    fields = [field for field in _fields(model).values() if not field.primary_key]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks}) RETURNING id", fields


def save_new(row: models.Model) -> None:
    sql, fields = _inserter(type(row))
    row.pk = fetch(sql, [_adapted(field, getattr(row, field.attname)) for field in fields])[0][0]
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> list[int]:
    """Insert rows given by attribute name, inside `db.writing`, and return their ids.

    A field that a row leaves out gets one default for the whole call, so unique ones must be given.
    """
    if not rows:
        return []
    new_ids = _reserve_ids(model._meta.db_table, len(rows))
    _copy(model, [new_ids if field.primary_key else _column(field, rows) for field in model._meta.concrete_fields])
    return new_ids


def insert_whole(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Rows that bring their own ids."""
    _copy(model, [_column(field, rows) for field in model._meta.concrete_fields])


def _copy(model: type[models.Model], columns: list[list[Any]]) -> None:
    table, fields = model._meta.db_table, model._meta.concrete_fields
    names = ", ".join(f'"{field.column}"' for field in fields)
    for field, column in zip(fields, columns, strict=True):
        if isinstance(field, models.JSONField) and not on_sqlite():
            column[:] = [text and f"\x01{text}" for text in column]
    values = zip(*columns, strict=True)
    with connection.cursor() as cursor:
        if on_sqlite():
            cursor.executemany(
                f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})", list(values)
            )
        else:
            command = f"COPY {table} ({names}) FROM STDIN (FORMAT BINARY)"
            with connection.wrap_database_errors, cursor.copy(command) as copy:
                copy.set_types(list(map(_sent_as, fields)))
                for row in values:
                    copy.write_row(row)


def _sent_as(field: models.Field) -> str:
    """Binary spares both ends from escaping the reports. Binary jsonb is its text after a version byte."""
    kind = str(field.db_type(connection)).partition("(")[0]
    return "text" if kind in ("varchar", "jsonb") else kind


def _reserve_ids(table: str, count: int) -> list[int]:
    if on_sqlite():
        last = fetch("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s", [table])[0][0]
        return list(range(last + 1, last + 1 + count))
    sql = "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)"
    return [row[0] for row in fetch(sql, [table, count])]


def _column(field: models.Field, rows: Sequence[dict[str, Any]]) -> list[Any]:
    name, default, adapt = field.attname, _adapted(field, field.get_default()), _adapter(field)
    if adapt is None:
        return [row.get(name, default) for row in rows]
    return [adapt(row[name]) if name in row else default for row in rows]
