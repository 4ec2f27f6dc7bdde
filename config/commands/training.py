"""Training models on a study. The settings are described in training/recipe.py and docs/training.md."""

import importlib.util
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from config.commands import open_study, say
from pairmark.errors import UserError, parsed

if TYPE_CHECKING:
    from training.recipe import Recipe, What

Command = Callable[..., None]
_FOLDER = click.Path(file_okay=False, path_type=Path)
teachers_option = click.option("--teachers", default="", help="Judges' names, with commas. Default: all.")
_COMMON = [
    click.argument("source", metavar="SLUG|FOLDER"),
    click.option("--base", required=True, metavar="MODEL", help="A name on the Hugging Face Hub, or a folder."),
    click.option("-o", "--output", type=_FOLDER, help="For the run. The same command resumes it."),
    click.option("--dry-run", is_flag=True, help="Only print rows, token lengths and memory."),
    click.option("--stages", help="sft, grpo or sft,grpo."),
    click.option("--full", is_flag=True, help="Tune all weights, as the papers do, and not a LoRA adapter."),
    click.option("--rank", type=int, help="Of the adapter. Default: 16."),
    click.option("--sft-steps", type=int, help="Default: one pass."),
    click.option("--grpo-steps", type=int, help="Default: one pass."),
    click.option("--sft-rate", type=float, help="Default: 1e-5, and ten times that with LoRA."),
    click.option("--grpo-rate", type=float, help="Default: 1e-6, and ten times that with LoRA."),
    click.option("--batch", type=int, help="Examples or groups in a step, on each device. Default: 8."),
    click.option("--group", type=int, help="Rollouts on each prompt. Default: 8."),
    click.option("--reply-tokens", type=int, help="Default: the papers', up to a quarter of the context."),
    click.option("--skip-long", is_flag=True, help="Leave out rows that do not fit the context."),
    click.option("--measure-on", help="test, or validation while you choose settings."),
    click.option("--seed", type=int),
    click.option("--at-once", type=int, help="Sequences in one forward pass. Default: 1."),
    click.option("--vllm", is_flag=True, help="Generate rollouts with vLLM, on the same GPUs."),
]
_SCORED = [
    click.option("--scorer", metavar="MODEL", help="A configured model that gives the rewards. Default: the first."),
    click.option("--budget", type=float, help="For its calls: money if it has prices, else tokens."),
]


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda made, option: option(made), reversed(options), command)


@click.group()
def train() -> None:
    """Train a judge, a rubric generator or a report writer. Needs the `train` extra."""


@train.command()
@click.argument("slug")
@click.option("-o", "--output", type=_FOLDER, required=True)
@teachers_option
def export(slug: str, output: Path, teachers: str) -> None:
    """Write a folder to train from on another machine."""
    from training.data import EXPORTS, write_folder
    from training.folder import refuse_if_in_use

    refuse_if_in_use(output)
    write_folder(open_study(slug), output, EXPORTS, teachers)
    say(f"Next: pairmark train judge {output} --base MODEL -o FOLDER")


@train.command()
@click.argument("slug")
@click.argument("name")
def forget(slug: str, name: str) -> None:
    """Stop taking models of this name for ones that were trained on the study."""
    open_study(slug).send("DELETE", "trained-models/", {"name": name})
    say("Forgotten.")


def _is_folder(source: str) -> bool:
    from training.data import MANIFEST

    return Path(source, MANIFEST).exists() or not re.fullmatch(r"[\w-]+", source)


def _fetch(recipe: Recipe, folder: Path) -> None:
    from training.data import Data, write_folder

    if not _is_folder(recipe.source):
        write_folder(open_study(recipe.source), folder, [recipe.what], recipe.teachers)
    elif recipe.teachers:
        raise UserError("A folder's teachers were chosen when it was exported. Give --teachers to `train export`.")
    else:
        shutil.copytree(Data(Path(recipe.source), recipe.what).folder, folder, dirs_exist_ok=True)


def _tell_the_study(source: str, name: str) -> str:
    """Returns what came of it."""
    advice = "Set `trained_on` as the card says, or its figures will include trained pairs."
    if _is_folder(source):
        return f"The study does not know of it. {advice}"
    try:
        open_study(source).send("POST", "trained-models/", {"name": name})
    except UserError as error:
        return f"The study could not be told of it: {error}\n{advice}"
    return f"The study now takes a model called “{name}” for this one, and scores it on other queries only."


def _train(what: What, output: Path | None, dry_run: bool, **given: Any) -> None:
    from training.data import Data
    from training.recipe import STAGES, Machine, Recipe

    given = {name: value for name, value in given.items() if value is not None}
    machine = parsed(Machine, {name: given.pop(name) for name in Machine.model_fields if name in given})
    stages = re.findall(r"\w+", given.pop("stages", "").lower()) or STAGES[what]
    if not {"sft", "grpo"}.issuperset(stages):
        raise UserError("--stages is sft, grpo or sft,grpo.")
    recipe = parsed(Recipe, given | {"what": what, "stages": sorted(set(stages), reverse=True)})
    for library in ("torch", "trl", "peft", *["vllm"] * machine.vllm):
        if importlib.util.find_spec(library) is None:
            advice = "pip install vllm" if library == "vllm" else 'pip install ".[train]", in Pairmark\'s folder'
            raise UserError(f"Training needs {library}. Install it with: {advice}")
    if not (output or dry_run):
        raise UserError("Give a folder for the run with -o.")
    from training.running import Run, rehearse

    if dry_run or not output:
        with tempfile.TemporaryDirectory() as scratch:
            _fetch(recipe, Path(scratch))
            click.echo("\n".join(rehearse(recipe, machine, Data(Path(scratch), what))))
        return
    name = re.sub(r"[^\w.-]+", "-", output.resolve().name)
    if table := Run(recipe, machine, partial(_fetch, recipe), output, name, say).carry_out():
        click.echo(table)
        say(f"The model is in {output / 'model'}. {output / 'README.md'} says how to serve it.")
        say(_tell_the_study(recipe.source, name))


@train.command()
@_options(*_COMMON, teachers_option)
def judge(**given: Any) -> None:
    """A pairwise judge: SFT on the verdicts that the study's judges agree on, then GRPO on people's labels."""
    _train("judge", **given)


@train.command()
@_options(*_COMMON, *_SCORED)
@click.option("--reward", help="hybrid (the default), preference or quality.")
def rubrics(**given: Any) -> None:
    """A rubric generator, by GRPO. `--stages sft` trains the baseline, on the study's weighted rubrics."""
    _train("rubrics", **given)


@train.command()
@_options(*_COMMON, *_SCORED)
@click.option("--workflow", help="mams (the default) or react.")
@click.option("--generator", metavar="MODEL", help="Writes the rubrics. Default: use the study's weighted ones.")
@click.option("--turns", type=int, help="Default: 10.")
@click.option("--searches", type=int, help="In each turn. Default: 5.")
@click.option("--calls", type=int, help="Of each rollout's calls, how many are trained on. Default: 8.")
@click.option("--web", is_flag=True, help="Search the web, and not the study's documents.")
def writer(**given: Any) -> None:
    """A report writer, by GRPO on a workflow's rollouts."""
    _train("writer", **given)


COMMANDS = [train]
