"""Runs of a model."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from pairmark.strict import Strict
from pairmark.text import Text
from pairmark.wire.base import In, Out, PublicId

MOST_BUDGET = 1e15


class NewRun(In):
    model: Text = Field("", description="A configured model's name. Default: the first.")
    name: Text = ""


class RunOut(Out):
    id: PublicId
    kind: str
    name: str
    model: str
    settings: dict[str, JsonValue]
    state: str
    message: str
    budget: float | None
    tokens_in: int
    tokens_out: int


class Failure(Out):
    about: str
    error: str


class Headway(Out):
    """How far a run has come."""

    state: str
    message: str
    budget: float | None
    tokens_in: int
    tokens_out: int
    done: int
    failed: int
    left: int
    seconds_left: float | None
    spent: float
    waiting_for: str = Field(description="In words, if something holds it up.")
    tokens_cached: int = Field(description="Of `tokens_in`, those that the provider read from its cache.")
    lost_calls: int = Field(description="Calls whose replies never came. Each counts as the most that it can cost.")
    in_money: bool = Field(description="Whether `spent` and `budget` are money, and not tokens.")


class Forecast(Out):
    tokens_in: int
    tokens_out: int
    cost: float | None


class RunStatus(RunOut, Headway):
    missing: int | None = Field(description="What a start would do. Null while the run is busy.")
    estimate: Forecast | None
    failures: list[Failure]
    has_failed: bool = Field(description="A judge's or scorer's odd unusable reply is a result, and not a failure.")
    why_idle: str


class Ordered(NewRun):
    kind: Literal["judge", "scorer", "probe-writer", "system", "screen", "query-maker", "theme-finder"]
    settings: dict[Text, JsonValue] = Field({}, description="As for the call that adds one of this kind.")


class Order(In):
    runs: list[Ordered] = Field(min_length=1, max_length=50)
    budget: float | None = Field(None, ge=0, le=MOST_BUDGET, description="For each. Null keeps any that it has.")
    dry_run: bool = Field(False, description="Only estimate.")


class Ticket(Strict):
    """By which to follow an order."""

    runs: str = Field(max_length=2000, description="Their ids, with commas.")
    last_pair: int = Field(ge=0, lt=2**63)
    pairs: int = Field(ge=0)


class Placed(Out):
    runs: list[RunStatus] = Field(description="As they were before the start, with their estimates.")
    rubrics: Forecast | None = Field(description="For the pairs that the runs will make.")
    ticket: Ticket | None = Field(description="Null in a dry run.")


class Pace(Out):
    is_busy: bool
    progress: str = Field(description="In words.")
    hitch: str = Field(description="Why none of the runs can get on for now, if that is so.")


class Outcome(Out):
    runs: list[RunStatus]
    held: str = Field(description="Why the pairing or rubrics that follow from them are paused.")
    pairs_withdrawn: int
    behind: list[str] = Field(description="The systems that still lack reports.")
    has_systems: bool


class Stages(BaseModel):
    queries: int
    queries_screened: int
    dropped: int
    rewritten: int
    unpaired: int
    reports: int
    reports_screened: int
    pairs: int
    ready: int
    held: int = Field(description="Pairs in a batch that is on hold. They are not counted as ready.")

    @property
    def waiting_for_a_rubric(self) -> int:
        return self.pairs - self.ready - self.held
