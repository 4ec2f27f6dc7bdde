from functools import partial
from typing import IO, TYPE_CHECKING

import click

from config.commands import open_study, say
from config.commands.runs import carry_out, run_options
from pairmark.errors import UserError

if TYPE_CHECKING:
    from pairmark.client import Study
    from pairmark.wire.runs import Outcome


@click.command()
@click.argument("slug")
@click.option("--model", "models", multiple=True, help="A configured model that writes reports. Each is a system.")
@click.option("--name", default="", help="The system's name, to use one model under several prompts or settings.")
@click.option("--prompt", type=click.File(encoding="utf-8-sig"), help="A file of instructions for these systems alone.")
@click.option("--temperature", type=click.FloatRange(0, 2))
@click.option("--screen-queries", metavar="MODEL", help="First drop, tag and rewrite queries.")
@click.option("--screen-reports", metavar="MODEL", help="Check the reports, and pair only the best two.")
@run_options
def generate(
    slug: str,
    models: tuple[str],
    name: str,
    prompt: IO[str] | None,
    temperature: float | None,
    screen_queries: str | None,
    screen_reports: str | None,
    budget: float | None,
    dry_run: bool,
) -> None:
    """Write reports for the queries that lack them, pair them, and write their rubrics. Needs no server."""
    screens = {of: model for of, model in (("queries", screen_queries), ("reports", screen_reports)) if model}
    if not (models or screens) or (name and len(models) != 1):
        raise UserError("Name each model that should write reports with --model. --name goes with exactly one.")
    settings = {"instructions": prompt.read() if prompt else "", "temperature": temperature}
    runs = [{"kind": "system", "model": model, "name": name, "settings": settings} for model in models]
    runs += [{"kind": "screen", "model": model, "settings": {"of": of}} for of, model in screens.items()]
    carry_out(study := open_study(slug), runs, budget, dry_run, partial(_tell_result, study))


def _tell_result(study: "Study", outcome: "Outcome") -> None:
    from pairmark.wire.runs import Stages

    counts = study.call("GET", "stages/", Stages)
    click.echo(f"Pairs: {counts.pairs}\nReady for annotators: {counts.ready}")
    if counts.ready < counts.pairs:
        say("The others wait for their rubrics. Start or retry those on the study's Rubrics page.")
    if outcome.has_systems and counts.unpaired:
        say(f"Queries with no pair: {counts.unpaired}. A pair needs two reports on one query, which pass any screen.")
        if outcome.behind:
            say(f"Reports are still missing from: {', '.join(outcome.behind)}.")
    if outcome.pairs_withdrawn:
        say(f"Unstarted pairs that the screen withdrew: {outcome.pairs_withdrawn}.")


COMMANDS = [generate]
