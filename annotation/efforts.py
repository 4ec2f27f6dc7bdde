"""Which task work belongs to, how its time is counted, and noting that of skips, corrections and rulings."""

from datetime import datetime

from django.db.models import Sum, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from adjudication.models import Purpose
from annotation.models import Assignment, Effort, Task

TASKS: dict[str, Task] = {
    Purpose.CALIBRATION: Task.CALIBRATION,
    Purpose.LABEL: Task.VOTE,
    Purpose.SEED: Task.VOTE,
    Purpose.RULING: Task.RULING,
    Purpose.GOLD: Task.GOLD,
}
LONGEST_UNMEASURED = 3600.0
"""Where no page measured the active time, the time that a pair was open stands in for it, up to this."""
TIMES = {
    "active": Sum(Coalesce("active_seconds", Least("seconds", Value(LONGEST_UNMEASURED))), default=0.0),
    "elapsed": Sum("seconds", default=0.0),
}
"""Of votes or of efforts."""


def note_effort(assignment: Assignment, kind: Effort.Kind, since: datetime, active_seconds: float | None) -> None:
    """The page's own measure is believed up to what the server's clock allows. Practice is not work."""
    if task := TASKS.get(assignment.purpose):
        seconds = (timezone.now() - since).total_seconds()
        active = None if active_seconds is None else min(seconds, active_seconds)
        assignment.member.efforts.create(task=task, kind=kind, seconds=seconds, active_seconds=active)
