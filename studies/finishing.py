"""Work that changes many labels in many transactions, such as a recount. Nothing leaves the product halfway through it.

Such work is a job that is queued in the transaction that calls for it. Whoever needs its result first does it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps

from django.db.models import QuerySet

from pairmark import db
from pairmark.jobs.kinds import declared, with_trait
from pairmark.jobs.models import Job
from pairmark.jobs.queue import LOCK
from studies.jobs import Trait
from studies.models import Study
from studies.models.study import study_of


def unfinished(study: Study) -> QuerySet[Job]:
    jobs = Job.objects.filter(scope=study.scope, kind__in=with_trait(Trait.CHANGES_LABELS))
    return jobs.exclude(state=Job.State.DONE).order_by("pk")


def done_once(work: Callable[[Study, Job], None]) -> Callable[[Job], None]:
    """For the handler of such a job: a second process waits for the first, and then finds nothing to do."""

    @wraps(work)
    def handler(job: Job) -> None:
        study = study_of(job.scope)
        with study.importing():
            if Job.objects.filter(pk=job.pk).exists():
                study.refresh_from_db()
                with db.unsynced():  # The job's own end is an ordinary commit.
                    work(study, job)
                with db.writing(LOCK):
                    Job.objects.filter(pk=job.pk).delete()

    return handler


def catch_up(study: Study) -> None:
    for job in unfinished(study):
        declared()[job.kind].run(job)


@contextmanager
def finished_state(study: Study) -> Iterator[None]:
    """A snapshot of the database in which no such work is pending."""
    while True:
        with db.snapshot():
            if not unfinished(study).exists():
                study.refresh_from_db()
                yield
                return
        catch_up(study)
