"""What each person did, for paying them. Days are those of the current time zone, as in the statistics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Count, Expression, Min, Q, QuerySet, Value
from django.utils import timezone

from annotation.efforts import TASKS
from annotation.models import Effort, Task
from annotation.periods import ALWAYS, Period, Span
from annotation.subtotals import TIMES, vote_totals
from pairmark import db
from pairmark.days import local_days
from studies.models import Member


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


def work_done(members: QuerySet[Member], span: Span, by_day: bool = False) -> Iterator[Done]:
    """Every vote is work, whether or not it counts. Seeds are not set apart: annotators download this too."""
    began = members.aggregate(first=Min("study__created_at"))["first"] if by_day else None
    day_of = local_days(began) if began else _all_one_day
    with db.snapshot():
        votes = vote_totals(members, span, day_of)
    for member, purpose, day, done, fast, active, elapsed in votes:
        yield Done(member, TASKS[purpose], day, Work(done, fast, 0, active, elapsed))
    efforts = Effort.objects.filter(span.holds("at"), member__in=members).values_list("member", "task", day_of("at"))
    decisions, skipped = (Count("pk", filter=Q(kind=kind)) for kind in (Effort.Kind.DECISION, Effort.Kind.SKIP))
    for member, task, day, done, skips, active, elapsed in efforts.annotate(done=decisions, skips=skipped, **TIMES):
        yield Done(member, Task(task), day, Work(done, 0, skips, active, elapsed))


def work_by_task(members: QuerySet[Member], span: Span = ALWAYS) -> defaultdict[int, defaultdict[Task, Work]]:
    """By member."""
    totals: defaultdict[int, defaultdict[Task, Work]] = defaultdict(lambda: defaultdict(Work))
    for each in work_done(members, span):
        totals[each.member][each.task] += each.work
    return totals


def work_report_rows(members: QuerySet[Member], period: Period) -> Iterator[list[object]]:
    """`votes` includes `calibration`. The minutes include rulings, skips and corrections."""
    yield [
        *("annotator", "day", "time_zone", "votes", "too_fast", "active_minutes", "elapsed_minutes"),
        *("calibration", "rulings", "gold", "skips", "name"),
    ]
    days: defaultdict[int, defaultdict[date, list[Done]]] = defaultdict(lambda: defaultdict(list))
    for each in work_done(members, period.span, by_day=True):
        days[each.member][each.day].append(each)
    zone = timezone.get_current_timezone_name()
    for person in sorted(members.select_related("user"), key=lambda each: each.address):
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
