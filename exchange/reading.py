"""Rows from a file of any supported type, each with its place for error messages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from exchange.readers import Cells, Flaw, read_cells
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from pairmark.text import storable

DEEPEST = 40


@dataclass(frozen=True)
class Place:
    file: str
    line: int = 0
    """0 for the whole file."""
    unit: str = "line"
    record: object = field(default=None, compare=False)
    """As the file has it, for the list of rejected records."""

    def error(self, cause: str) -> BadRecord:
        units = {"line": _("line %(n)d"), "row": _("row %(n)d"), "record": _("record %(n)d")}
        where = f"{self.file}, {units[self.unit] % {'n': self.line}}" if self.line else self.file
        error = BadRecord(f"{where}: {cause}")
        error.place = self
        return error


class BadRecord(UserError):
    """The rest of the file can be imported without it."""

    place: Place


@dataclass
class Row:
    place: Place
    fields: dict[str, object]
    columns: dict[str, str]
    """Each field's name as the file spells it."""
    size: int
    share_read: float
    repaired: bool
    """It held NUL or lone surrogates, which became U+FFFD."""
    from_table: bool

    def with_nesting(self) -> Row:
        """With a table's empty cells as null, and its true and false as such."""
        words = {"": None, "True": True, "False": False}
        fields = {
            name: words.get(value, value) if isinstance(value, str) else value for name, value in self.fields.items()
        }
        return replace(self, fields=fields) if self.from_table else self


@lru_cache(maxsize=1024)
def field_name(column: str) -> str:
    return re.sub(r"[\s-]+", "_", column.strip("\ufeff").strip().lower())


def read_rows(source: InputFile, encoding: str | None, headings: frozenset[str]) -> Iterator[Row | BadRecord]:
    """`headings` are field names by which a table's header is told from a title above it."""
    try:
        for cells in read_cells(source.path, source.name, encoding, lambda cell: field_name(cell) in headings):
            place = Place(source.name, cells.number, cells.unit, cells.data)
            try:
                yield _row(place, cells)
            except BadRecord as error:
                yield error
    except Flaw as flaw:
        raise UserError(str(Place(source.name, flaw.line, flaw.unit).error(str(flaw)))) from None


def _row(place: Place, cells: Cells) -> Row:
    if cells.problem or not isinstance(cells.data, dict):
        raise place.error(cells.problem or _("each record must be one JSON object."))
    repairs: list[str] = []
    clean = _checked(cells.data, place, repairs, DEEPEST)
    columns = {field_name(column): column.strip() for column in clean}
    if len(columns) < len(clean):
        raise place.error(_("two of its fields have the same name, apart from letter case or spaces."))
    fields = dict(zip(columns, clean.values(), strict=True))
    return Row(place, fields, columns, cells.size, cells.share_read, bool(repairs), cells.from_table)


def _checked(value: Any, place: Place, repairs: list[str], levels: int) -> Any:
    """Plain JSON values only, that both databases can store."""
    if isinstance(value, str):
        if (stored := storable(value)) is not value:
            repairs.append(stored)
        return stored
    if not levels:
        raise place.error(_("it is nested more than %(n)d levels deep.") % {"n": DEEPEST})
    if isinstance(value, dict):
        return {
            _checked(key, place, repairs, 0): _checked(each, place, repairs, levels - 1) for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_checked(each, place, repairs, levels - 1) for each in value]
    if isinstance(value, float):
        return value if value - value == 0 else None
    return value if value is None or (isinstance(value, int) and abs(value) < 2**63) else str(value)
