from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.utils.translation import gettext

from dashboards.schema import Figure as Figure
from pairmark.tags import duration
from pairmark.wire.comparing import in_per_cent


@dataclass(frozen=True)
class Scale:
    """How a kind of figure is written, and the range and reference line that it is drawn against."""

    pattern: str
    low: float = 0
    high: float = 1
    reference: float | None = None
    is_win_rate: bool = False
    """Its range is rounded as in a match-up's answer."""

    def write(self, value: float) -> str:
        if self.pattern == "seconds":
            return f"−{duration(-value)}" if value < 0 else duration(value)
        return format(value, self.pattern).replace("-", "−")

    def write_range(self, low: float, high: float) -> dict[str, str]:
        if self.is_win_rate:
            first, last = in_per_cent(low, high)
            return {"low": f"{first}%", "high": f"{last}%"}
        return {"low": self.write(low), "high": self.write(high)}

    def place(self, value: float) -> float:
        """In per cent of the drawing's width."""
        return round(3 + 94 * min(1, max(0, (value - self.low) / (self.high - self.low))), 1)

    def fitted(self, figures: Iterable[Figure]) -> Scale:
        ends = [end for each in figures for end in (each["low"], each["value"], each["high"]) if end is not None]
        ends += [] if self.reference is None else [self.reference]
        return replace(self, low=min(ends, default=0), high=max(ends, default=0) + 1e-9)


KAPPA = Scale(".2f", -0.2, 1, 0.4)
SHARE = Scale(".1%")
EVEN = Scale(".1%", reference=0.5)
WIN_RATE = Scale(".0%", reference=0.5, is_win_rate=True)
SECONDS = Scale("seconds")
ENOUGH_TO_SHADE = 10


@dataclass
class Cell:
    text: str = ""
    url: str = ""
    figure: Figure | None = None
    interval: str = ""
    why: str = ""
    plot: dict[str, float | None] | None = None
    scale: Scale | None = None
    """That its plot is drawn against."""
    shade: str = ""
    warn: bool = False
    number: bool = False


def estimate(figure: Figure, scale: Scale, drawn: bool = False, url: str = "") -> Cell:
    value, low, high = figure["value"], figure["low"], figure["high"]
    cell = Cell("–", url if figure["n"] else "", figure, why=gettext(figure["why"]) if "why" in figure else "")
    if value is None:
        return cell
    cell.text = scale.write(value)
    if low is not None and high is not None:
        cell.interval = gettext("%(low)s to %(high)s") % scale.write_range(low, high)
    if drawn:
        cell.scale = scale
        ends = {"value": value, "low": low, "high": high, "reference": scale.reference}
        cell.plot = {name: None if end is None else scale.place(end) for name, end in ends.items()}
    return cell


def shaded(figure: Figure, scale: Scale, url: str) -> Cell:
    """Blue from the scale's reference toward its high end, orange toward its low one, deeper the farther.

    One with little behind it is faded, so that the eye is not drawn to noise.
    """
    cell = estimate(figure, scale, url=url)
    if figure["value"] is not None and figure["n"] < ENOUGH_TO_SHADE:
        cell.shade = "faint"
    elif figure["value"] is not None and scale.reference is not None:
        above = (figure["value"] - scale.reference) * (scale.high - scale.low) >= 0
        reach = (figure["value"] - scale.reference) / ((scale.high if above else scale.low) - scale.reference)
        cell.shade = f"{'up' if above else 'down'}{min(4, int(reach * 6))}"
    return cell


def number(value: float, url: str = "") -> Cell:
    return Cell(f"{value:,.1f}" if isinstance(value, float) else f"{value:,}", url if value else "", number=True)
