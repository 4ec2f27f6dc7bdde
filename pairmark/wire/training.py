"""The rows of the exports that `pairmark train` reads."""

from typing import TypedDict

from pydantic import JsonValue

from pairmark.llm.messages import Turn


class JudgeLabelRow(TypedDict):
    """People's label on a pair, in one order, with the question that a judge is asked."""

    prompt: list[Turn]
    better: str
    dimensions: list[str]
    pair_id: str
    query: str
    split: str
    rubric: str
    instructions: str


class WriterRow(TypedDict):
    query: str
    split: str
    items: JsonValue
    """Of its weighted rubric, if it has one."""
    rubric_prompt: list[Turn]
    mask_systems: list[str]
    mask_patterns: list[str]


class PassageRow(TypedDict):
    title: str
    text: str
