"""Match-ups and their answers."""

from typing import IO, TYPE_CHECKING

import click

from config.commands import open_study, say
from config.commands.runs import carry_out, run_options
from pairmark.errors import UserError

if TYPE_CHECKING:
    from pairmark.client import Answer, Study
    from pairmark.wire.comparing import Cost

NOT_WON, NOT_ENDED = 3, 4
"""Exit statuses that a pipeline can tell from an error's."""


def _in_words(answer: Answer) -> str:
    from pairmark.wire.comparing import sentence

    counts = f"{answer['systems'][0]} won {answer['won']}, tied {answer['tied']} and lost {answer['lost']} pairs"
    state = "stopped" if answer["stopped"] else answer["state"].replace("_", " ")
    return f"{sentence(answer)}.\n{counts}. Votes: {answer['votes']}. State: {state}."


def cost_in_words(cost: Cost) -> str:
    if cost["lopsided"] == cost["most"]:
        return f"{cost['most']} votes"
    return f"about {cost['lopsided']} votes if lopsided, {cost['close']} if close, and at most {cost['most']}"


def _printed(study: Study, answer: Answer, as_json: bool, markdown: bool) -> str:
    import orjson

    from config.commands.pull_request import comment_on
    from pairmark.wire.comparing import MatchUpOut

    if markdown:
        return comment_on(answer, study.call("GET", f"match-ups/{answer['id']}/", MatchUpOut))
    return orjson.dumps(answer, option=orjson.OPT_INDENT_2).decode() if as_json else _in_words(answer)


@click.command()
@click.argument("slug")
@click.argument("x")
@click.argument("y")
@click.option("--json", "as_json", is_flag=True)
@click.option("--markdown", is_flag=True, help="Print a comment for a pull request.")
@click.option("--wait", is_flag=True, help="Return only once the match-up has ended.")
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Wait no longer, and exit with 4.")
@click.option("--require-win", is_flag=True, help="Exit with 0 only if X has won.")
def compare(
    slug: str, x: str, y: str, as_json: bool, markdown: bool, wait: bool, timeout: float | None, require_win: bool
) -> None:
    """Say whether system X beats system Y."""
    if as_json and markdown:
        raise UserError("Choose --json or --markdown.")
    study, problem = open_study(slug), ""
    try:
        answer = study.wait(x, y, timeout) if wait or timeout is not None else study.comparison(x, y)
    except TimeoutError as error:
        answer, problem = study.comparison(x, y), str(error)
    click.echo(_printed(study, answer, as_json, markdown))
    if (problem and answer["state"] == "collecting") or (require_win and answer["winner"] != x):
        say(problem or f"“{x}” has not won.")
        raise SystemExit(NOT_ENDED if answer["state"] == "collecting" else NOT_WON)


@click.group("match-up")
def match_up() -> None:
    """List, add, stop or extend match-ups."""


@match_up.command("list")
@click.argument("slug")
def match_up_list(slug: str) -> None:
    """Print each match-up's answer so far, newest first."""
    from pairmark.wire.comparing import Answer, sentence

    for answer in reversed(list(open_study(slug).listed("match-ups/", Answer))):
        click.echo(f"{sentence(answer)}. Votes: {answer['votes']}")


@match_up.command("add")
@click.argument("slug")
@click.argument("system")
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@click.option("--dry-run", is_flag=True, help="Only print what each could cost.")
def match_up_add(slug: str, system: str, others: tuple[str, ...], dry_run: bool) -> None:
    """Pair a system's reports with those of others that the study has."""
    from pairmark.wire.comparing import AddedMatchUps

    wanted = {"system": system, "against": others, "dry_run": dry_run}
    added = open_study(slug).call("POST", "match-ups/", AddedMatchUps, wanted)
    for each in added.opponents:
        click.echo(f"{system} against {each['system']}: {each['queries']} queries, {cost_in_words(each['cost'])}")
    say("This was a dry run: nothing was added." if dry_run else f"Pairs added: {added.pairs_added}")


