"""A run's own folder, before any training: its recipe, and the rows as they were when it began."""

from collections.abc import Callable
from pathlib import Path

from pairmark.errors import UserError
from training.data import EXPORTS, MANIFEST
from training.recipe import Recipe

RECIPE = "recipe.json"


def refuse_if_in_use(folder: Path) -> None:
    """An export may replace only an earlier export."""
    if (folder.resolve().parent / RECIPE).exists():
        raise UserError(f"{folder} is part of a training run. Choose a new folder.")
    ours = (MANIFEST, "passages.", *(f"{name}." for names in EXPORTS.values() for name in names))
    if not all(each.name.startswith(ours) for each in folder.glob("[!.]*")):
        raise UserError(f"{folder} holds other files. Choose a new folder.")


def prepare_folder(folder: Path, recipe: Recipe, fetch: Callable[[Path], None]) -> None:
    """Until something has been learnt, a new start may have other settings, and then takes the rows afresh."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (noted := folder / RECIPE).exists() and any(folder.iterdir()):
        raise UserError(f"{folder} holds other files. Choose a new folder.")
    earlier = Recipe.model_validate_json(noted.read_bytes()) if noted.exists() else recipe
    changed = [name for name, value in recipe if value != getattr(earlier, name)]
    if any(folder.glob("*/checkpoint-*")) or any(folder.glob("*/config.json")):
        if changed:
            raise UserError(
                f"{folder} holds a run with another {', '.join(changed)}. Repeat its settings, or choose a new folder."
            )
        return
    if (folder / "outcomes-base.json").exists() and not changed:
        return
    noted.write_text(recipe.model_dump_json(indent=2))
    for stale in ("outcomes-base.json", "curve.jsonl", *["rubrics.json"] * ("generator" in changed)):
        (folder / stale).unlink(missing_ok=True)
    fetch(folder / "data")
