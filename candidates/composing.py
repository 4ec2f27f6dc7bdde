"""The ways in which a system comes to its report."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from pydantic import Field

from candidates import retrieval, searching
from candidates.models import Trace
from candidates.research.citing import with_sources
from candidates.research.passages import PASSAGE_TOKENS
from candidates.research.steps import Ask, Task, follow, wording
from candidates.research.workflows import WORKFLOWS, likely_usage
from pairmark import ids
from pairmark.errors import Unusable
from pairmark.llm import catalog, tokens
from pairmark.llm.framing import prompt
from pairmark.llm.messages import Turn
from pairmark.llm.sources import Sources
from pairmark.llm.usage import Usage
from pairmark.text import Text
from pairmark.wire.research import Where, Workflow
from studies import prompts
from studies.models import Query, Study
from studies.models.content import Extras
from studies.runs.plans import Caller, Options

TYPICAL_TOKENS = 2500
USUAL_WINDOW = 32_768


class SystemOptions(Options):
    instructions: Text = Field("", max_length=prompts.LONGEST, description="In place of the study's report prompt.")
    temperature: float | None = Field(None, ge=0, le=2)
    workflow: Workflow = "direct"
    search: Where = "documents"
    turns: int = Field(10, ge=1, le=30)
    searches: int = Field(5, ge=1, le=10, description="In each turn.")


@dataclass
class Composed:
    text: str
    instructions: str
    usage: Usage
    extras: Extras = field(default_factory=Extras)
    trace: Trace | None = None


def _as_extras(sources: Sources) -> Extras:
    extras = Extras()
    if sources.citations:
        extras["citations"] = sources.citations
    if sources.annotations:
        extras["annotations"] = sources.annotations
    return extras


@dataclass(frozen=True)
class Direct:
    """One call, with the query's passages."""

    study: Study
    options: SystemOptions

    def instructions(self) -> str:
        return self.options.instructions or prompts.instructions(self.study, "report")

    def _system(self, query: Query) -> list[str]:
        mark = ids.digest(query.context)[:12]
        return [
            self.instructions(),
            prompt("report_sources", passages=query.context, mark=mark, language=query.language),
        ]

    def messages(self, query: Query) -> list[Turn]:
        """The query is the request itself here, so it is not fenced off. Its passages are."""
        turns = query.messages or [{"role": "user", "content": query.text}]
        system = [*self._system(query), *(turn["content"] for turn in turns if turn["role"] == "system")]
        said = [
            {"role": "assistant" if turn["role"] == "assistant" else "user", "content": turn["content"]}
            for turn in turns
            if turn["role"] != "system"
        ]
        return [{"role": "system", "content": "\n\n".join(filter(None, system))}] * any(system) + said

    def usage(self, query: Query, model: catalog.Model | None) -> Usage:
        coming = 0 if query.context else retrieval.wanted_by(self.study).count * PASSAGE_TOKENS
        return Usage(coming + sum(tokens.estimate(each["content"]) for each in self.messages(query)), TYPICAL_TOKENS)

    def compose(self, query: Query, caller: Caller) -> Composed:
        written = caller.write(self.messages(query), self.options.temperature)
        if shown := retrieval.sources_behind(self.study, query):
            cited = with_sources(written.value, shown, letter="")
            return Composed(cited.text, self.instructions(), written.usage, Extras(citations=cited.citations))
        return Composed(written.value, self.instructions(), written.usage, _as_extras(written.sources))


class Agent(Direct):
    """The user's own, which does its own research. It is sent the query alone, unless the system has a prompt."""

    def instructions(self) -> str:
        return self.options.instructions

    def _system(self, query: Query) -> list[str]:
        return [self.instructions()]

    def usage(self, query: Query, model: catalog.Model | None) -> Usage:
        return Usage(tokens.estimate(query.text + self.instructions()), 4 * TYPICAL_TOKENS)

    def compose(self, query: Query, caller: Caller) -> Composed:
        written = caller.write(self.messages(query), self.options.temperature, model=caller.model.as_an_agent())
        return Composed(written.value, self.instructions(), written.usage, _as_extras(written.sources))


class Research(Direct):
    """ReAct or MaMs. Every call is in the ledger, so a job that is run again goes through them unpaid."""

    def instructions(self) -> str:
        own = self.study.prompts.filter(kind="report", chosen=True).values_list("text", flat=True).first()
        return self.options.instructions or own or wording("style")

    def _task(self, query: Query, window: int | None) -> Task:
        return Task(query.text, self.instructions(), self.options.turns, self.options.searches, window or USUAL_WINDOW)

    def usage(self, query: Query, model: catalog.Model | None) -> Usage:
        passages = searching.RESULTS * (2 if self.options.search == "web" else 1)
        with suppress(Unusable):  # The job will say so.
            task = self._task(query, model.context_tokens if model else None)
            return likely_usage(self.options.workflow, task, passages, TYPICAL_TOKENS)
        return Usage()

    def compose(self, query: Query, caller: Caller) -> Composed:
        used, numbers = Usage(), count(1)

        def ask(step: Ask) -> str:
            nonlocal used
            try:
                written = caller.write(step.messages, self.options.temperature, f"{next(numbers)} {step.role}")
            except Unusable:
                if step.is_vital:
                    raise
                return ""
            used += written.usage
            return written.value

        searching.refuse_if_unsearchable(self.study, self.options.search)
        steps = WORKFLOWS[self.options.workflow](self._task(query, caller.window()))
        report, traced, passages = follow(steps, ask, partial(searching.search, self.study, self.options.search))
        trace = Trace(steps=traced, passages=[each._asdict() for each in passages.values()], dropped=report.dropped)
        return Composed(report.text, self.instructions(), used, Extras(citations=report.citations), trace)


def composer_for(study: Study, options: SystemOptions) -> Direct:
    return {"direct": Direct, "agent": Agent}.get(options.workflow, Research)(study, options)
