"""One reader for each type of file, chosen by the file's first bytes and its name."""

import gzip
import io
import json
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from django.utils.translation import gettext as _

from exchange.readers import json_text, results, tables
from exchange.readers.raw_rows import Cells, Flaw, check_unpacked
from pairmark.errors import with_flags

__all__ = ["Cells", "Flaw", "not_in_encoding", "read_cells"]


def not_in_encoding(encoding: str | None) -> str:
    problem = _("it is not %(encoding)s text. Name its encoding, such as cp1252 or gb18030.")
    return with_flags(problem % {"encoding": encoding or "UTF-8"}, "--encoding")


def read_cells(path: Path, name: str, encoding: str | None, is_heading: Callable[[str], bool]) -> Iterator[Cells]:
    if not path.is_file():
        raise Flaw(_("it is read more than once, so it must be a file and not a pipe."))
    try:
        with ExitStack() as stack:
            packed = stack.enter_context(path.open("rb", buffering=2**20))
            size = max(1, path.stat().st_size)
            data: Any = packed
            if data.peek(2)[:2] == b"\x1f\x8b":
                # A look ahead first, because unpacking is far quicker than reading what comes out.
                io.BufferedReader(_Unpacking(packed), 2**20).read(2**22)
                data = io.BufferedReader(_Unpacking(packed), 2**20)
            head = data.peek(4)[:4]
            if head == b"%PDF" or head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"Rar!", b"7z\xbc")):
                raise Flaw(_("its name does not fit its type. Give it its proper ending."))
            if name.lower().endswith(".eval"):
                yield from results.inspect_log(packed, size)
            elif head in (b"PAR1", b"PK\x03\x04"):
                if data is not packed:  # Both are read from the end.
                    shutil.copyfileobj(data, data := stack.enter_context(tempfile.TemporaryFile()))
                yield from tables.parquet(data, size) if head == b"PAR1" else tables.excel(data, size, is_heading)
            elif head == b"\xd0\xcf\x11\xe0":
                raise Flaw(_("this is an old .xls workbook, or one with a password. Save it as a plain .xlsx."))
            else:
                text = io.TextIOWrapper(data, encoding or json.detect_encoding(head), newline="")
                for cells in _from_text(text, name, is_heading):
                    cells.share_read = packed.tell() / size
                    yield cells
    except UnicodeError:
        raise Flaw(not_in_encoding(encoding)) from None
    except LookupError:
        raise Flaw(_("There is no encoding called “%(name)s”.") % {"name": encoding}) from None
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise Flaw(_("the file is damaged or cut short.")) from None
    except OSError as error:
        raise Flaw(f"{error.strerror or error}.") from None


def _from_text(text: IO[str], name: str, is_heading: Callable[[str], bool]) -> Iterator[Cells]:
    opening = text.read(4096)
    if re.search(r"\.txt(?:\.gz)?$", name, re.I) and not re.match(r'[\ufeff\s]*(?:\[\s*)?\{\s*"', opening):
        return tables.plain_text(opening.lstrip("\ufeff"), text, is_heading)
    is_table = re.search(r"\.(?:csv|tsv|tab)(?:\.gz)?$", name, re.I)
    if not is_table and (
        re.search(r"\.(?:nd)?jsonl?(?:\.gz)?$", name, re.I) or opening.lstrip("\ufeff \t\r\n")[:1] in "{["
    ):
        return results.unfolded(json_text.json_records(opening.lstrip("\ufeff"), text))
    return tables.delimited(opening.lstrip("\ufeff"), text, is_heading)


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: IO[bytes]) -> None:
        packed.seek(0)
        self.file, self.packed, self.pieces = gzip.GzipFile(fileobj=packed), packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.file.read(min(len(buffer), 2**20))
        self.pieces += max(data.count(b"\n"), data.count(b"{"))
        check_unpacked(self.file.tell(), self.packed.tell(), self.pieces)
        buffer[: len(data)] = data
        return len(data)
