"""Files that came through the browser or the API. They wait in the data folder to be previewed and imported."""

import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import Http404, HttpRequest
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _
from pydantic import RootModel, TypeAdapter, ValidationError

from exchange.importing import given_names, import_files
from exchange.jobs import IMPORT, Import
from pairmark import db, ids
from pairmark.errors import Conflict, UserError, as_a_command, in_a_command
from pairmark.input_files import MOST_FILES, InputFile, too_many_files
from pairmark.jobs.models import Job
from pairmark.jobs.queue import LOCK
from pairmark.wire.files import Sent
from pairmark.wire.options import Options
from pairmark.wire.summary import Summary
from studies.models import Member, Study
from studies.models.study import study_of

KEPT_SECONDS = 7 * 24 * 3600
_PATHS = TypeAdapter(list[Sent | str])


def _described(paths: str | bytes) -> list[Sent]:
    return [Sent(name=each) if isinstance(each, str) else each for each in _PATHS.validate_json(paths)]


@dataclass(frozen=True)
class Upload:
    folder: Path

    @classmethod
    def find(cls, study: Study, key: str) -> Upload:
        upload = cls(settings.DATA_DIR / "uploads" / f"{study.pk}-{key}")
        if not upload.folder.is_dir():
            raise Http404
        return upload

    @property
    def key(self) -> str:
        return self.folder.name.partition("-")[2]

    @property
    def files(self) -> list[Sent]:
        return _described((self.folder / "names.json").read_bytes())

    @property
    def sources(self) -> list[InputFile]:
        files, images = self.files, defaultdict[int | None, dict[str, Path]](dict)
        for number, file in enumerate(files):
            images[file.beside][file.name] = self.folder / str(number)
        return [
            InputFile(self.folder / str(number), file.name, file.lay_in, images[number].get, file.is_unnamed)
            for number, file in enumerate(files)
            if file.beside is None
        ]

    @property
    def rejects(self) -> Path:
        return self.folder / "rejected.jsonl"

    @property
    def imported(self) -> bool:
        return not (self.folder / "0").exists()

    def drop_files(self) -> None:
        for number in range(len(self.files)):
            (self.folder / str(number)).unlink()


def waiting_upload(study: Study, key: str) -> Upload:
    if (upload := Upload.find(study, key)).imported:
        raise Conflict(_("These files have been imported."))
    return upload


def begin_upload(study: Study) -> Upload:
    root = settings.DATA_DIR / "uploads"
    for old in root.glob("*"):
        if old.stat().st_mtime < time.time() - KEPT_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    upload = Upload(root / f"{study.pk}-{ids.public_id()}")
    upload.folder.mkdir(parents=True)
    (upload.folder / "names.json").write_text("[]")
    return upload


def add_to_upload(upload: Upload, files: Sequence[tuple[Sent, IO[bytes]]]) -> Upload:
    known = upload.files
    if len(known) + len(files) > MOST_FILES:
        raise too_many_files()
    for number, (_sent, file) in enumerate(files, len(known)):
        if isinstance(file, TemporaryUploadedFile):
            file_move_safe(file.temporary_file_path(), str(upload.folder / str(number)), allow_overwrite=True)
        else:
            (upload.folder / str(number)).write_bytes(file.read())
    (upload.folder / "names.json").write_bytes(_PATHS.dump_json([*known, *(sent for sent, _file in files)]))
    return upload


def keep_files(study: Study, request: HttpRequest, upload: Upload | None = None) -> Upload:
    """An upload loses a file's folders, so they come beside it, in `paths`: a JSON list in the files' order."""
    if not (files := request.FILES.getlist("files")):
        raise UserError(_("Choose one or more files."))
    described = [Sent(name=file.name or "") for file in files]
    if given := request.POST.get("paths"):
        try:
            described = _described(given)
        except ValidationError:
            described = []
    names = [each.name for each in described if each.beside is None]
    if len(described) != len(files) or any(name.startswith("/") or ".." in name.split("/") for name in names):
        raise UserError(_("Each file needs one path, which stays inside its folder."))
    return add_to_upload(upload or begin_upload(study), list(zip(described, files, strict=True)))


def queue_import(member: Member, upload: Upload, options: Options) -> Job:
    asker = {"member": member.pk, "language": get_language(), "in_a_command": in_a_command.get()}
    told = Import(names=given_names(upload.sources), options=options, **asker)
    return IMPORT.enqueue(member.study.scope, upload.key, told)


def import_job(job: Job) -> RootModel[Summary]:
    """After a failure the files stay, so that the import can be adjusted without sending them again."""
    study, told = study_of(job.scope), IMPORT.told(job)
    upload, options, actor = Upload.find(study, job.key), told.options, study.members.filter(pk=told.member).first()

    def report(share: float) -> None:
        if share - job.progress >= 0.02:
            job.progress = share
            with db.writing(LOCK):
                job.save(update_fields=["progress"])

    with upload.rejects.open("w") as rejects, override(told.language), as_a_command(told.in_a_command):
        summary = import_files(study, upload.sources, options, actor, report, rejects)
    if not options.dry_run:
        upload.drop_files()
    return RootModel[Summary](summary)
