"""A study's own documents, which its searches go through by default."""

import hashlib
import re
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from django.db.models import Count, Max, QuerySet
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _

from candidates.jobs import ADD_DOCUMENTS, Asker
from candidates.models import StoredPassage
from candidates.research.passages import Passage, passages_of
from exchange.documents.converting import convert
from exchange.documents.parsing import AT_ONCE
from exchange.documents.tree import DOCUMENTS, every_file, unknown_type
from exchange.reading import BadRecord
from exchange.uploads import Upload
from pairmark import db
from pairmark.chunks import in_chunks
from pairmark.errors import UserError
from pairmark.input_files import IMAGES, InputFile, suffix_of
from pairmark.jobs.models import Job
from pairmark.wire.research import CorpusChange
from studies.events import Code, record
from studies.models import Member, Study
from studies.models.study import study_of

if TYPE_CHECKING:
    from candidates.research.index import Index

MOST_PASSAGES = 200_000
_TITLE = re.compile(r"\A\s*(?:---\n(?:.*\n){0,30}?---\n\s*)?#{1,2} +(.{1,200})$", re.M)
_indexing = threading.Lock()


def passages_in(study: Study) -> QuerySet[StoredPassage]:
    return StoredPassage.objects.filter(document__study=study)


def _digest(file: InputFile) -> str:
    with file.path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:32]


def _read(file: InputFile) -> list[Passage] | str:
    """Or why it cannot be read."""
    try:
        text = re.sub(r"\r\n?", "\n", convert(file, None).text)
    except BadRecord as error:
        if isinstance(error.__cause__, UnicodeError):
            return _("%(file)s is not UTF-8 text. Save it as that, and add it again.") % {"file": file.name}
        return str(error)
    title = heading[1].strip(" *#") if (heading := _TITLE.match(text)) else PurePosixPath(file.name).stem
    body = text[heading.end() :] if heading else text
    return passages_of(title[:200], "", body) or _("%(file)s has no text.") % {"file": file.name}


def _refuse_namesakes(files: Iterable[InputFile]) -> None:
    for name, count in Counter(each.name for each in files).most_common(1):
        if count > 1:
            problem = _("Two different files are called %(file)s. Add the folder that holds both, or rename one.")
            raise UserError(problem % {"file": name})


def _store(study: Study, name: str, digest: str, passages: list[Passage]) -> bool:
    """Returns whether it replaced another."""
    with db.writing(f"corpus:{study.pk}"):
        gone, _by_model = study.documents.filter(name=name).delete()
        document = study.documents.create(name=name, title=passages[0].title, digest=digest)
        StoredPassage.objects.bulk_create(StoredPassage(document=document, text=each.text) for each in passages)
    return bool(gone)


def add_documents(study: Study, actor: Member | None, sources: Sequence[InputFile]) -> CorpusChange:
    """One that has an earlier one's name replaces it. One that cannot be read keeps no other out."""
    change, known = CorpusChange(), set(study.documents.values_list("digest", flat=True))
    room = MOST_PASSAGES - passages_in(study).count()
    with every_file(sources) as files, ThreadPoolExecutor(AT_ONCE) as pool, db.unsynced():
        texts = [each for each in files if suffix_of(each.name) in DOCUMENTS]
        others = (each for each in files if suffix_of(each.name) not in (*DOCUMENTS, *IMAGES))
        change.left_out = [str(unknown_type(each)) for each in others]
        distinct = {_digest(each): each for each in texts}
        _refuse_namesakes(distinct.values())
        new = {digest: each for digest, each in distinct.items() if digest not in known}
        change.unchanged, context = len(texts) - len(new), copy_context()
        read = pool.map(lambda each: context.copy().run(_read, each), new.values())
        for (digest, file), found in zip(new.items(), read, strict=True):
            if isinstance(found, str):
                change.left_out.append(found)
            elif (room := room - len(found)) < 0:
                pool.shutdown(cancel_futures=True)
                raise UserError(_("A study's documents can have up to %(n)s passages.") % {"n": f"{MOST_PASSAGES:,}"})
            elif _store(study, file.name[-500:], digest, found):
                change.replaced += 1
            else:
                change.added += 1
    stored = change.added + change.replaced
    if not (stored or change.unchanged):
        raise UserError(change.left_out[0] if change.left_out else _("Choose one or more files."))
    if stored:
        with study.writing():  # An ordinary commit, which syncs the documents too.
            record(study, actor, Code.DOCUMENTS_CHANGED, f"+{stored}")
    return change


def queue_documents(member: Member, upload: Upload) -> Job:
    return ADD_DOCUMENTS.enqueue(member.study.scope, upload.key, Asker(member=member.pk, language=get_language()))


def documents_job(job: Job) -> CorpusChange:
    study, told = study_of(job.scope), ADD_DOCUMENTS.told(job)
    upload = Upload.find(study, job.key)
    with override(told.language):
        change = add_documents(study, study.members.filter(pk=told.member).first(), upload.sources)
    upload.drop_files()
    return change


def remove_documents(study: Study, actor: Member | None) -> None:
    """Reports keep the passages that they cite."""
    for chunk in in_chunks(study.documents.all(), 20):
        with db.writing(f"corpus:{study.pk}"):
            study.documents.filter(pk__in=chunk).delete()
    with study.writing():
        record(study, actor, Code.DOCUMENTS_CHANGED, "0")


def edition_of(study: Study) -> tuple[int, int]:
    """It changes whenever the documents do."""
    found = study.documents.aggregate(count=Count("pk"), last=Max("pk", default=0))
    return found["count"], found["last"]


@lru_cache(maxsize=2)
def _index(study: Study, edition: object) -> Index:
    from candidates.research.index import Index

    rows = passages_in(study).order_by("pk").values_list("pk", "document__title", "text")
    return Index((pk, f"{title}\n{text}") for pk, title, text in rows.iterator())


def search_documents(study: Study, words: str, count: int) -> list[Passage]:
    with _indexing:
        index = _index(study, (study.created_at, edition_of(study)))
    best = index.find(words, count)
    found = passages_in(study).select_related("document").in_bulk(best)
    return [Passage(found[pk].document.title, "", found[pk].text) for pk in best if pk in found]
