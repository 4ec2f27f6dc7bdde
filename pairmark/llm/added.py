"""Where the models that admins add in the browser are kept: in the data folder, apart from their keys."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from pairmark import ids
from pairmark.folders import data_folder

FILE = "added-models.json"
UNUSED_KEY_SECONDS = 3600
"""How long a key waits for its model to be chosen."""
Entries = dict[str, dict[str, object]]


def folder() -> Path:
    return settings.DATA_DIR if settings.configured else data_folder()


def _write(path: Path, text: str) -> None:
    """Whole or not at all, and for this user's eyes only."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)


def keep_key(key: str) -> str:
    """Returns the id by which a model names it."""
    with editing():  # Which clears away the keys of earlier tries.
        _write(folder() / "keys" / (key_id := ids.public_id()), key)
    return key_id


def read_key(key_id: str) -> str:
    path = folder() / "keys" / key_id
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@contextmanager
def editing() -> Iterator[Entries]:
    """The models' settings by name. They are saved afterwards, and keys that none of them uses any more are deleted."""
    with FileLock(folder() / "models.lock"):
        path = folder() / FILE
        entries: Entries = json.loads(path.read_bytes()) if path.exists() else {}
        before = {entry.get("key_id") for entry in entries.values()}
        yield entries
        _write(path, json.dumps(entries, indent=2))
        in_use = {entry.get("key_id") for entry in entries.values()}
        for key in (each for each in (folder() / "keys").glob("*") if each.name not in in_use):
            if key.name in before or time.time() - key.stat().st_mtime > UNUSED_KEY_SECONDS:
                key.unlink()
