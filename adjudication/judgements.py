from dataclasses import dataclass, field
from typing import NotRequired, TypedDict


class Evidence(TypedDict):
    """A quotation, with what it takes to find it again in a report that is rendered anew."""

    report: str
    quote: str
    note: str
    dimension: str
    start: int
    before: str
    end: NotRequired[int]
    renderer: NotRequired[int]


@dataclass(frozen=True)
class Judgement:
    """What a vote or a ruling says, in terms of a and b. `reason` and the notes keep their writer's numbering."""

    choice: str = ""
    dimensions: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    confidence: str = ""
    evidence: list[Evidence] = field(default_factory=list)
