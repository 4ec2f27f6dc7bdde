"""A study's documents, passages found for its queries, and how a report or a query came about."""

from typing import Literal, TypedDict

from pydantic import Field

from pairmark.wire.base import In, Out

Where = Literal["documents", "web"]
Workflow = Literal["direct", "react", "mams", "agent"]


class Corpus(Out):
    documents: int
    passages: int
    has_web: bool = Field(description="The operator has configured a web search.")


class CorpusChange(Out):
    added: int = 0
    replaced: int = Field(0, description="Those that took the place of an earlier one of the same name.")
    unchanged: int = 0
    left_out: list[str] = Field([], description="Files, each with the reason.")


class PassagesWanted(In):
    search: Where = "documents"
    count: int = Field(10, ge=0, le=50, description="For each query. With 0, no more queries get any.")


class Filled(Out):
    filled: int = 0
    without: int = Field(0, description="Queries for which nothing was found.")


class Source(TypedDict):
    title: str
    url: str
    text: str


class Hop(TypedDict):
    subject: str
    relation: str
    object: str
    source: Source


class Making(Out):
    question: str
    path: list[Hop]
