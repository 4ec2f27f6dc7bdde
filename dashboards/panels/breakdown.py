"""Where one match-up was won and lost. All of it is exploratory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from comparisons.findings import in_play
from dashboards.panels.building import Panel
from dashboards.panels.cells import WIN_RATE, Cell, estimate, number
from dashboards.schema import Figure
from pairmark.wire.comparing import Answer
from studies.models import Study
from studies.outcomes import LENGTHS, OUTCOMES, length_for, outcome_for

POINTS = {"won": 1, "tied": 0.5, "lost": 0}
MOST_ROWS = 30
FEWEST_TO_TELL = 5


class Played(NamedTuple):
    """A pair, as the match-up's first-named system sees it."""

    query: int
    outcome: str
    topic: str
    language: str
    length: str


def _win_rate(pairs: list[Played]) -> Figure:
    from pairmark.stats import proportion  # Here, so that a process which only serves annotators never loads numpy.

    rate = proportion([POINTS[each.outcome] for each in pairs], [each.query for each in pairs])
    return Figure(value=rate.value, low=rate.low, high=rate.high, n=rate.n)


def _grouped(pairs: Iterable[Played], key: Callable[[Played], str]) -> dict[str, list[Played]]:
    """The largest groups first."""
    groups: defaultdict[str, list[Played]] = defaultdict(list)
    for pair in filter(key, pairs):
        groups[key(pair)].append(pair)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


@dataclass
class Breakdown:
    study: Study
    answer: Answer
    public: bool = False

    def __post_init__(self) -> None:
        self.system, self.other = self.answer["systems"]

    def link(self, page: str = "pairs", **narrowed: str) -> str:
        query = urlencode({"system": self.system, "against": self.other} | narrowed)
        return "" if self.public else f"{reverse(page, args=[self.study.slug])}?{query}"

    def _played(self, dimension: str = "") -> list[Played]:
        started = in_play(self.study).filter(match_up__public_id=self.answer["id"], turn__isnull=False)
        columns = ("query_key", outcome_for(self.system, dimension), "topic", "language", length_for(self.system))
        return [pair for pair in map(Played._make, started.values_list(*columns)) if pair.outcome]

    def _row(self, name: str, pairs: list[Played], **narrowed: str) -> list[Cell]:
        counts, url = Counter(each.outcome for each in pairs), self.link(outcome="any", **narrowed)
        numbers = [number(counts[outcome], self.link(outcome=outcome, **narrowed)) for outcome in OUTCOMES]
        return [Cell(name, url), *numbers, estimate(_win_rate(pairs), WIN_RATE, drawn=True, url=url)]

    def _panel(self, key: str, title: str, first_column: str, rows: list[list[Cell]], about: str = "") -> Panel:
        columns = [first_column, *(str(name).capitalize() for name in OUTCOMES.values())]
        note = _("These are the %(n)d with the most pairs.") % {"n": MOST_ROWS} if len(rows) > MOST_ROWS else ""
        rate = _("Win rate of %(system)s") % {"system": self.system}
        return Panel(key, title, about, [*columns, rate], rows[:MOST_ROWS], note=note)

    def panels(self) -> list[Panel]:
        """Those that have something to compare."""
        played = self._played()
        dimensions = [
            self._row(_(each.name), pairs, on=each.key)
            for each in self.study.protocol.judged
            if (pairs := self._played(each.key))
        ]
        topics, languages = _grouped(played, lambda pair: pair.topic), _grouped(played, lambda pair: pair.language)
        found = [
            self._panel("dimensions", _("By dimension"), _("Dimension"), dimensions),
            self._panel("topics", _("By topic"), _("Topic"), self._rows(topics, "topic")),
            self._panel("languages", _("By language"), _("Language"), self._rows(languages, "language")),
            self._by_length(played),
        ]
        return [panel for panel in found if panel.rows]

    def _rows(self, groups: Mapping[str, list[Played]], column: str) -> list[list[Cell]]:
        shown = list(groups.items())[: MOST_ROWS + 1] if len(groups) > 1 else []
        return [self._row(name, pairs, **{column: name}) for name, pairs in shown]

    def _by_length(self, played: list[Played]) -> Panel:
        groups = _grouped(played, lambda pair: pair.length)
        rows = [
            self._row(str(name).capitalize(), groups[key], length=key) for key, name in LENGTHS.items() if key in groups
        ]
        column = _("The report of %(system)s was") % {"system": self.system}
        return self._panel("length", _("Does length explain it?"), column, rows, self._on_length(played))

    def _on_length(self, played: list[Played]) -> str:
        fair = [pair for pair in played if pair.length != "longer"]
        rate = _win_rate(fair)
        words = {"system": self.system, "n": len(fair), "longer": len(played) - len(fair), "all": len(played)}
        words["rate"] = WIN_RATE.write(rate["value"] or 0)
        if self.answer["winner"] != self.system:
            return _("There is no winner to explain. Longer means by 15% or more.")
        as_good = 2 * len(fair) >= len(played) and (rate["value"] or 0) >= (_win_rate(played)["value"] or 0)
        if as_good or (rate["low"] or 0) > 0.5:
            return _("No. %(system)s also scored %(rate)s on the %(n)d pairs in which it was not longer.") % words
        if len(fair) < FEWEST_TO_TELL:
            return _("It may. %(system)s was longer in %(longer)d of %(all)d pairs, so the votes cannot tell.") % words
        return _("It may. %(system)s scored %(rate)s on the %(n)d pairs in which it was not longer.") % words
