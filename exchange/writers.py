"""Records as the bytes of a file, in each supported type."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import IO, Any

import orjson

from exchange.readers.tables import ESCAPED
from pairmark.spreadsheets import could_run

Record = Mapping[str, object]
Columns = Mapping[str, str]
"""Each column's type: text, json, number, integer, flag, texts (a list) or turns (a list of messages)."""
Block = Mapping[str, Sequence[Any]]
"""Some records, as each column's values."""
BLOCK = 2**19
ROW_GROUP = 2**22
"""Bytes, before compression."""
EXCEL_CELL = 32_767
EXCEL_ROWS = 1_000_000
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass
class ByColumn[Row: Record]:
    """Records that come in blocks. Parquet takes them as they are, which is twice as fast for small ones."""

    blocks: Iterable[Block]

    def __iter__(self) -> Iterator[Record]:
        for block in self.blocks:
            yield from (dict(zip(block, row, strict=True)) for row in zip(*block.values(), strict=True))


def jsonl(records: Iterable[Record], columns: Columns) -> Iterator[bytes]:
    block = bytearray()
    for record in records:
        block += orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
        if len(block) > BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _cell(value: object) -> object:
    return orjson.dumps(value).decode() if isinstance(value, dict | list) else value


def comma_separated(records: Iterable[Record], columns: Columns) -> Iterator[bytes]:
    def guarded(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and (could_run(value) or value.startswith("'")) else value

    block = io.StringIO()
    block.write("\ufeff")  # Excel reads UTF-8 only with the mark.
    writer = csv.writer(block)
    writer.writerow([*columns, ESCAPED])
    for record in records:
        writer.writerow([*(guarded(_cell(record.get(name))) for name in columns), 1])
        if block.tell() > BLOCK:
            yield block.getvalue().encode()
            block.seek(0)
            block.truncate()
    yield block.getvalue().encode()


def _through_a_file(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        write(file)
        file.seek(0)
        while block := file.read(BLOCK):
            yield block


def _excel_parts(value: object) -> list[object]:
    """Excel counts UTF-16 units, after control characters have been spelt out."""
    if not isinstance(value, str):
        return [value]
    spelt = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(spelt.encode("utf-16-le")) // 2 <= EXCEL_CELL:
        return [spelt]
    cut = min(len(value) // 2, EXCEL_CELL)
    return _excel_parts(value[:cut]) + _excel_parts(value[cut:])


def excel(records: Iterable[Record], columns: Columns) -> Iterator[bytes]:
    """Text that is too long for a cell goes on in further columns, which an import joins again."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def write(file: IO[bytes]) -> None:
        book, widths = Workbook(write_only=True), dict.fromkeys(columns, 1)
        with tempfile.TemporaryFile() as spool:
            for record in records:
                row = [_excel_parts(_cell(record.get(name))) for name in columns]
                widths = {name: max(widths[name], len(parts)) for name, parts in zip(columns, row, strict=True)}
                spool.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            spool.seek(0)
            header = [f"{name} (continued {at})" if at else name for name in columns for at in range(widths[name])]
            (sheet := book.create_sheet()).append(header)
            for number, line in enumerate(spool, 1):
                cells = []
                for parts, width in zip(orjson.loads(line), widths.values(), strict=True):
                    for value in parts + [None] * (width - len(parts)):
                        cells.append(cell := WriteOnlyCell(sheet, value))
                        if isinstance(value, str):
                            cell.data_type = "s"  # Or text that begins with = would be stored as a formula.
                sheet.append(cells)
                if number % EXCEL_ROWS == 0:
                    (sheet := book.create_sheet()).append(header)
        book.save(file)

    return _through_a_file(write)


def _blocks(records: Iterable[Record], columns: Columns) -> Iterable[Block]:
    if isinstance(records, ByColumn):
        return records.blocks
    return ({name: [record.get(name) for record in some] for name in columns} for some in batched(records, 100))


def _as_json(values: Sequence[object]) -> list[object]:
    return [value if value is None or isinstance(value, str) else orjson.dumps(value) for value in values]


def parquet(records: Iterable[Record], columns: Columns) -> Iterator[bytes]:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    text = arrow.string()
    types = {"text": text, "json": text, "number": arrow.float64(), "integer": arrow.int64(), "flag": arrow.bool_()}
    types |= {"texts": arrow.list_(text), "turns": arrow.list_(arrow.struct({"role": text, "content": text}))}
    schema = arrow.schema({name: types[kind] for name, kind in columns.items()})

    def converted(block: Block) -> arrow.RecordBatch:
        values = [_as_json(block[name]) if kind == "json" else block[name] for name, kind in columns.items()]
        return arrow.record_batch(values, schema)

    def write(file: IO[bytes]) -> None:
        group, size = [], 0
        with ParquetWriter(file, schema, compression="zstd", use_dictionary=False, write_statistics=False) as writer:
            for batch in map(converted, _blocks(records, columns)):
                group.append(batch)
                if (size := size + batch.get_total_buffer_size()) > ROW_GROUP:
                    writer.write_table(arrow.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(arrow.Table.from_batches(group))

    return _through_a_file(write)


WRITERS = {"jsonl": jsonl, "csv": comma_separated, "xlsx": excel, "parquet": parquet}
