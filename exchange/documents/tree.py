"""Files, folders and zips as one tree of names. Nothing outside what was given is ever read."""

import posixpath
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.utils.translation import gettext as _

from exchange.readers.raw_rows import Flaw, check_unpacked
from pairmark.errors import UserError
from pairmark.input_files import IMAGES, MOST_FILES, InputFile, files_of, leads_outside, suffix_of, too_many_files
from pairmark.text import storable

MOST_UNPACKED = 4 * 2**30
DOCUMENTS = (".md", ".markdown", ".html", ".htm", ".docx", ".pdf", ".txt")
"""Where a report comes as several, the first of these is taken."""
_TABLE = re.compile(r"\.(?:jsonl?|ndjson|csv|tsv|xlsx|parquet|eval|txt)(?:\.gz)?\Z", re.I)
_ABOUT_QUERIES = re.compile(r"(?:queries|questions|prompts|tasks|rubrics|criteria)(?:[_ -]\D*)?\.|query\.jsonl", re.I)
_OTHER_DOCUMENT = re.compile(r"\.(?:doc|odt|rtf|pptx?|pages|epub|tex|mhtml?|rar|7z|tar|tgz|tar\.gz)\Z", re.I)
_README = re.compile(r"(?:readme|licen[cs]e)\b", re.I)


@dataclass
class Tree:
    tables: list[InputFile] = field(default_factory=list)
    documents: list[InputFile] = field(default_factory=list)
    images: dict[str, InputFile] = field(default_factory=dict)
    """By name, in lower case."""
    others: list[InputFile] = field(default_factory=list)

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.images:
            found.setdefault(posixpath.basename(name), []).append(name)
        return found

    def image(self, source: InputFile, reference: str) -> Path | None:
        """The one that a report in `source` means. An agent's own path, such as /mnt/data/a.png, goes by its end."""
        if re.match(r"https?:|//", reference, re.I):
            return None
        folder, reference = posixpath.dirname(source.name).lower(), reference.replace("\\", "/").partition("?")[0]
        if found := self.images.get(posixpath.normpath(posixpath.join(folder, reference.lower()))):
            return found.path
        named = self._by_file_name.get(posixpath.basename(reference).lower(), [])
        if len(below := [name for name in named if name.startswith(f"{folder}/") or not folder]) == 1:
            return self.images[below[0]].path
        return source.beside(reference)


def _in_zip(archive: InputFile, scratch: Path) -> Iterator[InputFile]:
    try:
        with zipfile.ZipFile(archive.path, metadata_encoding="utf-8") as packed:
            entries = [each for each in packed.infolist() if not each.is_dir()]
            if len(entries) > MOST_FILES:
                raise too_many_files()
            check_unpacked(size := sum(each.file_size for each in entries), archive.size)
            if size > MOST_UNPACKED:
                raise Flaw(_("it unpacks to more than %(n)d GB.") % {"n": MOST_UNPACKED // 2**30})
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for number, entry in enumerate(entries):
                inner = PurePosixPath(storable(entry.filename).replace("\\", "/"))
                if inner.is_absolute() or ".." in inner.parts or stat.S_ISLNK(entry.external_attr >> 16):
                    raise leads_outside(f"{archive.name}: {inner}")
                with packed.open(entry) as file, (folder / str(number)).open("wb") as kept:
                    shutil.copyfileobj(file, kept)
                yield InputFile(folder / str(number), f"{archive.name[:-4]}/{inner}")
    except Flaw as flaw:
        raise UserError(f"{archive.name}: {flaw}") from None
    except UnicodeDecodeError:
        problem = _("%(file)s: the names in it are not Unicode. Unpack it, and import the folder.")
        raise UserError(problem % {"file": archive.name}) from None
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
        raise UserError(_("%(file)s is damaged, or has a password.") % {"file": archive.name}) from None


def _all_files(sources: Sequence[InputFile], scratch: Path) -> Iterator[InputFile]:
    for source in sources:
        for file in files_of(source):
            yield from _in_zip(file, scratch) if suffix_of(file.name) == ".zip" else [file]


def _sorted_out(files: list[InputFile]) -> Tree:
    tree, rest = Tree(), []
    for file in files:
        suffix, (folder, name) = suffix_of(file.name), posixpath.split(file.name)
        if suffix in IMAGES:
            tree.images[file.name.lower()] = file
        elif not folder and _OTHER_DOCUMENT.search(name):
            raise unknown_type(file)
        elif folder and _README.match(name):
            tree.others.append(file)
        elif suffix in DOCUMENTS and (suffix != ".txt" or (folder and not _ABOUT_QUERIES.match(name))):
            tree.documents.append(file)
        else:
            rest.append(file)
    # Beside documents, a table is an agent's working file.
    of_documents = {PurePosixPath(each.name).parent for each in tree.documents}
    for file in rest:
        path = PurePosixPath(file.name)
        apart = of_documents.isdisjoint(path.parents[:-1]) or _ABOUT_QUERIES.match(path.name)
        (tree.tables if len(path.parts) == 1 or (apart and _TABLE.search(path.name)) else tree.others).append(file)
    return tree


def unknown_type(file: InputFile) -> UserError:
    problem = _("%(file)s: this type of file cannot be read. Save it as Markdown, text, HTML, Word (.docx) or PDF.")
    return UserError(problem % {"file": file.name})


@contextmanager
def every_file(sources: Sequence[InputFile]) -> Iterator[list[InputFile]]:
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix="unpacked-") as scratch:
        files = []
        for file in _all_files(sources, Path(scratch)):
            files += [] if file.is_litter else [file]
            if len(files) > MOST_FILES:
                raise too_many_files()
        yield files


@contextmanager
def gathered(sources: Sequence[InputFile]) -> Iterator[Tree]:
    with every_file(sources) as files:
        if {"SHA256SUMS", "protocol.json", "statistics.json"} <= {posixpath.basename(each.name) for each in files}:
            raise UserError(
                _("This is a release. Choose the files in its folder “gold”, and “figures” if it has that.")
            )
        tree = _sorted_out(files)
        if not (tree.tables or tree.documents):
            if unread := [*tree.others, *tree.images.values()]:
                raise unknown_type(unread[0])
            raise UserError(_("Choose one or more files."))
        yield tree
