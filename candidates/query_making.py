"""A run that makes queries from paths in a knowledge graph. They then wait for the screen like imported ones."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, model_validator

from candidates import corpus, graph, searching
from candidates.jobs import QUERY_MAKER
from candidates.models import MadeQuery
from candidates.research.passages import PASSAGE_TOKENS, Passage
from exchange.records import QueryRecord
from exchange.storing.draft import DraftBatch
from exchange.storing.queries import QueryStore, query_key
from pairmark.errors import Unusable
from pairmark.jobs.models import Run
from pairmark.llm.asking import Question
from pairmark.llm.framing import framed, prompt
from pairmark.llm.usage import Usage
from pairmark.saving import assign
from pairmark.text import Text
from pairmark.wire.research import Where
from rubrics.content import Words
from studies.events import Code, record
from studies.models import Batch, Member, Study
from studies.runs.plans import Caller, Options, Plan
from studies.runs.steering import add_run

MOST_WORDINGS = 4
"""Paths that one job may have put into words before it gives up."""
ALIKE = 98
"""Of 100: a query that is so like an earlier one repeats it."""


class MakerOptions(Options):
    count: int = Field(20, ge=1, le=5000)
    topics: list[Text] = Field([], max_length=500, description="Where walks begin. Default: anywhere in the documents.")
    hops: int = Field(2, ge=2, le=4)
    search: Where = "documents"

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if self.search == "web" and not self.topics:
            raise ValueError(_("A search of the web needs topics to begin with."))
        return self


class _Wording(BaseModel):
    question: Words
    request: Words


class Numbered(NamedTuple):
    number: int


def add_query_maker(study: Study, actor: Member | None, model: str, name: str, options: MakerOptions) -> Run:
    """Unnamed, it is the one with these settings, or else the next in number."""
    runs = QueryMaker.runs(study)
    same = next((run.name for run in runs if QueryMaker(run, study).options == options), "")
    free = (f"queries-{number}" for number in count(1) if not runs.filter(name=f"queries-{number}").exists())
    return add_run(study, actor, QueryMaker, model, name or same or next(free), options)


def _wording_question(path: graph.Path) -> Question[_Wording]:
    def check(reply: _Wording) -> None:
        if not reply.request:
            raise ValueError("The request is empty.")
        later = (link.end for link in path if link.end.casefold() not in path[0].start.casefold())
        if named := [name for name in later if name.casefold() in reply.request.casefold()]:
            raise ValueError(f"The request must not name {named[0]}, which the reader has to find.")

    facts = "\n".join(f"{link.hop['subject']} | {link.hop['relation']} | {link.hop['object']}" for link in path)
    passages = "\n\n".join(link.hop["source"]["text"] for link in path)
    return framed(
        [prompt("graph_question")], [("start", path[0].start), ("path", facts), ("passages", passages)], _Wording, check
    )


class QueryMaker(Plan[MakerOptions, Numbered]):
    kind, title, page = QUERY_MAKER, gettext_lazy("Query maker"), "sources"
    options_type, subject_type = MakerOptions, Numbered

    def summary(self) -> str:
        return " · ".join([_("%(n)d hops") % {"n": self.options.hops}, *self.options.topics[:3]])

    def missing(self) -> list[Numbered]:
        made = set(MadeQuery.objects.filter(run=self.run.pk).values_list("number", flat=True))
        return [Numbered(number) for number in range(self.options.count) if number not in made]

    def describe(self, subject: Numbered) -> str:
        return f"{_('Query')} {subject.number + 1}"

    def refuse_if_unready(self) -> None:
        searching.refuse_if_unsearchable(self.study, self.options.search)

    def usage(self, subject: Numbered) -> Usage:
        """With one dead end for each hop."""
        looks = 2 * self.options.hops
        return Usage(
            looks * (searching.RESULTS * PASSAGE_TOKENS + 200) + self.options.hops * PASSAGE_TOKENS, looks * 400 + 150
        )

    def _starts(self, number: int, chance: random.Random) -> Iterator[Sequence[Passage]]:
        """Topics take turns to come first."""
        if topics := self.options.topics:
            for at in range(number, number + len(topics)):
                yield searching.search(self.study, self.options.search, topics[at % len(topics)])
            return
        stored = corpus.passages_in(self.study).select_related("document").order_by("pk")
        for at in chance.sample(range(size := stored.count()), min(size, graph.MOST_LOOKS)):
            yield [Passage(each.document.title, "", each.text) for each in stored[at : at + 1]]

    def _new_paths(self, number: int, caller: Caller) -> Iterator[graph.Path]:
        find, chance = (
            partial(searching.search, self.study, self.options.search),
            random.Random(f"{self.run.public_id}{number}"),
        )
        walk = graph.Walk(find, lambda question: caller.ask(question, "relations").value, chance)
        for passages in self._starts(number, chance):
            yield from (path for path in walk.paths(passages, self.options.hops) if not self._is_taken(path))
            if walk.looks >= graph.MOST_LOOKS:
                return

    def _is_taken(self, path: graph.Path) -> bool:
        return MadeQuery.objects.filter(path_digest=graph.digest_of(path), query__study=self.study).exists()

    def do(self, subject: Numbered, caller: Caller) -> None:
        if MadeQuery.objects.filter(run=self.run, number=subject.number).exists():
            return
        problem = _("No further path of %(n)d hops was found. Add documents or topics.") % {"n": self.options.hops}
        for path in islice(self._new_paths(subject.number, caller), MOST_WORDINGS):
            try:
                if self._store(subject.number, path, caller.ask(_wording_question(path), "wording").value):
                    return
            except Unusable as error:
                problem = str(error)
        raise Unusable(problem)

    def _batch(self) -> Batch:
        """It is published with its first query."""
        if batch := self.study.batches.filter(queries__made__run=self.run).first():
            return batch
        record(self.study, None, Code.BATCH_PUBLISHED, self.run.name)
        return self.study.batches.create(name=self.run.name, published=True)

    def _store(self, number: int, path: graph.Path, wording: _Wording) -> bool:
        """False if another job has just made the same."""
        from rapidfuzz import fuzz, process, utils

        with self.study.importing(), self.study.writing():
            made = MadeQuery.objects.filter(query__study=self.study).values_list("query__text", flat=True)
            is_repeat = process.extractOne(
                wording.request, list(made), scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=ALIKE
            )
            if is_repeat or self._is_taken(path) or self.study.queries.filter(key=query_key(wording.request)).exists():
                return False
            (query,) = QueryStore(DraftBatch(self.study, batch := self._batch())).resolve(
                [QueryRecord(query=wording.request)]
            )
            about = {
                "question": wording.question,
                "path": [link.hop for link in path],
                "path_digest": graph.digest_of(path),
            }
            MadeQuery.objects.create(query_id=query.id, run=self.run, number=number, **about)
            assign(batch, summary={"queries": batch.queries.count()})
        return True
