"""Noting the time that goes into skips, corrections and rulings."""

from datetime import datetime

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


def note_effort(assignment: Assignment, kind: Effort.Kind, since: datetime, active_seconds: float | None) -> None:
    """The page's own measure is believed up to what the server's clock allows. Practice is not work."""
    if task := TASKS.get(assignment.purpose):
        seconds = (timezone.now() - since).total_seconds()
        active = None if active_seconds is None else min(seconds, active_seconds)
        assignment.member.efforts.create(task=task, kind=kind, seconds=seconds, active_seconds=active)
