"""Files in and out."""

import tempfile
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from config.commands import key_values, open_study, say
from config.commands.comparing import cost_in_words
from pairmark.errors import UserError, parsed

if TYPE_CHECKING:
    from pairmark.client import Study
    from pairmark.wire.comparing import ComingMatchUp
    from pairmark.wire.files import Preview, ReleaseOut

FILE_TYPES = {"jsonl": "jsonl", "csv": "csv", "xlsx": "xlsx", "excel": "xlsx", "parquet": "parquet"}


def _say_costs(match_ups: list[ComingMatchUp]) -> None:
    for each in match_ups:
        say(f"{' against '.join(each['systems'])}: {cost_in_words(each['cost'])}")


def _say_how_read(study: Study, coming: Preview) -> None:
    for file in coming["files"]:
        say(f"{file['name']}: {file['layout'] or '?'} ({', '.join(f'{k}={v}' for k, v in file['mapping'].items())})")
    for document in coming["documents"]:
        fate = document["problem"] or document["left_out"] or f"{document['system']}, query {document['query_id']}"
        say(f"{document['name']}: {fate}")
    if coming["match_ups"] and study.info().compares:
        _say_costs(coming["match_ups"])


@click.command("import")
@click.argument("slug")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--map", "mapping", multiple=True, metavar="[FILE:]FIELD=COLUMN", help="Take a field from another column."
)
@click.option("--encoding", help="For text files that are not Unicode, such as cp1252 or gb18030.")
@click.option("--gold", is_flag=True, help="Treat the files' preferences as gold answers, not as prior labels.")
@click.option("--system", default="", metavar="NAME", help="Whose the reports are. Default: their files' names.")
@click.option("--baseline", multiple=True, metavar="SYSTEM", help="Pair reports only with this system's. Repeatable.")
@click.option("--sample", default=0, metavar="N", help="Make only N pairs for each query, balanced over systems.")
@click.option("--person", "people", multiple=True, metavar="NAME", help="A voter who is a person, whatever the name.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="A voter that is a model, and so never counts.")
@click.option("--rejects", type=click.File("w", lazy=True), help="Import the good records, and write the rest here.")
@click.option("--by-people", is_flag=True, help="Put rubrics in the experiment's “imported” arm.")
@click.option("--dry-run", is_flag=True, help="Show how the files are read, check and count, and keep nothing.")
def import_(slug: str, files: tuple[Path], gold: bool, by_people: bool, rejects: IO[str] | None, **given: Any) -> None:
    """Import pairs, reports, queries, rubrics or votes as one batch, from files, folders or zips."""
    from pairmark.input_files import InputFile
    from pairmark.wire.options import Options, parse_mapping

    given |= {"mapping": parse_mapping(given["mapping"]), "preference": "gold" if gold else "prior"}
    options = parsed(Options, given | {"skip_bad": rejects is not None, "rubric_arm": "imported" if by_people else ""})
    study, sources = open_study(slug), list(map(InputFile.in_place, files))
    summary = study.take_in(sources, options, rejects, partial(_say_how_read, study) if options.dry_run else None)
    for label, found in (*summary.lines(), *summary.names()):
        click.echo(f"{label}: {found}")
    _say_costs(summary.match_ups)
    if options.dry_run:
        say("This was a dry run: nothing was kept.")


@click.command()
@click.argument("slug")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def undo(slug: str, dry_run: bool) -> None:
    """Undo the latest batch, if nobody has voted on it."""
    from pairmark.wire.files import BatchOut, Undone

    study = open_study(slug)
    if (batch := max(study.listed("batches/", BatchOut), key=lambda each: each.id, default=None)) is None:
        raise UserError("The study has no batch.")
    for label, count in study.call("GET", f"batches/{batch.id}/undoing/", Undone).facts.items():
        say(f"{label}: {count}")
    if not dry_run:
        study.send("DELETE", f"batches/{batch.id}/", {"confirm": True})
    say(f"This was a dry run: “{batch.name}” stays." if dry_run else f"Undid “{batch.name}”.")


@click.command()
@click.argument("slug")
@click.option(
    "--format",
    "name",
    default="gold",
    show_default=True,
    help="gold, votes, pairs, rubrics, dpo, dpo-messages, openai, verdicts, scores, judge-training, "
    "judge-labels, rubric-training, writer-training or key.",
)
@click.option("--type", "file_type", help="jsonl, csv, xlsx or parquet. Default: by the output's name, else jsonl.")
@click.option(
    "--filter", "filters", multiple=True, metavar="KEY=VALUE", help="batch, topic, language, system, split or teachers."
)
@click.option("--free-text/--no-free-text", default=True, help="Whether to include reasons and notes.")
@click.option("-o", "--output", type=click.File("wb", lazy=True), default="-")
def export(
    slug: str, name: str, file_type: str | None, filters: tuple[str, ...], free_text: bool, output: IO[bytes]
) -> None:
    """Write labels, votes, pairs, rubrics or training data."""
    if name in FILE_TYPES:
        name, file_type = "gold", name
    file_type = file_type or FILE_TYPES.get(str(output.name).rpartition(".")[2].lower(), "jsonl")
    wanted = key_values(filters) | {"type": FILE_TYPES.get(file_type, file_type), "free_text": free_text}
    open_study(slug).export(name, output, **wanted)


def _release_named(study: Study, name: str) -> ReleaseOut | None:
    from pairmark.wire.files import ReleaseOut

    return next((each for each in study.listed("releases/", ReleaseOut) if each.name == name), None)


def _fetch_release(study: Study, name: str, output: Path) -> None:
    is_zip = output.suffix == ".zip"
    with (
        study.download(f"releases/{name}/") as download,
        output.open("wb") if is_zip else tempfile.TemporaryFile() as file,
    ):
        file.writelines(download.blocks)
        if not is_zip:
            _unpack(file, output)


def _unpack(file: IO[bytes], folder: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            entry.filename = entry.filename.partition("/")[2]
            archive.extract(entry, folder)


@click.command()
@click.argument("slug")
@click.argument("name")
@click.option("--free-text/--no-free-text", default=False, help="Whether a new release includes reasons and notes.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A .zip file, or a folder to put its files in.")
def release(slug: str, name: str, free_text: bool, output: Path | None) -> None:
    """Freeze a named release, or fetch it if it exists."""
    from pairmark.wire.base import JobOut
    from pairmark.wire.files import NewRelease

    study = open_study(slug)
    while (found := _release_named(study, name)) is None:
        study.finish(study.call("POST", "releases/", JobOut, NewRelease(name=name, free_text=free_text)))
    say(f"Release {name}, frozen on {found.created_at:%Y-%m-%d %H:%M} UTC. Labels: {found.labels:,}")
    if output:
        _fetch_release(study, name, output)
    click.echo(found.sha256)


COMMANDS = [import_, undo, export, release]
