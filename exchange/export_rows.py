"""A row of each export. Its fields are the columns, in order, and their types are the columns' types."""

from types import NoneType, UnionType
from typing import NotRequired, TypedDict, get_args, get_origin, get_type_hints

from pydantic import JsonValue

from adjudication.judgements import Evidence
from pairmark.llm.messages import Turn


class NamedEvidence(TypedDict):
    system: str | None
    quote: str
    note: str | None


class VoteRow(TypedDict):
    pair_id: str
    annotator: str
    choice: str
    shown_left: str | None
    counted: bool
    excluded_because: str | None
    seed: bool
    model: bool
    dimensions: dict[str, str]
    reason: str | None
    evidence: list[Evidence]
    confidence: str | None
    seconds: float | None
    active_seconds: float | None
    cast_at: str
    rubric_version: int | None
    arm: str | None
    met_query: bool
    met_report: bool
    preferred_system: str | None
    named_reason: str | None
    named_evidence: list[NamedEvidence]


class RubricRow(TypedDict):
    pair_id: str | None
    query: str
    kind: str
    arm: str
    version: int
    current: bool
    origin: str
    model: str
    tokens_in: int
    tokens_out: int
    instructions: str | None
    items: NotRequired[JsonValue]
    dimensions: NotRequired[JsonValue]


class DpoRow(TypedDict):
    prompt: str
    chosen: str
    rejected: str


class DpoMessagesRow(TypedDict):
    prompt: list[Turn]
    chosen: list[Turn]
    rejected: list[Turn]


class OpenAiRow(TypedDict):
    input: dict[str, list[Turn]]
    preferred_output: list[Turn]
    non_preferred_output: list[Turn]


class VerdictRow(TypedDict):
    pair_id: str
    annotator: str
    model: bool
    shown_left: str
    choice: str | None
    dimensions: dict[str, str]
    reason: str
    reasons: dict[str, str]


class ScoreRow(TypedDict):
    scorer: str
    query: str
    system: str
    score: float | None
    ratings: list[int]
    problem: str


class RubricTrainingRow(TypedDict):
    prompt: list[Turn]
    query: str
    chosen: str
    rejected: str
    split: str
    context: list[str]
    mask_systems: list[str]
    mask_patterns: list[str]
    reference: str | None
    """A weighted rubric for the query, as JSON, to imitate."""


class KeyRow(TypedDict):
    pseudonym: str
    name: str
    role: str


_KINDS: dict[object, str] = {
    str: "text",
    float: "number",
    int: "integer",
    bool: "flag",
    list[str]: "texts",
    list[Turn]: "turns",
}


def columns_of(row: type) -> dict[str, str]:
    """Each column's kind, as the writers know them. Whatever has no plainer one is JSON."""

    def kind(hint: object) -> str:
        present = [each for each in get_args(hint) if each is not NoneType] if get_origin(hint) is UnionType else [hint]
        return _KINDS.get(present[0], "json") if len(present) == 1 else "json"

    return {name: kind(hint) for name, hint in get_type_hints(row).items()}
