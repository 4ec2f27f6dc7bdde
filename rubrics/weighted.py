"""Asking for a weighted rubric. Nothing here touches the database, so training rewards use it too."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from pairmark.llm.asking import Question
from pairmark.llm.fencing import Parts
from pairmark.llm.framing import framed, prompt
from rubrics.content import Words


def _worded(text: str) -> str:
    """Small models fill a required field with "..."."""
    if not re.search(r"\w", text):
        raise ValueError("Write this out in words.")
    return text


Worded = Annotated[Words, AfterValidator(_worded)]


class _ItemReply(BaseModel):
    title: Worded
    description: Worded
    weight: Literal[5, 4, 3, 2, 1, -1, -2]


class WeightedReply(BaseModel):
    items: list[_ItemReply] = Field(min_length=7, max_length=25)


def _check_weights(reply: WeightedReply) -> None:
    if sum(item.weight for item in reply.items) <= 0:
        raise ValueError("The weights must add up to more than 0.")


def weighted_question(instructions: str, query: str, note: Parts = (), edition: int = 1) -> Question[WeightedReply]:
    parts = [("query", query), *note]
    return framed([instructions, prompt("reply_shape")], parts, WeightedReply, _check_weights, str(edition))
