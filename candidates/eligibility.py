"""Which queries get reports written, and which reports are candidates for a pair."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from candidates.jobs import ADVANCE, Advance
from candidates.models import QueryScreening
from pairmark import ids
from pairmark.jobs.models import Run
from studies.models import Event, Query, Report, Study
from studies.runs.kinds import RunKind

Use = QueryScreening.Use
CANDIDATE = Q(pooled=True) | Q(origin__isnull=False)


def open_queries(study: Study) -> QuerySet[Query]:
    """A query that came in a file of pairs has its pairs."""
    in_pairs = Report.objects.filter(query=OuterRef("pk"), pooled=False, origin__isnull=True)
    # By batch, SQLite reads them in the order that they are stored in, which is twice as fast as by study.
    return Query.objects.filter(~Exists(in_pairs), batch__study=study, batch__published=True)


def originals(study: Study) -> QuerySet[Query]:
    return open_queries(study).filter(rewrite_of=None)


def candidates(study: Study) -> QuerySet[Report]:
    return Report.objects.filter(CANDIDATE, batch__study=study, batch__published=True)


def unscreened(study: Study) -> QuerySet[Query]:
    """One that has reports already is left as it is."""
    return originals(study).filter(~Exists(candidates(study).filter(query=OuterRef("pk"))), screening=None)


def in_use(study: Study) -> QuerySet[Query]:
    """The wording in use of each query that is not dropped, including those that still await screening."""
    original = Q(rewrite_of=None) & (Q(screening=None) | Q(screening__use=Use.ORIGINAL))
    return open_queries(study).filter(original | Q(rewrite_of__use=Use.REWRITE))


def active(study: Study, kind: RunKind) -> QuerySet[Run]:
    return Run.objects.filter(scope=study.scope, kind=kind.name).exclude(state=Run.State.CANCELLED).order_by("pk")


def request_advance(study: Study, query_id: int | None = None) -> None:
    """Of one query, or of all. A job of its own each time, because one that is running may have looked already."""
    ADVANCE.enqueue(study.scope, ids.public_id(), Advance(query_id=query_id))


def after_batch(event: Event) -> None:
    """Reports that come or go can change which two are the best of a screened query."""
    if event.study.queries.filter(curated=True).exists():
        request_advance(event.study)
