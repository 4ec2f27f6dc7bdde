"""What each person did, for paying them. Days are those of the current time zone, as in the statistics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Any, NamedTuple, Self

from django.db.models import Count, DateField, Min, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from adjudication.models import Vote
from annotation.efforts import TASKS
from annotation.models import Effort, Task
from pairmark.days import local_day, start_of
from pairmark.strict import Strict
from studies.models import Member

LONGEST_UNMEASURED = 3600.0
"""Where no page measured the active time, the time that a pair was open stands in for it, up to this."""


Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(9000, 1, 1))]


@dataclass(frozen=True)
class Span:
    """Between two moments, which unlike days are the same for every reader."""

    start: datetime | None = None
    end: datetime | None = None

    def holds(self, column: str) -> Q:
        after = Q(**{f"{column}__gte": self.start}) if self.start else Q()
        return after & (Q(**{f"{column}__lt": self.end}) if self.end else Q())


ALWAYS = Span()


class Period(Strict):
    since: Day | None = None
    until: Day | None = Field(None, description="The last day that counts.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(_("The period ends before it begins."))
        return self

    def holds(self, column: str) -> Q:
        zone = timezone.get_current_timezone()
        start = start_of(self.since, zone) if self.since else None
        end = start_of(self.until + timedelta(days=1), zone) if self.until else None
        return Span(start, end).holds(column)


@dataclass(frozen=True)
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
    day: date | None
    work: Work


def work_done(members: QuerySet[Member], period: Period, span: Span = ALWAYS, by_day: bool = False) -> Iterator[Done]:
    """Every vote is work, whether or not it counts. Seeds are not set apart: annotators download this too."""

    def totals(rows: QuerySet, when: str, kind: str, **counts: Count) -> QuerySet[Any, dict[str, Any]]:
        rows = rows.filter(period.holds(when), span.holds(when), member__in=members)
        day = local_day(when, began) if began else Value(None, DateField())
        active = Sum(Coalesce("active_seconds", Least("seconds", Value(LONGEST_UNMEASURED))), default=0.0)
        theirs = rows.values("member", kind, day=day)
        return theirs.annotate(active=active, elapsed=Sum("seconds", default=0.0), **counts)

    began = members.aggregate(first=Min("study__created_at"))["first"] if by_day else None
    votes = Vote.objects.filter(purpose__in=TASKS, original=None)
    for row in totals(votes, "cast_at", "purpose", done=Count("pk"), fast=Count("pk", filter=Q(too_fast=True))):
        work = Work(row["done"], row["fast"], 0, row["active"], row["elapsed"])
        yield Done(row["member"], TASKS[row["purpose"]], row["day"], work)
    decisions, skips = (Count("pk", filter=Q(kind=kind)) for kind in (Effort.Kind.DECISION, Effort.Kind.SKIP))
    for row in totals(Effort.objects.all(), "at", "task", done=decisions, skips=skips):
        work = Work(row["done"], 0, row["skips"], row["active"], row["elapsed"])
        yield Done(row["member"], Task(row["task"]), row["day"], work)


def work_by_task(
    members: QuerySet[Member], period: Period, span: Span = ALWAYS
) -> defaultdict[int, defaultdict[Task, Work]]:
    """By member."""
    totals: defaultdict[int, defaultdict[Task, Work]] = defaultdict(lambda: defaultdict(Work))
    for each in work_done(members, period, span):
        totals[each.member][each.task] += each.work
    return totals


def work_report_rows(members: QuerySet[Member], period: Period) -> Iterator[list[object]]:
    """`votes` includes `calibration`. The minutes include rulings, skips and corrections."""
    yield [
        *("annotator", "day", "time_zone", "votes", "too_fast", "active_minutes", "elapsed_minutes"),
        *("calibration", "rulings", "gold", "skips", "name"),
    ]
    people, zone = members.select_related("user").in_bulk(), timezone.get_current_timezone_name()
    days: defaultdict[tuple[int, date | None], defaultdict[Task, Work]] = defaultdict(lambda: defaultdict(Work))
    for each in work_done(members, period, by_day=True):
        days[each.member, each.day][each.task] += each.work
    for (pk, day), tasks in sorted(days.items(), key=lambda item: (people[item[0][0]].address, item[0][1])):
        total, calibration = sum(tasks.values(), Work()), tasks[Task.CALIBRATION].done
        yield [
            *(people[pk].address, str(day), zone, tasks[Task.VOTE].done + calibration, total.too_fast),
            *(round(total.active_seconds / 60, 1), round(total.seconds / 60, 1)),
            *(calibration, tasks[Task.RULING].done, tasks[Task.GOLD].done, total.skips, str(people[pk])),
        ]
