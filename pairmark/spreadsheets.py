"""CSV downloads whose text cannot run as a formula."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.http import HttpResponse
from django.utils.http import content_disposition_header

if TYPE_CHECKING:
    from _typeshed import SupportsWrite


_FORMULA_MARKS = tuple("=+-@＝＋－＠")


def could_run(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_MARKS)


def _inert(row: Sequence[object]) -> list[object]:
    return [f"'{value}" if isinstance(value, str) and could_run(value) else value for value in row]


def write_csv(file: SupportsWrite[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file).writerows(map(_inert, rows))


def csv_download(name: str, rows: Iterable[Sequence[object]]) -> HttpResponse:
    write_csv(text := io.StringIO(), rows)
    # Excel reads UTF-8 only with the mark.
    response = HttpResponse(text.getvalue().encode("utf-8-sig"), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.csv") or ""
    return response
