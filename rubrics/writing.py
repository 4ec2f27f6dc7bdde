"""The plan that has a model write the rubrics which pairs are waiting for."""

from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from pairmark.jobs.models import Job
from pairmark.llm.usage import Usage
from rubrics.jobs import RUBRIC
from rubrics.models import Rubric
from rubrics.questions import prepare, typical_reply
from rubrics.subjects import Subject
from rubrics.versions import add_version, drop_orphans, has_rubric, jobs_of
from studies import prompts
from studies.models import Pair, Query, Study, Tally
from studies.runs.plans import Caller, Options, Plan

GENERATED_ARMS = ("context", "weighted")
FIRST = -1


class Commission(NamedTuple):
    """One version of one rubric."""

    arm: str
    query_id: int
    pair_id: int | None
    version: int = 1
    complaint: str = ""

    @classmethod
    def first(cls, subject: Subject) -> Commission:
        return cls(subject.arm, subject.query_id, subject.pair_id)

    @classmethod
    def after(cls, rubric: Rubric) -> Commission:
        return cls(rubric.arm, rubric.query_id, rubric.pair_id, rubric.version + 1, rubric.complaint)

    @property
    def subject(self) -> Subject:
        return Subject(self.arm, self.query_id, self.pair_id)


def lacking(study: Study) -> dict[Subject, int]:
    """The rubrics that pairs are waiting for, each with its priority: gold and started pairs, then queue order."""
    found: dict[Subject, int] = {}
    waiting = Tally.objects.of(study).filter(Q(wanted__gt=0) | Q(gold=True), ready=False)
    for arm in GENERATED_ARMS:
        rows = waiting.in_arm(study.protocol, arm).exclude(has_rubric(arm))
        for pair, query, rank, gold, turn in rows.values_list("pair", "pair__query", "rank", "gold", "turn"):
            subject, priority = Subject.for_pair(arm, pair, query), FIRST if gold or turn else rank
            found[subject] = min(priority, found.get(subject, priority))
    return found


def sent_back(study: Study) -> QuerySet[Rubric]:
    """Those that a model may write again. What people wrote or imported is replaced only at an owner's word."""
    rubrics = study.rubrics.filter(current=True, status=Rubric.Status.SENT_BACK, origin=Rubric.Origin.GENERATED)
    return rubrics.defer("content")


def without_orphans(jobs: QuerySet[Job]) -> QuerySet[Job]:
    unfinished = jobs.exclude(state=Job.State.DONE).values_list("pk", "payload")
    drop_orphans({pk: Commission(**payload).subject for pk, payload in unfinished})
    return jobs


def failures(study: Study) -> QuerySet[Job]:
    """Of earlier runs too, since their pairs are still held."""
    return without_orphans(jobs_of(study).filter(state=Job.State.FAILED))


class RubricWriter(Plan[Options, Commission]):
    kind, title, page = RUBRIC, gettext_lazy("Rubric writer"), "rubrics"
    options_type, subject_type = Options, Commission

    @cached_property
    def priorities(self) -> dict[Subject, int]:
        return lacking(self.study)

    def summary(self) -> str:
        return _("one budget for this and later imports")

    def url(self) -> str:
        return reverse("rubric-run", args=[self.study.slug])

    def missing(self) -> list[Commission]:
        return [*map(Commission.after, sent_back(self.study)), *map(Commission.first, self.priorities)]

    def key(self, subject: Commission) -> str:
        return subject.subject.key

    def priority(self, subject: Commission) -> int:
        return self.priorities.get(subject.subject, FIRST) if subject.version == 1 else FIRST

    def failed_jobs(self) -> QuerySet[Job]:
        return failures(self.study)

    def describe(self, subject: Commission) -> str:
        query = Query.objects.values_list("text", flat=True).get(pk=subject.query_id)
        pairs = Pair.objects.filter(pk=subject.pair_id or 0).values_list("external_id", flat=True)
        return " · ".join([*pairs, query])

    def usage(self, subject: Commission) -> Usage:
        question = prepare(self.study, subject.subject, prompts.instructions(self.study, subject.arm)).question
        return Usage(question.size, typical_reply(self.study, subject.arm))

    def do(self, subject: Commission, caller: Caller) -> None:
        """It writes the version that it was queued for, unless that exists or is unwanted by now."""
        study, wanted = self.study, subject.subject
        overtaken = wanted.live_versions().filter(version__gte=subject.version)
        if overtaken.exists() or not wanted.tallies(study).exists():
            return
        instructions = prompts.instructions(study, subject.arm)
        asking = prepare(study, wanted, instructions, subject.version, subject.complaint)
        answer = caller.ask(asking.question)
        content, cues = asking.content(answer.value)
        with study.writing():
            if not overtaken.exists():
                add_version(
                    study,
                    wanted,
                    content,
                    Rubric.Origin.GENERATED,
                    model=caller.model.model,
                    prompt=prompts.keep_prompt(study, subject.arm, instructions),
                    tokens_in=answer.usage.tokens_in,
                    tokens_out=answer.usage.tokens_out,
                    cues_given=cues.cues_given,
                    cues_held=cues.cues_held,
                    cues_repaired=cues.cues_repaired,
                )
