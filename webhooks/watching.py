"""Noticing that a batch has finished, or that something needs the owner. A job does it, so that no vote waits."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from adjudication.models import Ruling
from dashboards.next_steps import needs
from dashboards.progress import compute_progress
from pairmark.jobs.models import Job
from studies.events import Code, record
from studies.finishing import finished_state
from studies.models import Batch, State, Study, Tally
from webhooks.models import Watch

IDLE_LOOK = timedelta(hours=1)
"""Some needs come with time alone."""
SHARE_OF_TIME = 1 / 50
"""That looking may take, in a study so large that a look is slow."""


def _mark(study: Study) -> list[int | None]:
    latest = (study.events.logged(), study.votes.all(), study.notes.all(), Ruling.objects.filter(member__study=study))
    return [each.order_by("pk").values_list("pk", flat=True).last() for each in latest]


def wants_a_look(study: Study) -> bool:
    watch, now = getattr(study, "watch", None), timezone.now()
    if watch is None or watch.rests_until is None:
        return True
    return now > watch.rests_until and (watch.mark != _mark(study) or now > watch.rests_until + IDLE_LOOK)


def _finished_batches(study: Study) -> list[Batch]:
    """Those with pairs to label, none of which waits for a vote or a ruling."""
    tallies = Tally.objects.filter(study=study, batch=OuterRef("pk")).exclude(state=State.GOLD)
    waiting = tallies.filter(Q(state__in=[State.OPEN, State.SPLIT]) | ~Q(review=""))
    return list(study.batches.filter(Exists(tallies), ~Exists(waiting), published=True).order_by("pk"))


def begin_watching(study: Study) -> None:
    """Batches that are finished already are no news."""
    finished = [batch.pk for batch in _finished_batches(study)]
    with study.writing():
        Watch.objects.update_or_create(study=study, defaults={"finished_batches": finished, "needs": [], "mark": []})


def look_job(job: Job) -> None:
    if (study := Study.objects.filter(pk=int(job.key)).first()) is None:
        return
    started = timezone.now()
    with finished_state(study):
        mark, finished = _mark(study), _finished_batches(study)
        needed = {text: count for text, count, _url in needs(study, compute_progress(study), with_runs=False)}
    with study.writing():
        watch = Watch.objects.get_or_create(study=study)[0]
        for batch in (each for each in finished if each.pk not in watch.finished_batches):
            record(study, None, Code.BATCH_FINISHED, batch.name)
        for text in (each for each in needed if each not in watch.needs):
            record(study, None, Code.OWNER_NEEDED, f"{text}: {needed[text]}" if needed[text] else text)
        watch.finished_batches, watch.needs, watch.mark = [batch.pk for batch in finished], list(needed), mark
        watch.rests_until = started + (timezone.now() - started) / SHARE_OF_TIME
        watch.save()
