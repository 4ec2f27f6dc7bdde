"""CSV downloads whose text cannot run as a formula."""

import csv
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.http import HttpResponse
from django.utils.http import content_disposition_header

if TYPE_CHECKING:
    from _typeshed import SupportsWrite


def could_run(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and could_run(value) else value


def write_csv(file: SupportsWrite[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file).writerows([_inert(value) for value in row] for row in rows)


def csv_download(name: str, rows: Iterable[Sequence[object]]) -> HttpResponse:
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")  # Excel reads UTF-8 only with the mark.
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.csv") or ""
    write_csv(response, rows)
    return response
