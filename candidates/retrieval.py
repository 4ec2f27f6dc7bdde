"""Giving bare queries their passages by search, as ReportLogic does. Systems and annotators then share them."""

from django.db.models import Exists, OuterRef, QuerySet

from candidates import eligibility, searching
from candidates.jobs import FIND_PASSAGES
from candidates.models import Retrieval
from candidates.research.passages import Passage
from pairmark import ids
from pairmark.fields import as_text
from pairmark.jobs.models import Job
from pairmark.wire.research import Filled, PassagesWanted
from studies.models import Query, Report, Study
from studies.models.study import study_of


def wanted_by(study: Study) -> PassagesWanted:
    stored = Retrieval.objects.filter(study=study).values("search", "count").first()
    return PassagesWanted.model_validate(stored or {"count": 0})


def bare_queries(study: Study) -> QuerySet[Query]:
    """One that has a report stays as that report's writer saw it."""
    unwritten = eligibility.in_use(study).filter(~Exists(Report.objects.filter(query=OuterRef("pk"))))
    return unwritten.annotate(given=as_text("context")).filter(given="[]", batch__held=False)


def ask_for_passages(study: Study, wanted: PassagesWanted) -> Job:
    if wanted.count:
        searching.refuse_if_unsearchable(study, wanted.search)
    with study.writing():
        Retrieval.objects.update_or_create(study=study, defaults=wanted.model_dump())
    return FIND_PASSAGES.enqueue(study.scope, ids.digest(wanted.search, wanted.count))


def _as_context(passage: Passage) -> str:
    return f"{' '.join(filter(None, [passage.title, passage.url]))}\n\n{passage.text}".strip()


def give_passages(study: Study, query: Query) -> None:
    """If it is due some. A system calls this too, so that none writes before the query has them."""
    wanted, due = wanted_by(study), bare_queries(study).filter(pk=query.pk)
    if wanted.count and due.exists():
        found = searching.search(study, wanted.search, query.text, wanted.count)[: wanted.count]
        context = list(map(_as_context, found))
        searching.keep(study, ids.digest(context), found)
        with study.writing():
            # The digest stays, so that the same file imported again still finds this query.
            Query.objects.filter(pk__in=list(due.values_list("pk", flat=True))).update(context=context)
    query.refresh_from_db(fields=["context"])


def sources_behind(study: Study, query: Query) -> dict[int, Passage]:
    """By number, if its passages came from a search."""
    return dict(enumerate(searching.kept(study, ids.digest(query.context)) or [], 1))


def passages_job(job: Job) -> Filled:
    study, counts = study_of(job.scope), Filled()
    for query in list(bare_queries(study)) if wanted_by(study).count else []:
        give_passages(study, query)
        counts.filled += bool(query.context)
        counts.without += not query.context
    return counts
