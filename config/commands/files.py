"""Files in and out."""

import os
import shutil
import zipfile
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from config.commands import key_values, load_study, say
from config.commands.comparing import cost_in_words

if TYPE_CHECKING:
    from exchange.preview import Preview
    from studies.models import Study

FILE_TYPES = {"jsonl": "jsonl", "csv": "csv", "xlsx": "xlsx", "excel": "xlsx", "parquet": "parquet"}


def _say_how_read(study: "Study", coming: "Preview") -> None:
    for file in coming["files"]:
        say(f"{file['name']}: {file['layout'] or '?'} ({', '.join(f'{k}={v}' for k, v in file['mapping'].items())})")
    for document in coming["documents"]:
        fate = document["problem"] or document["left_out"] or f"{document['system']}, query {document['query_id']}"
        say(f"{document['name']}: {fate}")
    for each in coming["match_ups"] if study.protocol.compares else []:
        say(f"{' against '.join(each['systems'])}: {cost_in_words(each['cost'])}")


def _say_costs(study: "Study") -> None:
    """Of the match-ups that the latest batch has pairs in."""
    from comparisons.findings import count_queries, match_ups_of
    from comparisons.precision import cost_of

    for match_up in match_ups_of(study).filter(tallies__batch=study.batches.latest("pk")).distinct():
        say(f"{' against '.join(match_up.systems)}: {cost_in_words(cost_of(study, count_queries(study, match_up)))}")


@click.command("import")
@click.argument("slug")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--map", "mapping", multiple=True, metavar="[FILE:]FIELD=COLUMN", help="Take a field from another column."
)
@click.option("--encoding", help="For text files that are not Unicode, such as cp1252 or gb18030.")
@click.option("--gold", is_flag=True, help="Treat the files' preferences as gold answers, not as prior labels.")
@click.option("--baseline", multiple=True, metavar="SYSTEM", help="Pair reports only with this system's. Repeatable.")
@click.option("--sample", default=0, metavar="N", help="Make only N pairs for each query, balanced over systems.")
@click.option("--person", "people", multiple=True, metavar="NAME", help="A voter who is a person, whatever the name.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="A voter that is a model, and so never counts.")
@click.option("--rejects", type=click.File("w", lazy=True), help="Import the good records, and write the rest here.")
@click.option("--by-people", is_flag=True, help="Put rubrics in the experiment's “imported” arm.")
@click.option("--dry-run", is_flag=True, help="Show how the files are read, check and count, and keep nothing.")
def import_(slug: str, files: tuple[Path], gold: bool, by_people: bool, rejects: IO[str] | None, **given: Any) -> None:
    """Import pairs, reports, queries, rubrics or votes as one batch, from files, folders or zips."""
    study = load_study(slug)
    from exchange.importing import import_files
    from exchange.options import Options, parse_mapping
    from exchange.preview import preview
    from exchange.reading import InputFile
    from pairmark.errors import in_a_command, parsed

    in_a_command.set(True)
    given |= {"mapping": parse_mapping(given["mapping"]), "preference": "gold" if gold else "prior"}
    options = parsed(Options, given | {"skip_bad": rejects is not None, "rubric_arm": "imported" if by_people else ""})
    sources = [InputFile(path, Path(os.path.abspath(path)).name, in_place=True) for path in files]
    if options.dry_run:
        _say_how_read(study, preview(study, sources, options))

    shown = 0
    is_small = all(path.is_file() and path.stat().st_size < 100_000 for path in files)

    def progress(share: float) -> None:
        nonlocal shown
        if shown < int(share * 10) < 10 and not is_small:
            shown = int(share * 10)
            say(f"Read {shown * 10}%")

    summary = import_files(study, sources, options, progress=progress, rejects=rejects)
    for label, found in (*summary.lines(), *summary.names()):
        click.echo(f"{label}: {found}")
    if options.dry_run:
        say("This was a dry run: nothing was kept.")
    elif study.protocol.compares and summary.pairs:
        _say_costs(study)


@click.command()
@click.argument("slug")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def undo(slug: str, dry_run: bool) -> None:
    """Undo the latest batch, if nobody has voted on it."""
    study = load_study(slug)
    from exchange.undoing import Undoing, undo_batch

    batch = study.batches.filter(published=True).order_by("pk").last()
    if batch is None:
        raise click.ClickException("The study has no batch.")
    undoing = Undoing(batch)
    undoing.refuse_if_worked_on()
    for label, count in undoing.facts():
        say(f"{label}: {count}")
    if not dry_run:
        undo_batch(batch, None)
    say(f"This was a dry run: “{batch.name}” stays." if dry_run else f"Undid “{batch.name}”.")


@click.command()
@click.argument("slug")
@click.option(
    "--format",
    "name",
    default="gold",
    show_default=True,
    help="gold, votes, pairs, rubrics, dpo, dpo-messages, openai, verdicts, scores, judge-training, "
    "rubric-training or key.",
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
    study = load_study(slug, when_archived=True)
    from dashboards.progress import why_no_labels
    from exchange import exporting
    from exchange.label_exports import Selection
    from pairmark.errors import parsed
    from studies.finishing import finished_state

    if name in FILE_TYPES:
        name, file_type = "gold", name
    file_type = file_type or FILE_TYPES.get(str(output.name).rpartition(".")[2].lower(), "jsonl")
    selection = parsed(Selection, key_values(filters, list(Selection.model_fields)) | {"free_text": free_text})
    with finished_state(study):
        for block in exporting.export(study, name, FILE_TYPES.get(file_type, file_type), selection):
            output.write(block)
        for step, count in selection.distilled(study).lines() if name == "judge-training" else []:
            say(f"{step}: {count}")
        left_out = exporting.left_out(study, name, selection)
    if exporting.FORMATS[name].from_labels:
        say(f"Ties left out: {left_out.ties}")
    if left_out.test_split:
        say(f"Labels in the test split left out: {left_out.test_split}. They come with --filter split=test.")
    if (name == "gold" or exporting.FORMATS[name].from_labels) and (why := why_no_labels(study)):
        say(why)
        if study.protocol.votes_per_pair > 1 and not study.protocol.compares:
            say(f"If you are working alone: pairmark study set {slug} votes_per_pair=1")


@click.command()
@click.argument("slug")
@click.argument("name")
@click.option("--free-text/--no-free-text", default=False, help="Whether a new release includes reasons and notes.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A .zip file, or a folder to put its files in.")
def release(slug: str, name: str, free_text: bool, output: Path | None) -> None:
    """Freeze a named release, or fetch it if it exists."""
    study = load_study(slug, when_archived=True)
    from exchange.releases import make_release

    found = study.releases.filter(name=name).first() or make_release(study, name, free_text)
    say(f"Release {name}: {found.labels:,} labels, frozen on {found.created_at:%Y-%m-%d %H:%M} UTC.")
    if output and output.suffix == ".zip":
        shutil.copyfile(found.path, output)
    elif output:
        with zipfile.ZipFile(found.path) as archive:
            for entry in archive.infolist():
                entry.filename = entry.filename.partition("/")[2]
                archive.extract(entry, output)
    click.echo(found.sha256)


COMMANDS = [import_, undo, export, release]
