"""A study's match-ups side by side, and over time."""

from collections import Counter
from collections.abc import Sequence

from django.urls import reverse
from django.utils.translation import gettext as _

from dashboards.panels.building import Panel
from dashboards.panels.cells import WIN_RATE, Cell, estimate, number
from dashboards.panels.charts import series
from pairmark.wire.comparing import Answer, status, turned
from studies.models import Study


def page_of(study: Study, answer: Answer) -> str:
    return reverse("match-up", args=[study.slug, answer["id"]])


def answers(study: Study, found: Sequence[Answer], public: bool = False) -> Panel:
    def row(answer: Answer) -> list[Cell]:
        url, (one, other) = "" if public else page_of(study, answer), answer["systems"]
        name = _("%(one)s against %(others)s") % {"one": one, "others": other}
        rate = estimate(answer["win_rate"], WIN_RATE, drawn=True, url=url)
        return [Cell(name, url), Cell(status(answer), url), number(answer["votes"], url), rate]

    return Panel(
        "match-ups",
        _("Match-ups"),
        _(
            "The share of queries on which the system named first was preferred, with a tie as half. Each range "
            "holds 95% of the time, however often you look."
        ),
        [_("Match-up"), _("Result"), _("Votes"), _("Win rate")],
        list(map(row, found)),
    )


def usual_baseline(found: Sequence[Answer]) -> str:
    """The system with the most match-ups, and of several the one that has been in the study longest."""
    return max(
        played := Counter(name for each in found[::-1] for name in sorted(each["systems"])), key=played.__getitem__
    )


def trend(study: Study, found: Sequence[Answer], baseline: str, public: bool = False) -> Panel:
    """`found` is newest first."""
    theirs = [(name, each) for each in found[::-1] if baseline in each["systems"] for name in each["systems"]]
    rates = [(name, each, turned(each, name)) for name, each in theirs if name != baseline]
    return Panel(
        "trend",
        _("Against %(baseline)s") % {"baseline": baseline},
        _("Each system's win rate against this one, in the order that they joined the study."),
        [_("System"), _("Result"), _("Win rate")],
        [
            [Cell(name, "" if public else page_of(study, each)), Cell(status(each)), estimate(rate, WIN_RATE, True)]
            for name, each, rate in rates
        ],
        chart=series([(name[:24], rate) for name, _each, rate in rates], WIN_RATE),
    )
