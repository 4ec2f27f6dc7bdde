"""A training folder: a study's rows, by split, in files that any machine can read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from pairmark.client import Study
from pairmark.errors import UserError
from training.recipe import What

Row = dict[str, Any]
EXPORTS: dict[What, tuple[str, ...]] = {
    "judge": ("judge-training", "judge-labels"),
    "rubrics": ("rubric-training",),
    "writer": ("writer-training",),
}
MANIFEST = "study.json"
FORMAT = 1


def write_folder(study: Study, folder: Path, wanted: Iterable[What], teachers: str = "") -> None:
    """The manifest comes last, so a folder that has one is whole."""
    info, kinds = study.info(), list(wanted)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).unlink(missing_ok=True)
    quiet = type(study)(study.connection, lambda line: None, study.slug)
    for name in (name for what in kinds for name in EXPORTS[what]):
        for split in ("train",) if name == "judge-training" else ("train", "validation", "test"):
            with (folder / f"{name}.{split}.jsonl").open("wb") as file:
                (study if name == "judge-training" else quiet).export(name, file, split=split, teachers=teachers)
    if "writer" in kinds:
        with study.download("passages/") as download, (folder / "passages.jsonl").open("wb") as file:
            file.writelines(download.blocks)
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, "slug": info.slug, "for": kinds}))


class Data:
    def __init__(self, folder: Path, what: What) -> None:
        if not (folder / MANIFEST).is_file():
            raise UserError(f"{folder} is not a training folder. Make one with: pairmark train export SLUG -o FOLDER")
        manifest = json.loads((folder / MANIFEST).read_text())
        if manifest["format"] > FORMAT:
            raise UserError(f"{folder} was written by a newer version of Pairmark. Upgrade to use it.")
        if what not in manifest["for"]:
            raise UserError(f"{folder} holds no rows for training this. Export it again.")
        self.folder, self.slug = folder, str(manifest["slug"])

    def _read(self, name: str) -> list[Row]:
        with (self.folder / name).open("rb") as file:
            try:
                return [orjson.loads(line) for line in file if line.strip()]
            except ValueError:
                raise UserError(f"{self.folder / name} is damaged. Export it again.") from None

    def rows(self, name: str, split: str) -> list[Row]:
        """Each row says its own split, so files that were joined or swapped cannot bring test rows into training."""
        rows = self._read(f"{name}.{split}.jsonl")
        if any(row["split"] != split for row in rows):
            raise UserError(f"{name}.{split}.jsonl holds rows of another split. Export it again.")
        return rows

    def passages(self) -> list[Row]:
        return self._read("passages.jsonl")
