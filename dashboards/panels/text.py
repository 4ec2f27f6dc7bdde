"""Panels as rows for a download and as lines for a terminal."""

from collections.abc import Iterator

from django.utils.text import Truncator

from dashboards.panels.building import Panel
from dashboards.panels.cells import Cell

_TOO_WIDE = ("between-annotators", "seeds-over-time", "head-to-head", "win-rates")
_PARTS = ("value", "low", "high", "n")


def as_rows(panel: Panel) -> Iterator[list[object]]:
    """A column of estimates becomes four: the value, its interval's ends and n."""
    split = [any(row[at].figure for row in panel.rows) for at in range(len(panel.columns))]
    yield [
        f"{name} ({part})" if part else name
        for name, s in zip(panel.columns, split, strict=True)
        for part in (_PARTS if s else [""])
    ]
    for row in panel.rows:
        yield [
            value
            for cell, is_split in zip(row, split, strict=True)
            for value in (_parts(cell) if is_split else [_plain(cell)])
        ]


def _parts(cell: Cell) -> list[object]:
    return [cell.figure.get(part) if cell.figure else None for part in _PARTS]


def _plain(cell: Cell) -> str:
    return cell.text.replace(",", "") if cell.number else cell.text


def _written(cell: Cell) -> str:
    if cell.figure is None or cell.figure["value"] is None:
        return Truncator(" ".join("".join(each for each in cell.text if each.isprintable()).split())).chars(80)
    return f"{cell.text} ({cell.interval + ', ' if cell.interval else ''}n={cell.figure['n']})"


def as_text(sections: list[tuple[str, list[Panel]]]) -> str:
    lines = []
    for panel in (panel for _title, panels in sections for panel in panels if panel.key not in _TOO_WIDE):
        table = [panel.columns, *([_written(cell) for cell in row] for row in panel.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += [panel.title, "=" * len(panel.title)]
        lines += ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in table]
        lines += [*filter(None, [panel.note]), *panel.reasons, ""]
    return "\n".join(lines)
