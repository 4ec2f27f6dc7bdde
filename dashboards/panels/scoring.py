from typing import Literal

from django.utils.translation import gettext as _

from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import EVEN, Cell, Scale, estimate, number
from dashboards.panels.judges import TRAINED, comparisons, cost_cells

EFFECT = Scale(".2f", -0.5, 1.5, 0)


def panels(build: Builder) -> list[Panel]:
    def rows(part: Literal["independent", "circular"]) -> list[list[Cell]]:
        return [
            [
                Cell(each["name"] + " ‡" * each["trained"]),
                estimate(each[part]["accuracy"], EVEN, True, build.pairs(show="decided")),
                estimate(each[part]["cohen_d"], EFFECT),
                number(each[part]["equal"]),
                number(each[part]["no_score"]),
                *cost_cells(each["cost"]),
            ]
            for each in build.figures["scorers"]
            if each[part]["accuracy"]["n"]
        ]

    columns = [
        _("Scorer"),
        _("Preference accuracy"),
        _("Cohen's d"),
        _("Equal scores"),
        _("No score"),
        _("Tokens"),
        _("Cost"),
    ]
    about = _(
        "How often the report that people chose gets the higher score, and how far ahead it is in standard deviations. "
        "Equal and missing scores count as wrong."
    )
    empty = _("No scorer has results on labels that are independent of its rubric. Add one under Judges.")
    note = str(TRAINED) if any(each["trained"] for each in build.figures["scorers"]) else ""
    found = [Panel("scorers", _("Rubric sources"), about, columns, rows("independent"), empty, note)]
    if circular := rows("circular"):
        about = _("Annotators saw the very rubric that is scored here, so these figures flatter it.")
        found.append(Panel("scorers-circular", _("Circular labels"), about, columns, circular))
    return [*found, comparisons("scorer-comparisons", build.figures["scorer_comparisons"])]
