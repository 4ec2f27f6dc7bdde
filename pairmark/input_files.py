"""The files that somebody names for an import. The server and the client find the same ones through this."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from pairmark.errors import UserError
from pairmark.text import storable
from pairmark.translation import gettext as _

MOST_FILES = 20_000


IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".bmp", ".tif", ".tiff", ".avif")


_LITTER = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/|~\$|Thumbs\.db|desktop\.ini)")


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    """With its folders, if it came in some."""
    lay_in: str | None = None
    """The name of the folder around it, if it was named on a command line."""
    beside: Callable[[str], Path | None] = lambda reference: None
    """Finds an image that its reports refer to, and that is not otherwise part of the import."""
    is_unnamed: bool = False
    """It holds a program's records, so its name is no system's."""

    @classmethod
    def in_place(cls, path: Path) -> InputFile:
        """On the user's own machine, where the files around it are theirs too."""
        name, folder = storable(Path(os.path.abspath(path)).name), storable(path.resolve().parent.name)
        return cls(path, name, folder, partial(_image_in, path.parent.resolve()))

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @property
    def stem(self) -> str:
        return "" if self.is_unnamed else stem_of(posixpath.join(self.lay_in or "", self.name))

    @property
    def is_litter(self) -> bool:
        return bool(_LITTER.search(self.name))


def stem_of(name: str) -> str:
    """A file's name as a system's. For "x/results.jsonl" that is x."""
    path = PurePosixPath(name)
    stem = re.sub(r"(?:\.(?:jsonl|ndjson|json|txt|csv|tsv|xlsx|parquet|eval))?(?:\.gz)?$", "", path.name, flags=re.I)
    says_nothing = re.fullmatch(r"(?:result|output|report|answer|response|prediction)s?", stem, re.I)
    return path.parent.name if says_nothing and path.parent.name else stem


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _image_in(folder: Path, reference: str) -> Path | None:
    if suffix_of(reference) not in IMAGES or len(reference) >= 250:
        return None
    path = (folder / reference).resolve()
    return path if path.is_relative_to(folder) and path.is_file() else None


def leads_outside(name: str) -> UserError:
    return UserError(_("%(file)s: it leads out of its folder. Put the file itself there.") % {"file": name})


def too_many_files() -> UserError:
    return UserError(_("An import takes up to %(n)s files.") % {"n": f"{MOST_FILES:,}"})


def files_of(source: InputFile) -> Iterator[InputFile]:
    """A folder's files, or else the file itself."""
    if not source.path.is_dir():
        yield source
        return
    root = source.path.resolve()
    if not any(root.iterdir()):
        raise UserError(_("The folder %(folder)s is empty.") % {"folder": source.name})
    for parent, below, names in os.walk(root):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for path in (Path(parent, name) for name in (*below, *sorted(names))):
            name = storable(f"{source.name}/{path.relative_to(root).as_posix()}")
            if path.is_symlink() and not path.resolve().is_relative_to(root):
                raise leads_outside(name)
            if path.is_file():
                yield InputFile(path, name)


def size_of(sources: Iterable[InputFile]) -> int:
    return sum(file.size for source in sources for file in files_of(source))
