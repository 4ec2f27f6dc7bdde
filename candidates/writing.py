"""Systems: a model, with a prompt and settings, that writes a report for each query."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field

from candidates import eligibility
from candidates.jobs import QUERY_SCREEN, WRITER
from exchange.storing.reports import measure
from pairmark import ids
from pairmark.errors import Conflict
from pairmark.jobs.models import Run
from pairmark.llm import catalog, tokens
from pairmark.llm.framing import prompt
from pairmark.llm.usage import Usage
from pairmark.saving import assign
from pairmark.text import Text
from pairmark.wire.files import Origin
from studies import prompts
from studies.models import Member, Query, Report, Study
from studies.runs.plans import Caller, OnQuery, Options, Plan
from studies.runs.steering import add_run

TYPICAL_TOKENS = 2500


class SystemOptions(Options):
    instructions: Text = Field("", max_length=prompts.LONGEST, description="In place of the study's report prompt.")
    temperature: float | None = Field(None, ge=0, le=2)


def add_system(study: Study, actor: Member | None, model: str, name: str, options: SystemOptions) -> Run:
    found = catalog.find(model)
    name = name.strip() or (found.model if found.name == catalog.DEFAULT else found.name)
    options = options.model_copy(update={"instructions": prompts.tidy(options.instructions)})
    earlier = (
        eligibility.candidates(study).filter(system=name, origin__isnull=False).values_list("origin", flat=True).first()
    )
    if earlier and (earlier["model"], earlier["temperature"]) != (found.model, options.temperature):
        raise Conflict(_("“%(name)s” exists with other settings. Choose another name.") % {"name": name})
    return add_run(study, actor, Writer, found.name, name, options)


class Writer(Plan[SystemOptions, OnQuery]):
    kind, title, page = WRITER, gettext_lazy("System"), "generate"
    options_type, subject_type = SystemOptions, OnQuery

    def summary(self) -> str:
        parts = [_("its own prompt")] if self.options.instructions else []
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

    def _instructions(self) -> str:
        return self.options.instructions or prompts.instructions(self.study, "report")

    def _messages(self, query: Query, instructions: str) -> list[dict[str, str]]:
        """The query is the request itself here, so it is not fenced off. Its passages are."""
        turns = query.messages or [{"role": "user", "content": query.text}]
        mark = ids.digest(query.context)[:12]
        system = [instructions, prompt("report_sources", passages=query.context, mark=mark, language=query.language)]
        system += [turn["content"] for turn in turns if turn["role"] == "system"]
        said = [
            {"role": "assistant" if turn["role"] == "assistant" else "user", "content": turn["content"]}
            for turn in turns
            if turn["role"] != "system"
        ]
        return [{"role": "system", "content": "\n\n".join(filter(None, system))}, *said]

    def usage(self, subject: OnQuery) -> Usage:
        messages = self._messages(Query.objects.get(pk=subject.query_id), self._instructions())
        return Usage(sum(tokens.estimate(each["content"]) for each in messages), TYPICAL_TOKENS)

    def do(self, subject: OnQuery, caller: Caller) -> None:
        query, instructions = self.lacking().get(pk=subject.query_id), self._instructions()
        written = caller.write(self._messages(query, instructions), self.options.temperature)
        origin = Origin(
            model=caller.model.model,
            prompt=instructions,
            temperature=self.options.temperature,
            tokens_in=written.usage.tokens_in,
            tokens_out=written.usage.tokens_out,
            written_at=timezone.now().isoformat(timespec="seconds"),
        )
        report = Report(batch_id=query.batch_id, query=query, system=self.run.name, origin=origin, text=written.value)
        report.digest, report.measures = ids.digest(report.text), measure(report.text)
        with self.study.writing():
            if not Report.objects.filter(eligibility.CANDIDATE, query=query, system=report.system).exists():
                self.study.refresh_from_db()
                report.save()
                if report.system not in self.study.systems:
                    assign(self.study, systems=sorted([*self.study.systems, report.system]))
                eligibility.request_advance(self.study, query.pk)

    def gave_up(self, subject: OnQuery | None) -> None:
        eligibility.request_advance(self.study, subject.query_id if subject else None)


def active_writers(study: Study) -> list[Writer]:
    return [Writer(run, study) for run in eligibility.active(study, WRITER)]
