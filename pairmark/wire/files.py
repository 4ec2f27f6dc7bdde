"""Files in and out."""

from datetime import datetime
from typing import NotRequired, TypedDict

from pydantic import AliasChoices, Field, JsonValue

from pairmark.llm.messages import Turn
from pairmark.text import Text
from pairmark.wire.base import In, Out
from pairmark.wire.comparing import ComingMatchUp


class Sent(In):
    """What an upload's file is, where a path does not say it all."""

    name: Text
    lay_in: Text | None = Field(None, description="For a file that comes alone: the name of the folder around it.")
    beside: int | None = Field(
        None, ge=0, description="For an image: which of the upload's files, from 0, refers to it by this name."
    )
    is_unnamed: bool = Field(False, description="Its name is no system's.")


class Uploaded(Out):
    id: str = Field(validation_alias=AliasChoices("key", "id"))


class Undone(Out):
    facts: dict[str, int] = Field(description="What goes with the batch, in words and numbers.")


class AsRead(TypedDict):
    name: str
    layout: str
    mapping: dict[str, str]
    columns: list[str]
    problem: str


class Document(TypedDict):
    name: str
    system: str
    query_id: str
    query: str
    left_out: str
    problem: str


class FirstPair(TypedDict):
    query: str
    reports: list[str]


class Preview(TypedDict):
    files: list[AsRead]
    documents: list[Document]
    """Those that are not imported come first."""
    pair: FirstPair | None
    queries: list[str]
    systems: list[str]
    """Those that could be a baseline."""
    match_ups: list[ComingMatchUp]


class BatchOut(Out):
    id: int
    name: str
    held: bool
    urgent: bool
    summary: dict[str, int]
    created_at: datetime


class ReleaseOut(Out):
    name: str
    sha256: str
    size: int
    labels: int
    free_text: bool
    created_at: datetime


class NewRelease(In):
    name: Text
    free_text: bool = Field(False, description="Include annotators' reasons and notes.")


class Origin(TypedDict):
    """How a model came to write a report."""

    model: str
    workflow: NotRequired[str]
    prompt: str
    temperature: float | None
    tokens_in: int
    tokens_out: int
    written_at: str


class PairRow(TypedDict):
    id: str
    query: str
    messages: list[Turn] | None
    topic: str | None
    language: str | None
    context: list[str]
    report_a: str
    report_b: str
    system_a: str | None
    system_b: str | None
    label: str | None
    decided_by: str | None
    confidence: float | None
    counts: dict[str, int]
    dimensions: dict[str, str]
    split: str
    state: str
    arm: str | None
    gold: str | None
    gold_reason: str | None
    prior: str | None
    prior_dimensions: dict[str, str] | None
    metadata: JsonValue
    rubric: dict[str, JsonValue] | None
    origin_a: Origin | None
    origin_b: Origin | None
    citations_a: JsonValue
    citations_b: JsonValue
    annotations_a: JsonValue
    annotations_b: JsonValue
    metadata_a: JsonValue
    metadata_b: JsonValue
    figures_a: dict[str, str] | None
    figures_b: dict[str, str] | None
