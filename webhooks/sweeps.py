"""Queueing the webhooks' jobs. These run often, so they are a few small queries."""

from datetime import timedelta

from django.utils import timezone

from pairmark import db
from pairmark.jobs import queue
from pairmark.jobs.models import Job
from studies.models import Study
from webhooks.hooks import LOCK
from webhooks.jobs import DELIVER, LOOK, SCOPE
from webhooks.models import Delivery, Hook
from webhooks.watching import wants_a_look

IN_HAND = timedelta(minutes=10)
"""After this, a delivery whose job was lost gets another."""
LOGGED = timedelta(days=30)


def request_delivery(delivery: Delivery) -> Job:
    """Each hook has its own lane, so that a receiver which hangs holds up no other."""
    with db.writing(LOCK):
        Delivery.objects.filter(pk=delivery.pk, state=Delivery.State.WAITING).update(due_at=timezone.now() + IN_HAND)
    return DELIVER.enqueue(SCOPE, delivery.pk, priority=delivery.pk, lane=f":{delivery.hook_id}")


def request_deliveries() -> None:
    for delivery in Delivery.objects.filter(due_at__lte=timezone.now()).only("hook").order_by("due_at")[:100]:
        request_delivery(delivery)


def _tidy() -> None:
    now = timezone.now()
    old_jobs = Job.objects.filter(scope=SCOPE, finished_at__lt=now - timedelta(minutes=5))
    for old, lock in (
        (old_jobs, queue.LOCK),
        (Delivery.objects.filter(due_at=None, created_at__lt=now - LOGGED), LOCK),
    ):
        if old.exists():
            with db.writing(lock):
                old.delete()


def request_looks() -> None:
    if not (covered := set(Hook.objects.values_list("study", flat=True))):
        return
    _tidy()
    going = Study.objects.filter(status__in=[Study.Status.OPEN, Study.Status.PAUSED]).select_related("watch")
    for study in going if None in covered else going.filter(pk__in=covered):
        if wants_a_look(study):
            LOOK.enqueue(SCOPE, study.pk)
