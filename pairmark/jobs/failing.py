"""Stopping a run that pays for nothing but failures."""

from django.db.models import Q
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from pairmark import db
from pairmark.jobs.kinds import declared
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import LOCK, pause_run

AT_THE_START = 5
LATER = 20


def _failures_in_a_row(run: Run) -> int:
    """0 unless there are too many. Failures come back sooner than replies, so jobs that are still running count too."""
    running, since_start = Q(state=Job.State.RUNNING), Q(finished_at__gte=run.started_at or run.created_at)
    finished = run.jobs.filter(since_start, state__in=[Job.State.DONE, Job.State.FAILED])
    if not finished.filter(state=Job.State.DONE).exists():
        first = run.jobs.filter(running | since_start).order_by("priority", "pk").values_list("state", flat=True)
        if list(first[:AT_THE_START]) == [Job.State.FAILED] * AT_THE_START:
            return AT_THE_START
    too_many = LATER + run.jobs.filter(running).count()
    latest = finished.order_by("-finished_at").values_list("state", flat=True)
    return too_many if list(latest[:too_many]) == [Job.State.FAILED] * too_many else 0


def halt(job: Job, run: Run, cause: str) -> None:
    """Pause the job's run for a cause that somebody has to deal with."""
    with db.writing(LOCK):
        if pause_run(run, cause) and (after_halt := declared()[job.kind].after_halt):
            import_string(after_halt)(job)


def pause_if_failing(job: Job, error: str) -> None:
    """After a job has failed. Call inside the jobs' lock."""
    run = Run.objects.filter(pk=job.run_id or 0, state=Run.State.RUNNING).first()
    if run and run.jobs.filter(state=Job.State.QUEUED).exists() and (count := _failures_in_a_row(run)):
        message = _("%(n)d in a row failed, so the run stopped before it spent more. The last: %(cause)s")
        halt(job, run, message % {"n": count, "cause": error})
