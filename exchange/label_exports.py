"""What each export holds, as records. Rows are read a page at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from django.db.models import Q, QuerySet
from pydantic import Field

from adjudication.judgements import Evidence
from adjudication.models import Exclusion, Purpose, Vote
from adjudication.naming import Naming
from exchange.export_rows import DpoMessagesRow, DpoRow, KeyRow, NamedEvidence, OpenAiRow, RubricRow, VoteRow
from exchange.writers import Block, ByColumn
from judging.training import Distilled, distil
from pairmark.chunks import Named, in_columns, pages
from pairmark.llm.messages import Turn, as_said
from pairmark.text import Text
from pairmark.wire.files import PairRow
from rubrics.models import Rubric
from studies.models import Pair, State, Study, Tally
from studies.narrowing import Narrowing
from studies.sides import spelt_out


class Selection(Narrowing):
    teachers: Text = Field("", description="For judge-training: judges' names, with commas. Default: all.")
    free_text: bool = Field(True, description="False leaves out what people wrote: reasons and notes.")

    @property
    def narrows(self) -> bool:
        return bool(self.batch is not None or self.topic or self.language or self.system or self.split)

    @property
    def held_out(self) -> str:
        """The split that every training export leaves out: the test split, unless it is asked for by name."""
        return "" if self.split else "test"

    def labelled(self, study: Study) -> QuerySet[Tally]:
        decided = self.tallies(study).filter(main=True, state=State.DECIDED)
        return decided.exclude(pair__gold_origin=Pair.Gold.IMPORTED)

    def trainable(self, study: Study) -> QuerySet[Tally]:
        return self.labelled(study).exclude(pair__query__split=self.held_out)

    def distilled(self, study: Study) -> Distilled:
        return distil(study, self.tallies(study), self.teachers, self.held_out)


_PAIR = {
    **{name: f"pair__query__{name}" for name in ("messages", "context", "split")},
    **{f"given_{name}": f"pair__query__{name}" for name in ("text", "topic", "language")},
    **{name: f"pair__{name}" for name in ("external_id", "system_a", "system_b", "gold_reason", "metadata", "prior")},
    "prior_dimensions": "pair__prior_dimensions",
    "answer": "pair__gold",
    "origin_a": "pair__a__origin",
    "origin_b": "pair__b__origin",
    "extras_a": "pair__a__extras",
    "extras_b": "pair__b__extras",
    "report_a": "pair__a__text",
    "report_b": "pair__b__text",
    "query_id": "pair__query",
}
_RESULT = (
    "pair_id",
    "arm",
    "state",
    "label",
    "decided_by",
    "confidence",
    "votes_a",
    "votes_b",
    "votes_tie",
    "dimensions",
)


def rubric_content(content: object) -> dict[str, Any]:
    return orjson.loads(spelt_out(orjson.dumps(content).decode()))


def _or_none[Value](values: Iterable[Value]) -> list[Value | None]:
    return [value or None for value in values]


def _rubrics_of(study: Study, pairs: Named) -> list[dict[str, Any] | None]:
    about = Q(pair__in=pairs.pair_id) | Q(query__in=pairs.query_id, pair=None)
    current = Rubric.objects.filter(about, current=True).values("pair", "query", "arm", "kind", "version", "content")
    found: dict[tuple[object, ...], dict[str, Any]] = {
        (each["arm"], each["pair"], each["query"]): {"kind": each["kind"], "version": each["version"]}
        | rubric_content(each["content"])
        for each in current
    }
    arms = [arm or study.protocol.rubric for arm in pairs.arm]
    return [
        found.get((arm, pair, query)) or found.get((arm, None, query))
        for arm, pair, query in zip(arms, pairs.pair_id, pairs.query_id, strict=True)
    ]


def _pair_blocks(study: Study, tallies: QuerySet[Tally]) -> Iterator[Block]:
    has_rubrics = study.rubrics.exists()
    for pairs in in_columns(tallies, 100, *_RESULT, **_PAIR):
        yield _pair_columns(pairs, _rubrics_of(study, pairs) if has_rubrics else [None] * len(pairs.pk))


def _each(key: str, extras: Iterable[Mapping[str, Any] | None]) -> list[Any]:
    return [each.get(key) if each else None for each in extras]


def _figure_paths(figures: Mapping[str, Sequence[str]] | None) -> dict[str, str] | None:
    """Where a release has each, by the report's reference to it."""
    return {reference: f"figures/{figure[0]}" for reference, figure in figures.items()} if figures else None


