"""Files, folders and a program's records, as an upload."""

import io
import json
import mmap
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from pairmark.client.calling import Calls, Tenths
from pairmark.errors import UserError
from pairmark.input_files import IMAGES, MOST_FILES, InputFile, files_of, too_many_files
from pairmark.wire.files import Sent, Uploaded

Source = str | os.PathLike[str] | Iterable[Any]
"""A file, folder or zip; or records, as a list of dicts, a pandas or Polars DataFrame, or a `datasets` set."""
FILES_A_CALL = 200
"""Each is held open, and macOS allows a process 256."""
_IMAGE_SUFFIX = re.compile(rb"\.(?i:%s)\b" % "|".join(suffix[1:] for suffix in IMAGES).encode())
_BEFORE_A_REFERENCE = re.compile(r"\]\(<?|\]:\s*<?|=\s*\\?[\"']?")


class Outgoing(NamedTuple):
    path: Path
    sent: Sent


def _rows(records: Any) -> Iterable[Any]:
    if hasattr(records, "iter_rows"):
        return records.iter_rows(named=True)
    if hasattr(records, "reset_index"):
        return records.reset_index(drop=not any(records.index.names)).to_dict("records")
    if isinstance(records, Mapping):
        raise UserError("Give a list of records, or one split of a data set, and not a dictionary.")
    return records


def _plain(value: Any) -> object:
    """For what a DataFrame holds that JSON does not."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _written(records: Any, path: Path) -> InputFile:
    with path.open("wb") as file:
        for number, row in enumerate(_rows(records), 1):
            if not isinstance(row, Mapping):
                raise UserError(
                    f"Record {number} is a {type(row).__name__}. Each is a dictionary, such as of query and report."
                )
            try:
                line = orjson.dumps(row, _plain, orjson.OPT_NON_STR_KEYS)
            except TypeError:  # Half a surrogate pair, which a model's output can end in.
                line = json.dumps(row, default=_plain).encode()
            file.write(line + b"\n")
    return InputFile(path, path.name, is_unnamed=True)


def file_at(path: str | os.PathLike[str]) -> InputFile:
    if not Path(path).exists():
        raise UserError(f"There is no file or folder called “{path}”.")
    return InputFile.in_place(Path(path))


def input_files(sources: Sequence[Source], scratch: Path, system: str) -> list[InputFile]:
    """Records are named after their system, since a batch takes its file's name."""
    if not sources:
        raise UserError("Give one or more files, folders or lists of records.")
    stem = re.sub(r"[^\w.-]+", "-", system)[:60].strip("._-") or "records"
    names = (f"{stem}-{at}.jsonl" if len(sources) > 1 else f"{stem}.jsonl" for at in range(1, len(sources) + 1))
    return [
        file_at(source) if isinstance(source, str | os.PathLike) else _written(source, scratch / name)
        for source, name in zip(sources, names, strict=True)
    ]


def _images_beside(file: InputFile) -> dict[str, Path]:
    """Only those that its text refers to, since the folder around it may hold anything."""
    if file.lay_in is None or not file.size:
        return {}
    with file.path.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as text:
        endings = {text[max(0, each.start() - 600) : each.end()] for each in _IMAGE_SUFFIX.finditer(text)}
    references = set()
    for ending in endings:
        references.add(written := _BEFORE_A_REFERENCE.split(ending.decode(errors="ignore"))[-1])
        with suppress(ValueError):
            references.add(json.loads(f'"{written}"'))
    names = (unquote(each).replace("\\", "/") for each in references)
    return {name: path for name in sorted(names) if name.isprintable() and (path := file.beside(name))}


def _outgoing(sources: Sequence[InputFile]) -> list[Outgoing]:
    found: list[Outgoing] = []
    for file in (each for source in sources for each in files_of(source) if not each.is_litter):
        images = [Outgoing(path, Sent(name=name, beside=len(found))) for name, path in _images_beside(file).items()]
        found += [Outgoing(file.path, Sent(name=file.name, lay_in=file.lay_in, is_unnamed=file.is_unnamed)), *images]
        if len(found) > MOST_FILES:
            raise too_many_files()
    if not found:
        raise UserError("Choose one or more files.")
    return found


class _Watched(io.FileIO):
    def __init__(self, path: Path, on_read: Callable[[int], None]) -> None:
        super().__init__(path)
        self.on_read = on_read

    def read(self, size: int | None = -1, /) -> bytes:
        self.on_read(len(block := super().read(size)))
        return block


def upload(study: Calls, sources: Sequence[InputFile]) -> str:
    """Returns the upload's path below the study."""
    files, path, sent = _outgoing(sources), "uploads/", 0
    progress = Tenths("Sent", study.say, size := sum(each.path.stat().st_size for each in files))

    def count(more: int) -> None:
        nonlocal sent
        sent += more
        progress(sent / max(1, size))

    for at in range(0, len(files), FILES_A_CALL):
        with ExitStack() as held:
            some = files[at : at + FILES_A_CALL]
            opened = [held.enter_context(_Watched(each.path, count)) for each in some]
            paths = json.dumps([each.sent.model_dump(exclude_defaults=True) for each in some])
            reply = study.connection.upload(study.prefix + path, {"paths": paths}, opened)
        path = f"uploads/{Uploaded.model_validate(reply).id}/"
    return path
