"""Every field that an annotator can receive. mypy holds `payload` to these, and the API's schema is made from them."""

from datetime import datetime
from typing import Annotated, NotRequired, TypedDict

from pydantic import Field

from rubrics.display import RubricView
from studies.display import QueryView


class ShownQuote(TypedDict):
    side: str
    quote: str
    start: int
    end: int
    note: str
    dimension: str


class ShownDraft(TypedDict):
    choice: str | None
    dimensions: dict[str, str]
    reason: str
    confidence: str | None
    evidence: list[ShownQuote]
    action: NotRequired[str | None]
    active_seconds: NotRequired[float | None]


class DraftState(TypedDict):
    draft: ShownDraft | None
    revision: int


class Saved(TypedDict):
    saved: bool
    revision: int
    draft: NotRequired[ShownDraft | None]


class Pane(TypedDict):
    html: str


class Asked(TypedDict):
    dimensions: list[str]
    ties: bool
    reason: str
    confidence: str


class Cast(TypedDict):
    id: str
    correctable_for: Annotated[int, Field(description="Seconds.")]


class UnderReview(TypedDict):
    """For adjudicators only."""

    because: str
    html: str
    verdicts: dict[str, list[str]]
    without_majority: list[str]
    evidence: list[ShownQuote]


class ShownAssignment(QueryView, DraftState):
    id: str
    left: Pane
    right: Pane
    rubric: RubricView
    calibration: bool
    form: Asked
    too_fast_for: float
    vote: NotRequired[Cast]
    review: NotRequired[UnderReview]


class OwnProgress(TypedDict):
    done: int
    today: int
    per_day: int
    calibration_done: NotRequired[int]
    calibration_size: NotRequired[int]


class Correctable(TypedDict):
    assignment: str
    correctable_for: int


class Served(TypedDict):
    assignment: ShownAssignment | None
    progress: OwnProgress
    guidelines_changed: bool
    reason: NotRequired[Annotated[str, Field(description="done, waiting, paused, not_qualified or limit.")]]
    message: NotRequired[str]
    resumes_at: NotRequired[datetime | None]
    go_to: NotRequired[Annotated[str | None, Field(description="The page for their consent or completion code.")]]
    last: NotRequired[Correctable | None]


class Finished(TypedDict):
    vote: NotRequired[Cast]
    next: NotRequired[Served]


class Done(TypedDict):
    pass
