"""Adding up a large study's votes ahead of time, and totals that use those sums."""

from collections.abc import Callable
from typing import Any

from django.db.models import Aggregate, Count, Expression, F, Max, Min, Q, QuerySet, Sum
from django.db.models.lookups import Exact
from django.utils import timezone

from adjudication.models import Vote
from annotation.efforts import TASKS, TIMES
from annotation.jobs import SUBTOTALS
from annotation.models import Subtotal
from annotation.periods import Span
from annotation.workload import zone_of
from pairmark.chunks import in_chunks
from pairmark.days import local_days
from pairmark.jobs.models import Job
from studies.models import Member, Role, Study
from studies.models.study import existing_studies, study_of

AT_ONCE = 5000
"""Votes. Fewer are added up quickly enough when they are asked for."""
_SUMS: dict[str, Aggregate] = {"done": Count("pk"), "fast": Count("pk", filter=Q(too_fast=True)), **TIMES}
_WORK = Vote.objects.filter(purpose__in=TASKS, original=None)


def _last_added(study: Study) -> int:
    """Each of its votes up to this id is in a subtotal, because a study's votes are stored one at a time."""
    return Subtotal.objects.filter(member__study=study).aggregate(last=Max("last_vote", default=0))["last"]


def request_subtotals() -> None:
    """A sweep."""
    for study in existing_studies().annotate(done=Sum("members__done")).filter(done__gt=AT_ONCE):
        if _WORK.filter(member__in=study.members.all(), pk__gt=_last_added(study))[AT_ONCE:].exists():
            SUBTOTALS.enqueue(study.scope, study.pk)


def subtotals_job(job: Job) -> None:
    """Days are those of the first owner, so that few of the subtotals which owners read have a midnight in them."""
    study = study_of(job.scope)
    owner = study.members.filter(role=Role.OWNER, removed=False).order_by("pk").first()
    with timezone.override(zone_of(owner) if owner else "UTC"):
        day = local_days(study.created_at)("cast_at")
        bounds = {"first_vote": Min("pk"), "last_vote": Max("pk"), "began": Min("cast_at"), "ended": Max("cast_at")}
        for chunk in in_chunks(_WORK.filter(study=study, pk__gt=_last_added(study)), AT_ONCE):
            votes = _WORK.filter(member__in=study.members.all(), pk__range=(chunk[0], chunk[-1]))
            groups = votes.values("member_id", "purpose", day=day).annotate(**bounds, **_SUMS)
            subtotals = [Subtotal(**row) for row in groups.values("member_id", "purpose", *bounds, *_SUMS)]
            with study.writing():
                Subtotal.objects.bulk_create(subtotals)


def _votes_in(subtotals: QuerySet[Subtotal]) -> QuerySet[Vote]:
    def its(field: str) -> F:
        return F(f"member__subtotals__{field}")

    return _WORK.filter(
        member__subtotals__in=subtotals,
        purpose=its("purpose"),
        pk__range=(its("first_vote"), its("last_vote")),
        cast_at__range=(its("began"), its("ended")),
    )


def vote_totals(
    study: Study, members: QuerySet[Member], span: Span, day_of: Callable[[str], Expression]
) -> list[tuple[Any, ...]]:
    """For some of its members: rows of member, purpose, day and each of `_SUMS`. Several may be about the same day.

    A subtotal stands for its votes unless it is cut by a midnight or by an end of the span.
    """

    def summed(rows: QuerySet[Any], when: str, sums: dict[str, Aggregate]) -> list[tuple[Any, ...]]:
        groups = rows.filter(span.holds(when)).values_list("member", "purpose", day_of(when))
        return list(groups.annotate(**{f"all_{name}": each for name, each in sums.items()}))

    last = _last_added(study)  # Subtotals that a job adds from here on are left out, and their votes are read.
    subtotals = Subtotal.objects.filter(span.overlaps("began", "ended"), member__in=members, last_vote__lte=last)
    is_whole = span.holds("began") & span.holds("ended") & Exact(day_of("began"), day_of("ended"))
    return [
        *summed(subtotals.filter(is_whole), "began", {name: Sum(name) for name in _SUMS}),
        *summed(_votes_in(subtotals.exclude(is_whole)), "cast_at", _SUMS),
        *summed(_WORK.filter(member__in=members, pk__gt=last), "cast_at", _SUMS),
    ]
