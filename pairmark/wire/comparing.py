"""Match-ups and their answers."""

import math
from typing import Literal, NotRequired, TypedDict

from pydantic import Field

from pairmark.text import Text
from pairmark.translation import gettext as _
from pairmark.wire.base import In, Out


class Cost(TypedDict):
    """In votes, with those kept for agreement."""

    lopsided: int
    close: int
    most: int


class ComingMatchUp(TypedDict):
    systems: list[str]
    queries: int
    """Among the first records of each file."""
    cost: Cost


class Opponent(TypedDict):
    system: str
    queries: int
    """That both have a report on."""
    cost: Cost
    match_up: str | None
    """Its id, if the two already have pairs."""
    stopped: bool


class Share(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int
    why: NotRequired[str]


class More(TypedDict):
    """What asking for more precision would take, and the range that it is likely to give."""

    step: int
    votes: int
    low: float
    high: float


class Answer(TypedDict):
    """For the first of its `systems`. `win_rate` counts a tie as half, and its n is in queries."""

    id: str
    systems: list[str]
    state: Literal["collecting", "answered", "no_clear_difference"]
    winner: str | None
    win_rate: Share
    unflattered_win_rate: float | None
    votes: int
    votes_for_agreement: int
    votes_imported: int
    won: int
    tied: int
    lost: int
    queries: int
    goal: int | None
    stopped: bool
    uses_a_judge: bool
    more: More | None


def turned(answer: Answer, system: str) -> Share:
    """Its win rate for either of its systems."""
    rate = answer["win_rate"]
    if system == answer["systems"][0] or rate["value"] is None or rate["low"] is None or rate["high"] is None:
        return rate
    return Share(value=1 - rate["value"], low=1 - rate["high"], high=1 - rate["low"], n=rate["n"])


def in_per_cent(low: float, high: float) -> tuple[float, float]:
    """A range's ends as whole numbers, unless one that leaves out 50% would then end on it."""
    ends: list[float] = [round(100 * low), round(100 * high)]
    if low > 0.5 and ends[0] == 50:
        ends[0] = math.ceil(1000 * low) / 10
    if high < 0.5 and ends[1] == 50:
        ends[1] = math.floor(1000 * high) / 10
    return ends[0], ends[1]


def status(answer: Answer) -> str:
    if answer["winner"]:
        return _("%(system)s won") % {"system": answer["winner"]}
    if answer["state"] == "collecting":
        return _("Still open")
    return _("Stopped") if answer["stopped"] else _("No clear difference")


def sentence(answer: Answer) -> str:
    """Such as "v12 beats v11: preferred on 68% of queries, 55 to 79%"."""
    system, other = answer["systems"][:: -1 if answer["winner"] == answer["systems"][1] else 1]
    rate, words = turned(answer, system), dict[str, object](status=status(answer), system=system, other=other)
    if rate["value"] is None or rate["low"] is None or rate["high"] is None:
        return _("%(system)s against %(other)s: no votes yet") % words
    words["value"] = round(100 * rate["value"])
    words["low"], words["high"] = in_per_cent(rate["low"], rate["high"])
    if not answer["winner"]:
        return (
            _("%(status)s: %(system)s is preferred to %(other)s on %(value)d%% of queries, %(low)s to %(high)s%%")
            % words
        )
    return _("%(system)s beats %(other)s: preferred on %(value)d%% of queries, %(low)s to %(high)d%%") % words


class ThemeQuote(TypedDict):
    pair: str
    quote: str


class Theme(TypedDict):
    system: str
    stance: str
    title: str
    count: int
    quotations: list[ThemeQuote]


class ThemeReport(TypedDict):
    """Model-written."""

    model: str
    written_at: str
    reasons_read: int
    reasons_now: int
    themes: list[Theme]


class MatchUpOut(Out):
    answer: Answer
    themes: ThemeReport | None
    stranded: int = Field(description="How many of the pairs that it waits for nobody in the team can take.")
    is_archived: bool = Field(description="Its study takes no more votes.")
    url: str = Field(description="Of its page.")


class MatchUpSteering(In):
    action: Literal["more", "stop", "resume"]
    step: int | None = Field(None, ge=1, description="The answer's `more.step`, so that a repeated call asks once.")


class NewMatchUps(In):
    system: Text
    against: list[Text] = Field(min_length=1, max_length=200)
    dry_run: bool = False


class Opponents(Out):
    results: list[Opponent]


class AddedMatchUps(Out):
    results: list[Answer] = Field(description="Empty in a dry run.")
    opponents: list[Opponent] = Field(description="With what each could cost.")
    pairs_added: int
