"""A study's searches. The same words always get the same passages, so that systems have the same evidence."""

from django.utils.translation import gettext as _

from candidates import corpus
from candidates.models import Found
from candidates.research import web
from candidates.research.passages import Passage
from pairmark import db, ids
from pairmark.errors import StopRun, TryLater, with_flags
from pairmark.jobs import ending
from pairmark.wire.research import Corpus, Where
from studies.models import Study

RESULTS = 5
"""Passages of the documents, or pages of the web, for each search."""


def corpus_of(study: Study) -> Corpus:
    counts = {"documents": study.documents.count(), "passages": corpus.passages_in(study).count()}
    try:
        return Corpus(has_web=web.configured() is not None, **counts)
    except StopRun:  # Whoever chooses it is told what is wrong.
        return Corpus(has_web=True, **counts)


def _service() -> web.Service:
    if service := web.configured():
        return service
    raise StopRun(_("No web search is configured. The operator sets PAIRMARK_SEARCH_PROVIDER and its address or key."))


def refuse_if_unsearchable(study: Study, where: Where) -> None:
    if where == "web":
        _service()
    elif not study.documents.exists():
        raise StopRun(with_flags(_("The study has no documents to search. Add some first."), "--corpus FOLDER"))


def kept(study: Study, digest: str) -> list[Passage] | None:
    found = study.searches.filter(digest=digest).first()
    return [Passage(*each) for each in found.passages] if found else None


def keep(study: Study, digest: str, passages: list[Passage], from_web: bool = False) -> list[Passage]:
    """Of two that come at once, both get the first."""
    with db.writing(f"searches:{study.pk}"):
        stored = {"from_web": from_web, "passages": list(map(list, passages))}
        found = Found.objects.get_or_create(study=study, digest=digest, defaults=stored)[0]
    return [Passage(*each) for each in found.passages]


def _on_the_web(study: Study, words: str, count: int) -> list[Passage]:
    if study.searches.filter(from_web=True).count() >= (service := _service()).study_cap:
        problem = _(
            "This study has made the %(n)d web searches that it may. The operator can raise PAIRMARK_SEARCH_STUDY_CAP."
        )
        raise StopRun(problem % {"n": service.study_cap})
    db.release()
    return service.search_patiently(words, count, _wait_unless_ending)


def _wait_unless_ending(seconds: float) -> None:
    if ending.asked.wait(seconds):
        raise TryLater("")


def search(study: Study, where: Where, words: str, count: int = RESULTS) -> list[Passage]:
    """The same documents always give the same passages, so only the web's are stored."""
    refuse_if_unsearchable(study, where)
    if where == "documents":
        return corpus.search_documents(study, words, count)
    digest = ids.digest(_service().url, " ".join(words.casefold().split()), count)
    passages = kept(study, digest)
    return keep(study, digest, _on_the_web(study, words, count), from_web=True) if passages is None else passages
