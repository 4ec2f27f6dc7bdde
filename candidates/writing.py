"""Systems: a model, with a prompt and settings, that writes a report for each query."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from candidates import eligibility
from candidates.composing import SystemOptions, composer_for
from candidates.jobs import QUERY_SCREEN, WRITER
from candidates.research.workflows import WORKFLOWS
from candidates.retrieval import give_passages
from candidates.searching import refuse_if_unsearchable
from exchange.storing.reports import measure
from pairmark import ids
from pairmark.errors import Conflict
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from pairmark.llm.usage import Usage
from pairmark.saving import assign
from pairmark.wire.files import Origin
from studies import prompts
from studies.models import Member, Query, Report, Study
from studies.runs.plans import Caller, OnQuery, Plan
from studies.runs.steering import add_run

WORKFLOW_NAMES = {
    "direct": gettext_lazy("One call"),
    "react": "ReAct",
    "mams": "MaMs",
    "agent": gettext_lazy("Its own research"),
}
PLACES = {"documents": gettext_lazy("the study's documents"), "web": gettext_lazy("the web")}


def add_system(study: Study, actor: Member | None, model: str, name: str, options: SystemOptions) -> Run:
    found = catalog.find(model)
    if found.provider == "responses" and "workflow" not in options.model_fields_set:
        options = options.model_copy(update={"workflow": "agent"})
    suffix = f"-{options.workflow}" if options.workflow in WORKFLOWS else ""
    name = name.strip() or (found.model if found.name == catalog.DEFAULT else found.name) + suffix
    options = options.model_copy(update={"instructions": prompts.tidy(options.instructions)})
    earlier = (
        eligibility.candidates(study).filter(system=name, origin__isnull=False).values_list("origin", flat=True).first()
    )
    settings = (found.model, options.temperature, options.workflow)
    if earlier and (earlier["model"], earlier["temperature"], earlier.get("workflow", "direct")) != settings:
        raise Conflict(_("“%(name)s” exists with other settings. Choose another name.") % {"name": name})
    return add_run(study, actor, Writer, found.name, name, options)


class Writer(Plan[SystemOptions, OnQuery]):
    kind, title, page = WRITER, gettext_lazy("System"), "generate"
    options_type, subject_type = SystemOptions, OnQuery

    def summary(self) -> str:
        parts = [_("its own prompt")] if self.options.instructions else []
        if self.options.workflow != "direct":
            parts.insert(0, str(WORKFLOW_NAMES[self.options.workflow]))
        if self.options.workflow in WORKFLOWS:
            limits = {"turns": self.options.turns, "searches": self.options.searches}
            parts += [str(PLACES[self.options.search]), _("up to %(turns)d turns of %(searches)d searches") % limits]
        if self.options.temperature is not None:
            parts.append(_("temperature %(value)g") % {"value": self.options.temperature})
        return " · ".join(parts)

    def lacking(self) -> QuerySet[Query]:
        written = eligibility.candidates(self.study).filter(query=OuterRef("pk"), system=self.run.name)
        return eligibility.in_use(self.study).filter(batch__held=False).exclude(Exists(written))

    def unscreened(self) -> QuerySet[Query]:
        queries = eligibility.unscreened(self.study)
        return queries if eligibility.active(self.study, QUERY_SCREEN).exists() else queries.none()

    def missing(self) -> list[OnQuery]:
        return OnQuery.each_of(self.lacking())

    def waiting(self) -> Collection[OnQuery]:
        return set(OnQuery.each_of(self.unscreened().filter(batch__held=False)))

    def describe(self, subject: OnQuery) -> str:
        return subject.text()

    @property
    def is_slow(self) -> bool:
        return self.options.workflow == "agent"

    def refuse_if_unready(self) -> None:
        if self.options.workflow in WORKFLOWS:
            refuse_if_unsearchable(self.study, self.options.search)

    def usage(self, subject: OnQuery) -> Usage:
        query, model = Query.objects.get(pk=subject.query_id), catalog.usable().get(self.run.model)
        return composer_for(self.study, self.options).usage(query, model)

    def do(self, subject: OnQuery, caller: Caller) -> None:
        give_passages(self.study, query := self.lacking().get(pk=subject.query_id))
        written = composer_for(self.study, self.options).compose(query, caller)
        origin = Origin(
            model=caller.model.model,
            workflow=self.options.workflow,
            prompt=written.instructions,
            temperature=self.options.temperature,
            tokens_in=written.usage.tokens_in,
            tokens_out=written.usage.tokens_out,
            written_at=timezone.now().isoformat(timespec="seconds"),
        )
        report = Report(batch_id=query.batch_id, query=query, system=self.run.name, origin=origin, text=written.text)
        report.extras = written.extras or None
        report.digest, report.measures = ids.digest(report.text), measure(report.text)
        with self.study.writing():
            if not Report.objects.filter(eligibility.CANDIDATE, query=query, system=report.system).exists():
                self.study.refresh_from_db()
                report.save()
                if written.trace:
                    written.trace.report = report
                    written.trace.save()
                if report.system not in self.study.systems:
                    assign(self.study, systems=sorted([*self.study.systems, report.system]))
                eligibility.request_advance(self.study, query.pk)

    def gave_up(self, subject: OnQuery | None) -> None:
        eligibility.request_advance(self.study, subject.query_id if subject else None)


def active_writers(study: Study) -> list[Writer]:
    return [Writer(run, study) for run in eligibility.active(study, WRITER)]
