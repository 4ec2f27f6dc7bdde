"""What each person did, for paying them. Days are those of the current time zone, as in the statistics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Count, Expression, Q, QuerySet, Value
from django.utils import timezone

from annotation.efforts import TASKS, TIMES
from annotation.models import Effort, Task
from annotation.periods import ALWAYS, Period, Span
from annotation.subtotals import vote_totals
from pairmark.days import local_days
from studies.models import Member, Study


@dataclass(slots=True)
class Work:
    done: int = 0
    too_fast: int = 0
    skips: int = 0
    active_seconds: float = 0
    seconds: float = 0

    def __add__(self, other: Work) -> Work:
        return Work(
            self.done + other.done,
            self.too_fast + other.too_fast,
            self.skips + other.skips,
            self.active_seconds + other.active_seconds,
            self.seconds + other.seconds,
        )

    @property
    def hours(self) -> float:
        return self.active_seconds / 3600


class Done(NamedTuple):
    member: int
    task: Task
    day: date
    work: Work


def _all_one_day(_column: str) -> Expression:
    return Value(date.min)


def _members(study: Study, only: Member | None) -> QuerySet[Member]:
    return study.members.filter(Q(pk=only.pk) if only else Q())


def work_done(study: Study, span: Span, only: Member | None = None, by_day: bool = False) -> Iterator[Done]:
    """Every vote is work, whether or not it counts. Seeds are not set apart: annotators download this too."""
    members, day_of = _members(study, only), local_days(study.created_at) if by_day else _all_one_day
    for member, purpose, day, done, fast, active, elapsed in vote_totals(study, members, span, day_of):
        yield Done(member, TASKS[purpose], day, Work(done, fast, 0, active, elapsed))
    efforts = Effort.objects.filter(span.holds("at"), member__in=members).values_list("member", "task", day_of("at"))
    decisions, skipped = (Count("pk", filter=Q(kind=kind)) for kind in (Effort.Kind.DECISION, Effort.Kind.SKIP))
    for member, task, day, done, skips, active, elapsed in efforts.annotate(done=decisions, skips=skipped, **TIMES):
        yield Done(member, Task(task), day, Work(done, 0, skips, active, elapsed))


def work_by_task(
    study: Study, span: Span = ALWAYS, only: Member | None = None
) -> defaultdict[int, defaultdict[Task, Work]]:
    """By member."""
    totals: defaultdict[int, defaultdict[Task, Work]] = defaultdict(lambda: defaultdict(Work))
    for each in work_done(study, span, only):
        totals[each.member][each.task] += each.work
    return totals


def work_report_rows(study: Study, period: Period, only: Member | None = None) -> Iterator[list[object]]:
    """`votes` includes `calibration`. The minutes include rulings, skips and corrections."""
    yield [
        *("annotator", "day", "time_zone", "votes", "too_fast", "active_minutes", "elapsed_minutes"),
        *("calibration", "rulings", "gold", "skips", "name"),
    ]
    days: defaultdict[int, defaultdict[date, list[Done]]] = defaultdict(lambda: defaultdict(list))
    for each in work_done(study, period.span, only, by_day=True):
        days[each.member][each.day].append(each)
    zone = timezone.get_current_timezone_name()
    for person in sorted(_members(study, only).select_related("user"), key=lambda each: each.address):
        address, name = person.address, str(person)
        for day, parts in sorted(days[person.pk].items()):
            yield [address, day.isoformat(), zone, *_figures_of_a_day(parts), name]


def _figures_of_a_day(parts: list[Done]) -> tuple[float, ...]:
    total, done = Work(), defaultdict[Task, int](int)
    for each in parts:
        total += each.work
        done[each.task] += each.work.done
    return (
        *(done[Task.VOTE] + done[Task.CALIBRATION], total.too_fast),
        *(round(total.active_seconds / 60, 1), round(total.seconds / 60, 1)),
        *(done[Task.CALIBRATION], done[Task.RULING], done[Task.GOLD], total.skips),
    )