def _pair_columns(pairs: Named, rubrics: Sequence[object]) -> Block:
    counts = zip(pairs.votes_a, pairs.votes_b, pairs.votes_tie, strict=True)
    return {
        "id": pairs.external_id,
        "query": pairs.given_text,
        "messages": pairs.messages,
        "topic": _or_none(pairs.given_topic),
        "language": _or_none(pairs.given_language),
        "context": pairs.context,
        "report_a": pairs.report_a,
        "report_b": pairs.report_b,
        "system_a": _or_none(pairs.system_a),
        "system_b": _or_none(pairs.system_b),
        "label": _or_none(pairs.label),
        "decided_by": _or_none(pairs.decided_by),
        "confidence": _or_none(pairs.confidence),
        "counts": [{"a": a, "b": b, "tie": tie} for a, b, tie in counts],
        "dimensions": pairs.dimensions,
        "split": pairs.split,
        "state": pairs.state,
        "arm": _or_none(pairs.arm),
        "gold": _or_none(pairs.answer),
        "gold_reason": [spelt_out(reason) if reason else None for reason in pairs.gold_reason],
        "prior": _or_none(pairs.prior),
        "prior_dimensions": _or_none(pairs.prior_dimensions),
        "metadata": pairs.metadata,
        "rubric": rubrics,
        "origin_a": pairs.origin_a,
        "origin_b": pairs.origin_b,
        "citations_a": _each("citations", pairs.extras_a),
        "citations_b": _each("citations", pairs.extras_b),
        "annotations_a": _each("annotations", pairs.extras_a),
        "annotations_b": _each("annotations", pairs.extras_b),
        "metadata_a": _each("metadata", pairs.extras_a),
        "metadata_b": _each("metadata", pairs.extras_b),
        "figures_a": list(map(_figure_paths, _each("figures", pairs.extras_a))),
        "figures_b": list(map(_figure_paths, _each("figures", pairs.extras_b))),
    }


def _blanked(block: Block, *names: str) -> Block:
    return {**block, **{name: [None] * len(block[name]) for name in names}}


def gold(study: Study, selection: Selection) -> ByColumn[PairRow]:
    blocks = _pair_blocks(study, selection.labelled(study))
    return ByColumn(_blanked(block, "gold", "gold_reason") for block in blocks)


def pairs(study: Study, selection: Selection) -> ByColumn[PairRow]:
    blocks = _pair_blocks(study, selection.tallies(study).filter(main=True))
    return ByColumn(block if selection.free_text else _blanked(block, "gold_reason") for block in blocks)


class Preference(NamedTuple):
    """A label that is not a tie."""

    query: str
    messages: list[Turn] | None
    context: list[str]
    split: str
    chosen: str
    rejected: str

    @property
    def passages(self) -> str:
        return "".join(f"[{at}] {passage}\n\n" for at, passage in enumerate(self.context, 1))

    @property
    def prompt(self) -> str:
        return self.passages + self.query

    @property
    def turns(self) -> list[Turn]:
        if not (messages := self.messages):
            return [{"role": "user", "content": self.prompt}]
        return [{"role": "system", "content": self.passages.strip()}, *messages] if self.passages else messages


def preferences(study: Study, selection: Selection) -> Iterator[Preference]:
    columns = {name: f"pair__query__{name}" for name in ("text", "messages", "context", "split")}
    decided = selection.trainable(study).exclude(label="tie")
    for page in pages(decided, 100, "label", a="pair__a__text", b="pair__b__text", **columns):
        for row in page:
            chosen, rejected = (row.a, row.b) if row.label == "a" else (row.b, row.a)
            yield Preference(row.text, row.messages, row.context, row.split, chosen, rejected)


def dpo(study: Study, selection: Selection) -> Iterator[DpoRow]:
    for each in preferences(study, selection):
        yield DpoRow(prompt=each.prompt, chosen=each.chosen, rejected=each.rejected)


def dpo_messages(study: Study, selection: Selection) -> Iterator[DpoMessagesRow]:
    for each in preferences(study, selection):
        yield DpoMessagesRow(prompt=each.turns, chosen=as_said(each.chosen), rejected=as_said(each.rejected))


def openai(study: Study, selection: Selection) -> Iterator[OpenAiRow]:
    for each in preferences(study, selection):
        yield OpenAiRow(
            input={"messages": each.turns},
            preferred_output=as_said(each.chosen),
            non_preferred_output=as_said(each.rejected),
        )


