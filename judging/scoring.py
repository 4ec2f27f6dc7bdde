"""Scoring the reports of labelled pairs against weighted rubrics from one source or another."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field

from judging.jobs import GENERATOR, SCORER
from judging.models import RunRubric, Score
from judging.pairwise import labelled
from judging.questions import read_ratings, rubric_score, score_question
from pairmark import db
from pairmark.errors import Unusable, UserError
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from pairmark.llm.asking import Question
from pairmark.llm.usage import Usage
from pairmark.text import Text
from rubrics.content import Item, Weighted
from rubrics.models import Rubric
from rubrics.questions import typical_reply
from rubrics.weighted import WeightedReply, weighted_question
from studies import prompts
from studies.display import rendered
from studies.models import Member, Query, Report, Study, Tally
from studies.runs.plans import Caller, OnQuery, Options, Plan
from studies.runs.steering import add_run

SOURCE_NAMES = {
    "none": gettext_lazy("no rubric"),
    "general": gettext_lazy("general rubric"),
    "imported": gettext_lazy("imported rubrics"),
    "study": gettext_lazy("the study's weighted rubrics"),
}


class ScorerOptions(Options):
    source: Literal["none", "general", "imported", "study", "generator"] = "general"
    generator: Text = Field("", description="With “generator”: the configured model that writes the rubrics.")


def add_scorer(study: Study, actor: Member | None, model: str, name: str, options: ScorerOptions) -> list[Run]:
    """The scorer, after the run that writes its rubrics if it needs one."""
    if (options.source == "generator") != bool(options.generator):
        raise UserError(_("Name a generator with the source “generator”, and only then."))
    model = catalog.find(model).name
    before = [add_run(study, actor, Generator, options.generator, "", Options())] if options.generator else []
    name = name.strip() or f"{model} + {options.generator or options.source}"
    return [*before, add_run(study, actor, Scorer, model, name, options)]


def preferences(study: Study) -> QuerySet[Tally]:
    return labelled(study).exclude(label="tie")


def _reports(tallies: QuerySet[Tally]) -> QuerySet[Report]:
    return Report.objects.filter(Q(pk__in=tallies.values("pair__a")) | Q(pk__in=tallies.values("pair__b")))


class Scored(NamedTuple):
    query_id: int
    """First, so that a pair's reports are scored together."""
    report_id: int

    def report(self) -> Report:
        return Report.objects.select_related("query").get(pk=self.report_id)


def _subjects(reports: QuerySet[Report]) -> list[Scored]:
    return [Scored(*each) for each in reports.order_by("pk").values_list("query", "pk")]


StoredRubric = Mapping[str, object]
"""A weighted rubric's content as the database has it."""


def _keep_rubric(run: Run, query_id: int, content: StoredRubric) -> RunRubric:
    with db.writing(f"results:{run.pk}"):
        return RunRubric.objects.get_or_create(run=run, query_id=query_id, defaults={"content": content})[0]


class Generator(Plan[Options, OnQuery]):
    """Writes weighted rubrics to be compared. No annotator sees them."""

    kind, title = GENERATOR, gettext_lazy("Rubric generator")
    options_type, subject_type = Options, OnQuery
    shuffled = True

    def missing(self) -> list[OnQuery]:
        queries = Query.objects.filter(pk__in=preferences(self.study).values("pair__query"))
        return OnQuery.each_of(queries.exclude(run_rubrics__run=self.run))

    def describe(self, subject: OnQuery) -> str:
        return subject.text()

    def _question(self, subject: OnQuery) -> Question[WeightedReply]:
        return weighted_question(prompts.instructions(self.study, "weighted"), subject.text())

    def usage(self, subject: OnQuery) -> Usage:
        return Usage(self._question(subject).size, typical_reply(self.study, "weighted"))

    def do(self, subject: OnQuery, caller: Caller) -> None:
        _keep_rubric(self.run, subject.query_id, caller.ask(self._question(subject)).value.model_dump())
        reports = _reports(preferences(self.study).filter(pair__query=subject.query_id))
        for run in Scorer.runs(self.study).filter(settings__generator=self.run.name):
            Scorer(run, self.study).offer(_subjects(reports))