@match_up.command("more")
@click.argument("slug")
@click.argument("x")
@click.argument("y")
@click.option("--dry-run", is_flag=True, help="Only print what it would take and give.")
def match_up_more(slug: str, x: str, y: str, dry_run: bool) -> None:
    """Ask for more precision on a match-up that has ended."""
    study = open_study(slug)
    answer = study.comparison(x, y)
    if more := answer["more"]:
        click.echo(f"About {more['votes']} more votes, for a range of about {more['low']:.0%} to {more['high']:.0%}.")
    if not (more and dry_run):
        study.send("POST", f"match-ups/{answer['id']}/", {"action": "more", "step": more["step"] if more else None})
    say("This was a dry run: nothing was asked for." if dry_run else "It is collecting votes again.")


def _stopping(action: str, about: str) -> None:
    @match_up.command(action, help=about)
    @click.argument("slug")
    @click.argument("x")
    @click.argument("y")
    def command(slug: str, x: str, y: str) -> None:
        study = open_study(slug)
        study.send("POST", f"match-ups/{study.comparison(x, y)['id']}/", {"action": action})
        click.echo(_in_words(study.comparison(x, y)))


_stopping("stop", "Hand out no more of a match-up's pairs.")
_stopping("resume", "Go on with a match-up that was stopped.")


@click.command()
@click.argument("slug")
@click.option("--model", default="", help="A configured model. Default: the first.")
@run_options
def themes(slug: str, model: str, budget: float | None, dry_run: bool) -> None:
    """Have a model name what recurs in each match-up's reasons."""
    from pairmark.wire.comparing import Answer, MatchUpOut

    carry_out(study := open_study(slug), [{"kind": "theme-finder", "model": model}], budget, dry_run)
    for answer in [] if dry_run else study.listed("match-ups/", Answer):
        if found := study.call("GET", f"match-ups/{answer['id']}/", MatchUpOut).themes:
            click.echo(f"\n{' against '.join(answer['systems'])} (model-written, from {found['reasons_read']} reasons)")
            for theme in found["themes"]:
                title = "".join(filter(str.isprintable, theme["title"]))
                click.echo(f"  {theme['stance'].capitalize()} {theme['system']}: {title} ({theme['count']})")


@click.command()
@click.argument("slug")
@click.option("-o", "--output", type=click.File("wb", lazy=True), help="A zip file for everything.")
def paper(slug: str, output: IO[bytes] | None) -> None:
    """Print a methods paragraph. With -o, also write the guidelines, every table as LaTeX and every chart as SVG."""
    from pairmark.wire.base import Words

    study = open_study(slug)
    if output:
        with study.download("paper/") as download:
            output.writelines(download.blocks)
    if paragraph := study.call("GET", "methods/", Words).text:
        click.echo(paragraph)
    else:
        say("There is nothing to describe yet, because no vote counts.")


@click.group()
def rename() -> None:
    """Give a system or a batch another name."""


@rename.command("system")
@click.argument("slug")
@click.argument("old")
@click.argument("new")
def rename_system(slug: str, old: str, new: str) -> None:
    """Rename a system, in every pair, figure and export."""
    open_study(slug).send("PUT", "system-name/", {"system": old, "name": new})
    say("Renamed.")


@rename.command("batch")
@click.argument("slug")
@click.argument("old")
@click.argument("new")
def rename_batch(slug: str, old: str, new: str) -> None:
    """Rename the latest batch that has this name."""
    from pairmark.wire.files import BatchOut

    study = open_study(slug)
    batches = {each.name: each.id for each in study.listed("batches/", BatchOut)}
    if old not in batches:
        raise UserError(
            f"There is no batch called “{old}”. The latest are: {', '.join(list(batches)[-10:]) or 'none'}."
        )
    study.send("PUT", f"batches/{batches[old]}/name/", {"name": new})
    say("Renamed.")


COMMANDS = [compare, match_up, themes, paper, rename]