def chosen_votes(study: Study, selection: Selection) -> QuerySet[Vote]:
    narrowed = Q(tally__in=selection.tallies(study)) if selection.narrows else Q()
    return study.votes.exclude(batch__published=False).exclude(excluded_because=Exclusion.WITHDRAWN).filter(narrowed)


def votes(study: Study, selection: Selection) -> ByColumn[VoteRow]:
    plain = ("choice", "dimensions", "seconds", "active_seconds", "rubric_version", "met_query", "met_report")
    blank = ("shown_left", "excluded_because", "confidence")
    renamed = {"pair_id": "tally__pair__external_id", "annotator": "member__pseudonym", "arm": "tally__arm"}
    renamed |= {"pair_pk": "tally__pair", "a": "tally__pair__system_a", "b": "tally__pair__system_b"}
    chosen = chosen_votes(study, selection)
    chunks = in_columns(chosen, 900, *plain, *blank, "purpose", "evidence", "reason", "cast_at", **renamed)
    return ByColumn(_vote_columns(chunk if selection.free_text else _without_free_text(chunk)) for chunk in chunks)


def _without_free_text(votes: Named) -> Named:
    evidence = [[each | {"note": None} for each in cited] for cited in votes.evidence]
    return votes._replace(reason=[None] * len(votes.reason), evidence=evidence)


def _vote_columns(votes: Named) -> Block:
    imported = [purpose in (Purpose.IMPORTED, Purpose.MODEL) for purpose in votes.purpose]
    namings = list(map(Naming, votes.pair_pk, votes.a, votes.b, votes.shown_left, imported, strict=True))
    return {
        "pair_id": votes.pair_id,
        "annotator": votes.annotator,
        "choice": votes.choice,
        "shown_left": _or_none(votes.shown_left),
        "counted": [not why for why in votes.excluded_because],
        "excluded_because": _or_none(votes.excluded_because),
        "seed": [purpose == Purpose.SEED for purpose in votes.purpose],
        "model": [purpose == Purpose.MODEL for purpose in votes.purpose],
        "dimensions": votes.dimensions,
        "reason": votes.reason,
        "evidence": votes.evidence,
        "confidence": _or_none(votes.confidence),
        "seconds": votes.seconds,
        "active_seconds": votes.active_seconds,
        "cast_at": [moment.isoformat() for moment in votes.cast_at],
        "rubric_version": votes.rubric_version,
        "arm": _or_none(votes.arm),
        "met_query": votes.met_query,
        "met_report": votes.met_report,
        "preferred_system": _or_none(map(Naming.system, namings, votes.choice, strict=True)),
        "named_reason": list(map(Naming.text, namings, votes.reason, strict=True)),
        "named_evidence": list(map(_named_evidence, namings, votes.evidence, strict=True)),
    }


def _named_evidence(naming: Naming, cited: list[Evidence]) -> list[NamedEvidence]:
    return [
        NamedEvidence(system=naming.system(each["report"]) or None, quote=each["quote"], note=naming.text(each["note"]))
        for each in cited
    ]


def rubrics(study: Study, selection: Selection) -> Iterator[RubricRow]:
    facts = ("kind", "arm", "version", "current", "origin", "model", "tokens_in", "tokens_out")
    renamed = {"pair_": "pair__external_id", "query_": "query__text", "prompt_": "prompt__text"}
    chosen, tallies = Rubric.objects.of(study).exclude(kind="general"), selection.tallies(study)
    if selection.narrows:
        chosen = chosen.filter(
            Q(pair__in=tallies.values("pair")) | Q(pair=None, query__in=tallies.values("pair__query"))
        )
    for page in pages(chosen, 200, *facts, "content", **renamed):
        for row in page:
            rubric = RubricRow(
                pair_id=row.pair_,
                query=row.query_,
                kind=row.kind,
                arm=row.arm,
                version=row.version,
                current=row.current,
                origin=row.origin,
                model=row.model,
                tokens_in=row.tokens_in,
                tokens_out=row.tokens_out,
                instructions=row.prompt_,
            )
            content = rubric_content(row.content)
            yield (
                {**rubric, "items": content["items"]}
                if "items" in content
                else {**rubric, "dimensions": content["dimensions"]}
            )


def key(study: Study, selection: Selection) -> Iterator[KeyRow]:
    """Who is behind each pseudonym. It is in no release."""
    for pseudonym, name, role in study.members.order_by("pk").values_list("pseudonym", "name", "role"):
        yield KeyRow(pseudonym=pseudonym, name=name, role=role)
