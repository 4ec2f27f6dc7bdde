"""How each person in a study is doing."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, F, Max, Q, QuerySet

from adjudication.models import KNOWN_ANSWER, Vote
from annotation.models import Effort, Task
from annotation.work_totals import work_by_task
from studies.models import Member, Study

PEOPLE_A_PAGE = 50


class Row(NamedTuple):
    person: Member
    right: int
    known: int
    """How many known answers they were asked for, in calibration and as seeds."""
    rulings: int
    hours: float
    last_active: datetime | None


def people_of(study: Study) -> QuerySet[Member]:
    """With those who were removed."""
    return study.members.filter(role__in=Member.ROLES)


def team_rows(study: Study) -> list[Row]:
    people = people_of(study)
    known = Vote.objects.filter(member__in=people, purpose__in=KNOWN_ANSWER, excluded_because__in=KNOWN_ANSWER)
    marked = known.exclude(tally__pair__gold="").values_list("member")
    right = Count("pk", filter=Q(choice=F("tally__pair__gold")))
    scores = {pk: score for pk, *score in marked.annotate(right=right, known=Count("pk"))}
    efforts = dict(Effort.objects.filter(member__in=people).values_list("member").annotate(Max("at")))
    work = work_by_task(study)
    return [
        Row(
            person,
            right=scores.get(person.pk, (0, 0))[0],
            known=scores.get(person.pk, (0, 0))[1],
            rulings=work[person.pk][Task.RULING].done,
            hours=sum(each.hours for each in work[person.pk].values()),
            last_active=max(filter(None, (person.last_vote_at, efforts.get(person.pk))), default=None),
        )
        for person in sorted(people.select_related("user"), key=lambda each: (each.removed, str(each).casefold()))
    ]
