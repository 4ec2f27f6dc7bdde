from django.utils.translation import gettext as _

from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import EVEN, SECONDS, SHARE, Cell, Scale, estimate, number, shaded
from dashboards.schema import Annotator, Bias
from studies.models import Standing

ACCURACY = Scale(".0%", reference=0.8)
LATEST_PERIODS = 8


def _name(build: Builder, person: Annotator) -> Cell:
    url = build.pairs(annotator=person["annotator"])
    return Cell(build.person(person["annotator"]), url, warn=person["standing"] == Standing.PAUSED)


def annotators(build: Builder) -> list[Panel]:
    people, nobody = build.figures["annotators"], _("This appears once someone has voted.")
    standings = dict(Standing.choices) | {"imported": _("imported"), "removed": _("removed")}
    examined = [each for each in people if each["last_50_known"]["n"]]
    timed = [each for each in people if each["seconds"]["n"]]
    periods = sorted({point["from"] for each in people for point in each["seeds_over_time"]})[-LATEST_PERIODS:]

    def seeds_in(person: Annotator, period: str) -> Cell:
        found = [point["accuracy"] for point in person["seeds_over_time"] if point["from"] == period]
        return shaded(found[0], ACCURACY, build.pairs(annotator=person["annotator"], show="gold")) if found else Cell()

    no_gold = _("This appears once someone has answered a gold pair.")
    return [
        Panel(
            "reliability",
            _("Reliability"),
            _(
                "Reliability is how often a person is estimated to be right, from known answers and everybody's votes "
                "together."
            ),
            [
                _("Annotator"),
                _("Standing"),
                _("Votes"),
                _("Counted"),
                _("Estimated reliability"),
                _("Agrees with the others' majority"),
            ],
            [
                [
                    _name(build, each),
                    Cell(str(standings[each["standing"]])),
                    number(each["votes"]),
                    number(each["counted"]),
                ]
                + [estimate(each["reliability"], ACCURACY, drawn=True), estimate(each["with_majority"], SHARE)]
                for each in people
            ],
            nobody,
        ),
        Panel(
            "known-answers",
            _("Known answers"),
            _(
                "The share of gold pairs answered rightly. Pausing follows the run of recent seeds; the last 50 are "
                "for comparison with the paper."
            ),
            [_("Annotator"), _("Calibration"), _("Seeds"), _("Last 50 known answers")],
            [
                [_name(build, each), estimate(each["calibration"], ACCURACY), estimate(each["seeds"], ACCURACY)]
                + [estimate(each["last_50_known"], ACCURACY, drawn=True)]
                for each in examined
            ],
            no_gold,
        ),
        Panel(
            "seeds-over-time",
            _("Seed accuracy over time"),
            _("Blue is 80% or more, orange is less. A few seeds say little: read n before the colour."),
            [_("Annotator"), *periods],
            [
                [_name(build, each), *(seeds_in(each, period) for period in periods)]
                for each in people
                if each["seeds"]["n"]
            ],
            no_gold,
            heat=True,
        ),
        Panel(
            "time",
            _("Time and skips"),
            _(
                "Medians for one vote. Active time stops when the page is hidden or untouched for two minutes; "
                "elapsed time does not."
            ),
            [_("Annotator"), _("Active time"), _("Elapsed time"), _("Active hours"), _("Too fast"), _("Skips")],
            [
                [
                    _name(build, each),
                    estimate(each["active_seconds"], scale, drawn=True),
                    estimate(each["seconds"], SECONDS),
                ]
                + [number(each["active_hours"]), number(each["too_fast"]), number(each["skips"])]
                for scale in [SECONDS.fitted(person["active_seconds"] for person in timed)]
                for each in timed
            ],
            _("No vote has a time: imported votes usually lack one."),
        ),
    ]


def bias(build: Builder) -> list[Panel]:
    def row(name: Cell, found: Bias) -> list[Cell]:
        cells = [estimate(figure, EVEN, drawn=True) for figure in (found["left"], found["longer"])]
        left = found["left"]
        cells[0].warn = not (left["low"] or 0) <= 0.5 <= (1 if left["high"] is None else left["high"])
        if not left["n"] and found["longer"]["n"]:
            cells[0].why = _("Imported votes do not say which report was on the left.")
        return [name, *cells]

    people = [row(_name(build, each), each) for each in build.figures["annotators"] if each["counted"]]
    return [
        Panel(
            "bias",
            _("Side and length"),
            _(
                "Among counted votes that are not ties. Sides are random, so a share for the left that clearly "
                "differs from "
                "half is a bias. Longer reports may really be better, so that share is only a hint."
            ),
            [_("Annotator"), _("Chose the left report"), _("Chose the longer report")],
            [row(Cell(_("Everyone"), build.pairs()), build.figures["bias"]), *people] if people else [],
            _("This appears once someone has voted."),
        )
    ]
