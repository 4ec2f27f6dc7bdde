"""Reports' figures and original files. Each is stored once for a study, named by its content."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404

from studies.models import Report, Study
from studies.models.content import Extras

_TYPES = {".webp": "image/webp", ".svg": "image/svg+xml"}
PICTURE_HEADERS = {
    "Cache-Control": "private, max-age=3600",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
}


def folder_of(study: Study) -> Path:
    return settings.DATA_DIR / "attachments" / str(study.pk)


def keep(study: Study, data: bytes, suffix: str) -> str:
    """Returns its name. Call inside `study.importing()`."""
    path = folder_of(study) / f"{hashlib.sha256(data).hexdigest()[:32]}.{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with (partial := path.with_suffix(".partial")).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    return path.name


def figure_names(extras: Iterable[Extras | None]) -> Iterator[str]:
    return (figure[0] for each in extras if each for figure in each.get("figures", {}).values())


def names_in(extras: Extras | None) -> set[str]:
    return {*figure_names([extras]), *(extras or {}).get("original", ())[:1]}


def tidy(study: Study) -> None:
    """Delete the files that no report names."""
    if not (folder := folder_of(study)).is_dir():
        return
    named = set()
    for extras in Report.objects.filter(batch__study=study, extras__isnull=False).values_list("extras", flat=True):
        named |= names_in(extras)
    if not named:
        shutil.rmtree(folder)
    for path in folder.glob("*"):
        if path.name not in named:
            path.unlink()


def figure_file(study: Study, name: str) -> FileResponse:
    path = folder_of(study) / name
    if path.suffix not in _TYPES or path.name != name or len(name) > 40 or not name.isprintable() or not path.is_file():
        raise Http404
    return FileResponse(path.open("rb"), content_type=_TYPES[path.suffix], headers=PICTURE_HEADERS)
