"""CSV and TSV, Excel and Parquet."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from django.utils.translation import gettext as _

from exchange.readers.raw_rows import LONGEST_RECORD, Cells, Flaw, check_unpacked, lines, too_long, too_many_values

HEADER_WITHIN = 30
"""How many lines or rows a title above the header may take."""
WIDEST = 2000
EXCEL_ROWS = 2**20
ESCAPED = "pairmark_escaped"
"""A column in our own CSV files. It says that a leading apostrophe was added to keep a cell from being a formula."""
_CONTINUED = re.compile(r"(.+) \(continued \d+\)")
IsHeading = Callable[[str], bool]
csv.field_size_limit(LONGEST_RECORD)


def _fit(cells: Sequence[Any], is_heading: IsHeading) -> tuple[int, int]:
    """How much a row looks like the header: by the names that we know, then by its width."""
    filled = [cell for cell in cells if str(cell).strip()]
    return sum(isinstance(cell, str) and len(cell) < 200 and is_heading(cell) for cell in filled), len(filled)


def delimited(opening: str, rest: IO[str], is_heading: IsHeading) -> Iterator[Cells]:
    source = lines(opening, rest)
    first = list(islice(source, HEADER_WITHIN))
    fits = {
        (at, separator): _fit(next(csv.reader([line[:100_000]], delimiter=separator), []), is_heading)
        for at, line in enumerate(first)
        for separator in ",;\t|"
    }
    if not fits:
        return
    # The most names that we know, then several cells rather than one, then the earliest line, then the most cells.
    start, separator = max(fits, key=lambda each: (fits[each][0], fits[each][1] > 1, -each[0], fits[each][1]))
    # Typed by hand as "a, b, c". Elsewhere a cell's leading space is part of its text.
    spaced = first[start].count(f"{separator} ") == first[start].count(separator) > 0
    begins, taken = start + 1, 0

    def metered() -> Iterator[str]:
        """With quoted line breaks, a record can go on for any number of lines."""
        nonlocal taken
        for line in chain(first[start:], source):
            if (taken := taken + len(line) + 20) > LONGEST_RECORD:
                raise too_long(begins, "row")
            yield line

    reader = csv.reader(metered(), delimiter=separator, strict=True, skipinitialspace=spaced)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        nonlocal begins, taken
        try:
            for cells in reader:
                yield begins, cells
                begins, taken = begins + 1, 0
        except csv.Error:
            raise Flaw(_("its quotation marks do not pair up."), begins, "row") from None

    yield from _under_header(numbered(), "row", ragged=False)


def plain_text(opening: str, rest: IO[str], is_heading: IsHeading) -> Iterator[Cells]:
    """One query on each line, unless it is a table, which spreadsheets also save as .txt."""
    first = [line for line in opening.splitlines()[:HEADER_WITHIN] if line.strip()]
    known = [_fit([cell.strip('" ') for cell in re.split("[,;\t|]", line)], is_heading)[0] for line in first]
    if max(known, default=0) > 1 or (first and all("\t" in line.strip() for line in first[:2])):
        yield from delimited(opening, rest, is_heading)
        return
    if sum(bool(re.match(r"#{1,6} |\|", line)) for line in first) > 1:
        raise Flaw(
            _(
                "it looks like a report, but a text file is read as one query on each line. Put reports in a folder "
                "that is named after their system, and import the folder."
            )
        )
    for number, line in enumerate(lines(opening, rest), 1):
        if (text := line.strip()) and not (number <= HEADER_WITHIN and len(text) < 20 and is_heading(text)):
            yield Cells(number, "line", {"query": text}, len(line))


def _under_header(rows: Iterator[tuple[int, Sequence[object]]], unit: str, ragged: bool) -> Iterator[Cells]:
    line, first = next(rows, (0, []))
    if len(first) > WIDEST:
        raise Flaw(_("a table can have up to %(n)d columns.") % {"n": WIDEST}, line, unit)
    header = [str(name).strip() for name in first]
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise Flaw(_("two columns have the same name."), line, unit)
    for number, cells in rows:
        if not any(str(cell).strip() for cell in cells) or [str(cell).strip() for cell in cells] == header:
            continue
        data: dict[str, object] = {}
        for name, cell in zip(header, chain(cells, [""] * len(header)), strict=False):
            if (continued := _CONTINUED.fullmatch(name)) and continued[1] in data:
                data[continued[1]] = f"{data[continued[1]]}{cell}"
            elif name:
                data[name] = cell
        if data.pop(ESCAPED, None):
            data = {name: cell.removeprefix("'") if isinstance(cell, str) else cell for name, cell in data.items()}
        problem = ""
        if any(str(cell).strip() for cell in cells[len(header) :]) or (len(cells) < len(named) and not ragged):
            problem = _("it has %(cells)d cells, but the header has %(columns)d.") % {
                "cells": len(cells),
                "columns": len(header),
            }
        texts = [cell for cell in cells if isinstance(cell, str)]
        yield Cells(number, unit, data, sum(map(len, texts)), problem, from_table=True)


def _check_workbook(archive: zipfile.ZipFile, size: int) -> None:
    """openpyxl builds a whole row before it hands over any of it."""
    unpacked, tags = sum(part.file_size for part in archive.infolist()), 0
    check_unpacked(unpacked, size)
    for name in (name for name in archive.namelist() if name.endswith(".xml")):
        with archive.open(name) as part:
            in_row = 0
            while block := part.read(2**18):
                found = block.count(b"<")
                tags, in_row = tags + found, 0 if b"row>" in block or "worksheets/" not in name else in_row + found
                check_unpacked(unpacked, size, tags)
                if in_row > 200_000:
                    raise too_many_values()


def _filled_rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    for number, row in enumerate(sheet.values, 1):
        if number > EXCEL_ROWS:
            raise ValueError("A row is numbered past the end of any sheet.")
        if row:
            yield number, row


def excel(file: IO[bytes], size: int, is_heading: IsHeading) -> Iterator[Cells]:
    """Every visible sheet that has a header that we know, or else the first."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def values(row: Iterable[object]) -> list[object]:
        return [
            "" if cell is None else unescape(cell) if isinstance(cell, str) else cell for cell in islice(row, WIDEST)
        ]

    try:
        _check_workbook(zipfile.ZipFile(file), size)
        sheets = [each for each in load_workbook(file, read_only=True, data_only=True) if each.sheet_state == "visible"]
        headers = []
        for sheet in sheets:
            sheet.reset_dimensions()  # Some writers state them wrongly.
            fits = [_fit(values(row), is_heading) for row in islice(sheet.values, HEADER_WITHIN)]
            headers.append((sheet, fits.index(max(fits)) if fits else 0, max(fits, default=(0, 0))[0]))
        chosen = [each for each in headers if each[2]] or headers[:1]
        for sheet, start, _known in chosen:
            rows = ((number, values(row)) for number, row in _filled_rows(sheet) if number > start)
            for cells in _under_header(rows, "row", ragged=True):
                cells.data |= {"sheet": sheet.title} if len(chosen) > 1 else {}  # It may name a system.
                yield cells
    except zipfile.BadZipFile, KeyError, SyntaxError, ValueError, TypeError, OSError:
        raise Flaw(_("this is not an Excel workbook that can be read. Unpack an archive first.")) from None


def parquet(file: IO[bytes], size: int) -> Iterator[Cells]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        facts, number, unpacked = table.metadata, 0, 0
        groups = [facts.row_group(at).total_byte_size for at in range(facts.num_row_groups)]
        check_unpacked(sum(groups), size, facts.num_rows)
        # A value can be as long as its whole group of rows, and be repeated in every row.
        at_once = min(32, 2**24 // max(groups) + 1) if sum(groups) > 20 * size else 32
        for batch in table.iter_batches(at_once, use_threads=False):
            records = batch.to_pylist()
            texts = sum(len(value) for record in records for value in record.values() if isinstance(value, str))
            check_unpacked(unpacked := unpacked + max(batch.nbytes, texts), size)
            for record in records:
                number += 1
                cells = Cells(number, "record", record, batch.nbytes // len(batch), from_table=True)
                cells.share_read = number / facts.num_rows
                yield cells
    except pyarrow.ArrowException, OSError:
        raise Flaw(_("the file is damaged or cut short.")) from None
