"""What a run that is not paused is waiting for."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from pairmark.jobs.ledger import in_flight
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import MODEL_CHANNEL
from pairmark.llm.messages import Ending

WORTH_TELLING = timedelta(seconds=5)
LONG = timedelta(minutes=1)


class Wait(NamedTuple):
    cause: str = ""
    is_long: bool = False
    """Nothing is getting done, so the owner should hear of it."""


def wait_of(run: Run, is_slow: bool = False) -> Wait:
    running, names = run.jobs.filter(state=Job.State.RUNNING), {"name": run.model}
    oldest = in_flight().filter(run=run).order_by("pk").first()
    is_silent = not (oldest and run.calls.filter(pk__gt=oldest.pk, state=Ending.WHOLE).exists())
    if setback := running.exclude(setback="").values_list("setback", flat=True).first():
        return Wait(_("Trying model “%(name)s” again, after: %(cause)s") % (names | {"cause": setback}), is_silent)
    if oldest and is_silent and (age := timezone.now() - oldest.at) > WORTH_TELLING:
        if age < LONG or is_slow:
            return Wait(_("Waiting for model “%(name)s” to answer.") % names)
        return Wait(
            _("Model “%(name)s” has not answered for %(time)s.") % (names | {"time": timesince(oldest.at)}), True
        )
    others = Job.objects.filter(channel=MODEL_CHANNEL + run.model, state=Job.State.RUNNING)
    if not running.exists() and others.exists():
        return Wait(_("Waiting for its turn: model “%(name)s” is busy with other work.") % names)
    return Wait()
