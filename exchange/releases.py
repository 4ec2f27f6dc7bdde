"""Freezing labels, statistics, protocol and study report as a dataset folder."""

import hashlib
import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import orjson
from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from dashboards.filters import Filters
from dashboards.report import render_report
from dashboards.snapshots import fresh_figures
from exchange.exporting import export
from exchange.jobs import RELEASE, NewRelease
from exchange.label_exports import Selection, chosen_votes
from exchange.models import Release
from pairmark import db
from pairmark.errors import Conflict, UserError
from pairmark.jobs.models import Job
from people.entry import answer_totals
from studies.attachments import figure_names, folder_of
from studies.events import Code, record
from studies.finishing import catch_up, finished_state
from studies.guidelines import guidelines_text
from studies.models import Member, Study
from studies.models.study import study_of
from studies.splits import SPLITS


def check_release(study: Study, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}", name):
        raise UserError(_("A release's name is 1 to 50 letters, digits, dots, hyphens or underscores, such as v1.0."))
    if study.releases.filter(name=name).exists():
        raise Conflict(_("A release called “%(name)s” exists, and a release never changes.") % {"name": name})
    if not Selection().labelled(study).exists():
        raise UserError(_("There are no labels to release yet."))


def queue_release(member: Member, name: str, free_text: bool) -> Job:
    check_release(member.study, name)
    return RELEASE.enqueue(member.study.scope, name, NewRelease(free_text=free_text, member=member.pk))


def release_job(job: Job) -> None:
    study, told = study_of(job.scope), RELEASE.told(job)
    if not study.releases.filter(name=job.key).exists():
        make_release(study, job.key, told.free_text, study.members.filter(pk=told.member or 0).first())


@contextmanager
def tidy_releases() -> Iterator[Path]:
    """The releases' folder, for one process at a time. What no release names, such as a killed one's file, goes."""
    folder = settings.DATA_DIR / "releases"
    folder.mkdir(exist_ok=True)
    with db.exclusive("releases"):
        try:
            yield folder
        finally:
            for stray in set(folder.iterdir()) - {release.path for release in Release.objects.all()}:
                if stray.is_dir():
                    shutil.rmtree(stray)
                else:
                    stray.unlink()


def make_release(study: Study, name: str, free_text: bool, actor: Member | None = None) -> Release:
    catch_up(study)
    check_release(study, name)
    release = Release(study=study, name=name, free_text=free_text)
    with tidy_releases() as folder:
        partial = folder / "partial"
        with partial.open("w+b") as file:
            _write(release, file)
            file.flush()
            os.fsync(file.fileno())
            release.size = file.tell()
            file.seek(0)
            release.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        with study.writing():
            check_release(study, name)
            partial.replace(release.path)
            release.save()
            record(study, actor, Code.RELEASE_MADE, name)
    return release


def _write(release: Release, file: IO[bytes]) -> None:
    study = release.study
    with finished_state(study), zipfile.ZipFile(file, "w") as archive:
        top = f"{study.slug}-{release.name}"
        release.labels = Selection().labelled(study).count()
        sums = [
            f"{_add(archive, f'{top}/{path}', blocks)}  {path}\n"
            for path, blocks in _files(study, release.name, release.free_text)
        ]
        _add(archive, f"{top}/SHA256SUMS", ["".join(sums).encode()])


def _add(archive: zipfile.ZipFile, path: str, blocks: Iterable[bytes]) -> str:
    checksum = hashlib.sha256()
    with archive.open(path, "w", force_zip64=True) as entry:
        for block in blocks:
            checksum.update(block)
            entry.write(block)
    return checksum.hexdigest()


def _by_split(rows: QuerySet[Any], column: str) -> dict[str, int]:
    """How many rows each split has, if any: `datasets` refuses an empty one."""
    counts = dict(rows.values_list(column).annotate(Count("pk")))
    return {split: counts[split] for split in SPLITS if split in counts}


def _files(study: Study, name: str, free_text: bool) -> Iterator[tuple[str, Iterable[bytes]]]:
    labelled = Selection().labelled(study)
    configs = {
        "gold": _by_split(labelled, "pair__query__split"),
        "dpo": _by_split(labelled.exclude(label="tie"), "pair__query__split"),
        "votes": _by_split(chosen_votes(study, Selection()), "tally__pair__query__split"),
    }
    for split in SPLITS:
        selection = Selection.model_validate({"split": split, "free_text": free_text})
        for config in (config for config, splits in configs.items() if split in splits):
            yield f"{config}/{split}.parquet", export(study, config, "parquet", selection)
    with_extras = labelled.filter(Q(pair__a__extras__isnull=False) | Q(pair__b__extras__isnull=False))
    both = with_extras.values_list("pair__a__extras", "pair__b__extras")
    for figure in sorted(set(figure_names(chain.from_iterable(both.iterator())))):
        yield f"figures/{figure}", [(folder_of(study) / figure).read_bytes()]
    with timezone.override("UTC"):
        figures = fresh_figures(study, Filters())
    del figures["choices"]  # The filters' menus, which name people.
    protocol: dict[str, object] = {"protocol": study.protocol.model_dump(), "version": study.protocol_version}
    yield "statistics.json", [orjson.dumps(figures, option=orjson.OPT_INDENT_2)]
    yield "protocol.json", [orjson.dumps(protocol | {"guidelines": guidelines_text(study)}, option=orjson.OPT_INDENT_2)]
    if totals := answer_totals(study):
        yield "questionnaire.json", [orjson.dumps(totals, option=orjson.OPT_INDENT_2)]
    yield "report.html", [render_report(study, figures).encode()]
    context = {"study": study, "name": name, "figures": figures, "free_text": free_text, "demo": settings.DEMO}
    context["configs"] = {config: splits for config, splits in configs.items() if splits}
    yield "README.md", [render_to_string("exchange/card.md", context).encode()]
