from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from config.commands import open_study, say
from config.commands.runs import carry_out, run_options
from pairmark.errors import UserError

if TYPE_CHECKING:
    from pairmark.client import Study
    from pairmark.wire.runs import Outcome


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    folder = click.Path(exists=True, path_type=Path)
    corpus = click.option("--corpus", multiple=True, type=folder, metavar="FOLDER", help="Documents to add and search.")
    return corpus(click.option("--web", is_flag=True, help="Search the web, by the operator's service.")(command))


@click.command()
@click.argument("slug")
@click.option("--model", "models", multiple=True, help="A configured model that writes reports. Each is a system.")
@click.option("--name", default="", help="The system's name, to use one model under several prompts or settings.")
@click.option("--prompt", type=click.File(encoding="utf-8-sig"), help="A file of instructions for these systems alone.")
@click.option("--temperature", type=click.FloatRange(0, 2))
@click.option(
    "--workflow",
    type=click.Choice(["direct", "react", "mams", "agent"], False),
    help="One call (the default), research by ReAct or MaMs, or an agent that is sent the query alone.",
)
@source_options
@click.option("--turns", type=click.IntRange(1, 30), help="For ReAct and MaMs. Default: 10.")
@click.option("--searches", type=click.IntRange(1, 10), help="In each turn. Default: 5.")
@click.option(
    "--passages",
    type=click.IntRange(0, 50),
    help="Give each bare query so many by search. Default: 10 with --corpus or --web, for the direct workflow.",
)
@click.option("--screen-queries", metavar="MODEL", help="First drop, tag and rewrite queries.")
@click.option("--screen-reports", metavar="MODEL", help="Check the reports, and pair only the best two.")
@run_options
def generate(
    slug: str,
    models: tuple[str],
    name: str,
    prompt: IO[str] | None,
    corpus: tuple[Path, ...],
    web: bool,
    passages: int | None,
    screen_queries: str | None,
    screen_reports: str | None,
    budget: float | None,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Write reports for the queries that lack them, pair them, and write their rubrics. Needs no server."""
    screens = {of: model for of, model in (("queries", screen_queries), ("reports", screen_reports)) if model}
    if not (models or screens or corpus or passages is not None) or (name and len(models) != 1):
        raise UserError("Name each model that should write reports with --model. --name goes with exactly one.")
    study, researches = open_study(slug), settings["workflow"] in ("react", "mams")
    if not researches and (settings["turns"] or settings["searches"]):
        raise UserError("--turns and --searches go with --workflow react or mams.")
    if passages is None and (corpus or web) and models and settings["workflow"] in (None, "direct"):
        passages = 10
    if not dry_run:
        _add_sources(study, corpus, web, passages)
    settings |= {"instructions": prompt and prompt.read(), "search": "web" if web and researches else None}
    settings = {key: value for key, value in settings.items() if value is not None}
    runs = [{"kind": "system", "model": model, "name": name, "settings": settings} for model in models]
    runs += [{"kind": "screen", "model": model, "settings": {"of": of}} for of, model in screens.items()]
    if runs:
        carry_out(study, runs, budget, dry_run, partial(_tell_result, study))


def _add_sources(study: Study, corpus: tuple[Path, ...], web: bool, passages: int | None = None) -> None:
    from pairmark.wire.base import JobOut
    from pairmark.wire.research import Filled

    if corpus and web:
        raise UserError("Choose --corpus or --web.")
    if corpus:
        change = study.add_documents(*corpus)
        say(f"Documents added: {change.added}. Replaced: {change.replaced}. Already there: {change.unchanged}.")
        for line in change.left_out[:20]:
            say(line)
    if passages is not None:
        job = study.call("PUT", "passages/", JobOut, {"search": "web" if web else "documents", "count": passages})
        counts = Filled.model_validate(study.finish(job).result)
        say(f"Queries that got passages: {counts.filled}. With nothing found: {counts.without}.")
        if passages and not (counts.filled or counts.without):
            say("Every query already has passages or a report, and so stays as its first writer saw it.")


@click.command("make-queries")
@click.argument("slug")
@click.option("--count", type=click.IntRange(1, 5000), default=20, show_default=True)
@click.option(
    "--topic", "topics", multiple=True, help="Where to begin. Repeatable. Default: anywhere in the documents."
)
@click.option("--hops", type=click.IntRange(2, 4), default=2, show_default=True, help="Links that a query needs.")
@click.option("--model", default="", help="A configured model. Default: the first.")
@source_options
@run_options
def make_queries(
    slug: str,
    model: str,
    topics: tuple[str, ...],
    corpus: tuple[Path, ...],
    web: bool,
    budget: float | None,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Have a model make multi-hop queries from the study's documents, or from topics on the web."""
    study = open_study(slug)
    if not dry_run:
        _add_sources(study, corpus, web)
    settings |= {"topics": list(topics), "search": "web" if web else "documents"}
    carry_out(study, [{"kind": "query-maker", "model": model, "settings": settings}], budget, dry_run)
    if not dry_run:
        say(f"Read them on the Generate page, or screen them: pairmark generate {slug} --screen-queries MODEL")


def _tell_result(study: Study, outcome: Outcome) -> None:
    from pairmark.wire.runs import Stages

    counts = study.call("GET", "stages/", Stages)
    click.echo(f"Pairs: {counts.pairs}\nReady for annotators: {counts.ready}")
    if counts.held:
        click.echo(f"In a batch that is on hold: {counts.held}")
    if counts.waiting_for_a_rubric:
        say("The others wait for their rubrics. Start or retry those on the study's Rubrics page.")
    if outcome.has_systems and counts.unpaired:
        say(f"Queries with no pair: {counts.unpaired}. A pair needs two reports on one query, which pass any screen.")
        if outcome.behind:
            say(f"Reports are still missing from: {', '.join(outcome.behind)}.")
    if outcome.pairs_withdrawn:
        say(f"Unstarted pairs that the screen withdrew: {outcome.pairs_withdrawn}.")


COMMANDS = [generate, make_queries]
