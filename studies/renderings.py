"""Long reports as annotators see them, kept on disk so that nobody waits for one to be rendered.

A file's name covers all that went into it, so an outdated one is never read. Any of them may be deleted at any time.
"""

import shutil
from collections.abc import Collection
from functools import cache
from pathlib import Path

import orjson
from django.conf import settings

from pairmark import ids, markdown
from pairmark.markdown import Rendered
from pairmark.markdown.changes import Change, Changes
from studies.models import Study
from studies.models.content import Extras

LONG = 10_000
"""Characters. A shorter report renders in about a millisecond, which is not worth the disk."""
_BETWEEN_PARTS = b"\0"
"""A file has the HTML, its text, and the rest as JSON. No report holds this, and JSON would read them half as fast."""


@cache
def _renderer() -> str:
    """Of its code, so that a fix to blinding never lies hidden behind an old file."""
    return ids.digest(*(path.read_bytes() for path in sorted(Path(markdown.__file__).parent.glob("*.py"))))


def _folder_of(study: Study) -> Path:
    return settings.DATA_DIR / "renderings" / str(study.pk)


def path_for(study: Study, digest: str, extras: Extras | None) -> Path:
    """Of the report with this digest and these extras, under the study's present masks."""
    return _folder_of(study) / f"{ids.digest(_renderer(), study.masks, digest, orjson.dumps(extras))}.rendered"


def marker() -> Path:
    """It is touched whenever this renderer has been set to work on the studies that need it."""
    return settings.DATA_DIR / "renderings" / f"by-{_renderer()}"


def read(path: Path) -> Rendered | None:
    """A missing or damaged file costs only time."""
    try:
        markup, _nul, rest = path.read_bytes().partition(_BETWEEN_PARTS)  # `split` is slower on so much.
        text, _nul, rest = rest.partition(_BETWEEN_PARTS)
        stored = orjson.loads(rest)
        report = Rendered(markup.decode(), Changes(), tuple(stored["diagrams"]))
        object.__setattr__(report, "text", text.decode())  # Working it out takes longer than reading the file.
    except OSError, ValueError:
        return None
    report.changes.update((Change(kind), found) for kind, found in stored["changes"])
    return report


def write(path: Path, report: Rendered) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    rest = orjson.dumps({"changes": list(report.changes.items()), "diagrams": report.diagrams})
    partial = path.with_name(ids.public_id())
    try:
        partial.write_bytes(_BETWEEN_PARTS.join([report.html.encode(), report.text.encode(), rest]))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def keep_only(study: Study, wanted: Collection[Path]) -> None:
    if not wanted:
        shutil.rmtree(_folder_of(study), ignore_errors=True)
    for path in set(_folder_of(study).glob("*")).difference(wanted):
        path.unlink(missing_ok=True)