class Scorer(Plan[ScorerOptions, Scored]):
    kind, title = SCORER, gettext_lazy("Scorer")
    options_type, subject_type = ScorerOptions, Scored
    shuffled = True

    def summary(self) -> str:
        if self.options.generator:
            return _("rubrics by %(model)s") % {"model": self.options.generator}
        return str(SOURCE_NAMES[self.options.source])

    def why_idle(self) -> str:
        return _("No labelled pair has a rubric from this source.")

    def _source(self) -> QuerySet:
        if self.options.generator:
            return RunRubric.objects.filter(run__in=Generator.runs(self.study).filter(name=self.options.generator))
        weighted = Rubric.objects.of(self.study).filter(kind="weighted").exclude(status=Rubric.Status.WITHDRAWN)
        if self.options.source == "imported":
            return weighted.filter(origin=Rubric.Origin.IMPORTED)
        return weighted.filter(arm="weighted", current=True)

    def _unscored(self) -> QuerySet[Report]:
        reports = _reports(preferences(self.study)).exclude(pk__in=self.run.scores.exclude(value=None).values("report"))
        if self.options.source in ("imported", "study"):
            return reports.filter(query__in=self._source().values("query"))
        return reports

    def missing(self) -> list[Scored]:
        return _subjects(self._unscored())

    def waiting(self) -> Collection[Scored]:
        if not self.options.generator:
            return ()
        return set(_subjects(self._unscored().exclude(query__in=self._source().values("query"))))

    def _lost_its_generator(self) -> bool:
        name = self.options.generator
        return bool(name) and not Generator.runs(self.study).filter(name=name).exists()

    def waits_for(self) -> str:
        return _("It waits for rubrics from the generator “%(name)s”, which has to be started too.") % {
            "name": self.options.generator
        }

    def obstacle(self) -> str:
        problem = _("The run in which “%(name)s” writes its rubrics was deleted. Start adds it again.")
        return problem % {"name": self.options.generator} if self._lost_its_generator() else ""

    def clear_obstacle(self, actor: Member | None) -> None:
        if self._lost_its_generator():
            add_run(self.study, actor, Generator, self.options.generator, "", Options())

    def unanswered(self) -> int:
        return self.run.scores.filter(value=None).count()

    def opening(self, subject: Scored) -> str:
        return f"report {subject.report_id}"

    def describe(self, subject: Scored) -> str:
        return " · ".join(Report.objects.values_list("system", "query__text").get(pk=subject.report_id))

    def _general(self) -> list[StoredRubric]:
        return [
            {"title": each.name, "description": each.question, "weight": 1} for each in self.study.protocol.dimensions
        ]

    def _content(self, query_id: int) -> StoredRubric | None:
        if self.options.source in ("none", "general"):
            return {"items": self._general() if self.options.source == "general" else []}
        return self._source().filter(query=query_id).order_by("pk").values_list("content", flat=True).last()

    def _question(self, report: Report, content: StoredRubric) -> tuple[Question[BaseModel], list[Item]]:
        items = Weighted.model_validate(content).items if content["items"] else []
        query = report.query
        return score_question(query.text, query.context, rendered(self.study, report), items), items

    def usage(self, subject: Scored) -> Usage:
        report = subject.report()
        try:
            question, items = self._question(report, self._content(report.query_id) or {"items": self._general() * 2})
        except Unusable:
            return Usage()
        return Usage(question.size, 50 * max(1, len(items)))

    def do(self, subject: Scored, caller: Caller) -> None:
        """As with a judge, a reply that is no use is stored and fails the job."""
        report, earlier = subject.report(), self.run.scores.filter(report=subject.report_id)
        if earlier.exclude(value=None).exists() or not (content := self._content(report.query_id)):
            return
        # Kept, so that both reports of a pair meet the same rubric even if it is edited in between.
        content, score = _keep_rubric(self.run, report.query_id, content).content, Score(run=self.run, report=report)
        try:
            question, items = self._question(report, content)
            score.ratings = read_ratings(caller.ask(question).value)
            score.value = rubric_score(score.ratings, items)
        except Unusable as error:
            score.problem = str(error)
        self.keep(score, in_place_of=earlier.filter(value=None))
        if score.problem:
            raise Unusable(score.problem)
