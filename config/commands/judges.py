"""Judges, scorers and probes. `pairmark stats` prints their results."""

from typing import IO

import click

from config.commands import open_study, say
from config.commands.runs import carry_out, run_options

models_option = click.option("--model", "models", multiple=True, help="A configured model. Default: the first.")


@click.command()
@click.argument("slug")
@models_option
@click.option(
    "--rubric", type=click.Choice(["none", "general", "context"], False), default="general", show_default=True
)
@click.option("--all-pairs", is_flag=True, help="Also the pairs that people have not labelled.")
@click.option(
    "--prompt", type=click.File(encoding="utf-8-sig"), help="A file of instructions, in place of the built-in ones."
)
@click.option("--name", default="", help="Default: the model's name, and the rubric unless it is the general one.")
@run_options
def judge(
    slug: str,
    models: tuple[str],
    rubric: str,
    all_pairs: bool,
    prompt: IO[str] | None,
    name: str,
    budget: float | None,
    dry_run: bool,
) -> None:
    """Have models judge the labelled pairs and the accepted probes, in both orders."""
    settings = {
        "rubric": rubric,
        "pairs": "all" if all_pairs else "labelled",
        "instructions": prompt.read() if prompt else "",
    }
    runs = [{"kind": "judge", "model": model, "name": name, "settings": settings} for model in models or [""]]
    carry_out(open_study(slug), runs, budget, dry_run)
    if not dry_run:
        say(f"The scorecard: pairmark stats {slug}")


@click.command()
@click.argument("slug")
@click.option("--model", default="", help="The model that scores. Default: the first.")
@click.option("--source", "sources", multiple=True, type=click.Choice(["none", "general", "imported", "study"], False))
@click.option("--generator", "generators", multiple=True, metavar="MODEL", help="A model whose rubrics are a source.")
@run_options
def score(
    slug: str, model: str, sources: tuple[str], generators: tuple[str], budget: float | None, dry_run: bool
) -> None:
    """Score the labelled pairs' reports against rubrics from each source. Default: none and general."""
    wanted = [{"source": source} for source in sources or (() if generators else ("none", "general"))]
    wanted += [{"source": "generator", "generator": name} for name in generators]
    carry_out(
        open_study(slug), [{"kind": "scorer", "model": model, "settings": each} for each in wanted], budget, dry_run
    )
    if not dry_run:
        say(f"The comparison: pairmark stats {slug}")


@click.command()
@click.argument("slug")
@click.option("--model", default="", help="The model that alters reports. Default: the first.")
@click.option("--reports", type=click.IntRange(1, 500), default=10, show_default=True)
@run_options
def probe(slug: str, model: str, reports: int, budget: float | None, dry_run: bool) -> None:
    """Write 13 altered copies of each of a sample of reports, to test judges with."""
    run = {"kind": "probe-writer", "model": model, "settings": {"reports": reports}}
    carry_out(open_study(slug), [run], budget, dry_run)
    if not dry_run:
        say("Screen them in the browser, under Judges, Screen probes. Then run `pairmark judge` again.")


COMMANDS = [judge, score, probe]
