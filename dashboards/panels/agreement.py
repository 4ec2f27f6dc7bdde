from collections import Counter
from dataclasses import replace

from django.utils.translation import gettext as _

from adjudication.models import Exclusion
from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import KAPPA, SHARE, Cell, estimate, number, shaded
from dashboards.panels.charts import series
from dashboards.schema import Measures, TwoAnnotators, VoteCounts

IN_HEAT_MAP = 12


def _left_out(votes: VoteCounts) -> str:
    parts = [f"{Exclusion(because).label} ({count:,})" for because, count in votes["excluded"].items()]
    if biased := votes["counted"] - votes["in_agreement"]:
        parts.append(_("asked for after a disagreement, or on pairs that stop early") + f" ({biased:,})")
    used = _("Votes used: %(used)s of %(total)s.") % {
        "used": f"{votes['in_agreement']:,}",
        "total": f"{votes['total']:,}",
    }
    return used + " " + _("Left out: %(causes)s.") % {"causes": "; ".join(parts)} if parts else used


def panels(build: Builder) -> list[Panel]:
    found, voted = build.figures["agreement"], build.pairs()
    overall = [
        (
            _("Observed agreement"),
            found["overall"]["observed"],
            SHARE,
            _("How often two votes on one pair are the same."),
        ),
        (
            _("Fleiss' kappa"),
            found["overall"]["fleiss_kappa"],
            KAPPA,
            _("The same, less what chance would give: 0 is chance, 1 is perfect."),
        ),
        (
            _("Krippendorff's alpha"),
            found["overall"]["krippendorff_alpha"],
            KAPPA,
            _("Like kappa, with a correction for small samples."),
        ),
        (
            _("Order-neutral kappa"),
            found["overall"]["order_neutral_kappa"],
            KAPPA,
            _("Kappa that does not depend on which report is called a."),
        ),
    ]
    columns = [_("Fleiss' kappa"), _("Krippendorff's alpha"), _("Observed agreement")]

    def row(label: Cell, measures: Measures, url: str) -> list[Cell]:
        kappa = estimate(measures["fleiss_kappa"], KAPPA, drawn=True, url=url)
        return [label, kappa, estimate(measures["krippendorff_alpha"], KAPPA), estimate(measures["observed"], SHARE)]

    over_time, nothing = found["over_time"], _("This appears once pairs have votes from two people.")
    built = [
        Panel(
            "agreement",
            _("Overall agreement"),
            _(
                "Bars are 95% intervals, widened because pairs share queries. The dashed line is at 0.4, below which "
                "agreement is weak."
            ),
            [_("Measure"), _("Estimate"), _("Meaning")],
            [
                [Cell(name), estimate(figure, scale, True, voted), Cell(meaning)]
                for name, figure, scale, meaning in overall
            ],
            note=_left_out(build.figures["votes"]),
        ),
        *(
            [
                Panel(
                    "dimensions",
                    _("By dimension"),
                    _(
                        "A dimension with low agreement needs a clearer question. “Both good” and “both bad” count as "
                        "one tie."
                    ),
                    [_("Dimension"), *columns],
                    [row(Cell(build.dimension(key)), each, voted) for key, each in found["dimensions"].items()],
                )
            ]
            if found["dimensions"]
            else []
        ),
        Panel(
            "batches",
            _("By batch"),
            _("A batch whose kappa is under 0.4 is flagged."),
            [_("Batch"), *columns],
            [
                row(Cell(each["name"], warn=each["flagged"]), each, build.pairs(batch=each["id"]))
                for each in found["batches"]
            ],
            nothing,
        ),
        Panel(
            "over-time",
            _("Over time"),
            _("Each pair is dated by its last vote. A fall can mean tiredness, a new annotator or harder pairs."),
            [_("From"), *columns],
            [row(Cell(each["from"]), each, build.pairs(since=each["from"])) for each in over_time],
            nothing,
            chart=series([(each["from"][5:], each["fleiss_kappa"]) for each in over_time], KAPPA),
        ),
        _between(build, found["annotator_pairs"], nothing),
        Panel(
            "disputed",
            _("Most disputed pairs"),
            _("Where the votes are most evenly split. These show best what the guidelines leave open."),
            [_("Query"), _("Pair"), "a", "b", _("Tie")],
            [
                [
                    Cell(each["query"], build.page("pair", each["page"])),
                    Cell(each["id"]),
                    *map(number, each["counts"].values()),
                ]
                for each in found["disputed"][:10]
            ],
            _("No pair has votes that differ."),
        ),
    ]
    if found["overall"]["observed"]["n"]:
        return built
    return [replace(built[0], about=""), *(panel for panel in built if panel.key == "disputed" and panel.rows)]


def _between(build: Builder, pairs: list[TwoAnnotators], nothing: str) -> Panel:
    shared: Counter[str] = Counter()
    for each in pairs:
        shared.update(dict.fromkeys(each["annotators"], each["cohen_kappa"]["n"]))
    names = sorted((name for name, _count in shared.most_common(IN_HEAT_MAP)), key=build.person)
    kappas = {frozenset(each["annotators"]): each["cohen_kappa"] for each in pairs}

    def cell(one: str, other: str) -> Cell:
        kappa = kappas.get(frozenset((one, other)))
        return shaded(kappa, KAPPA, build.pairs(annotator=one, other=other)) if kappa else Cell()

    return Panel(
        "between-annotators",
        _("Between annotators"),
        _("Cohen's kappa on the pairs that two people both voted on. One pale or orange row points to one person."),
        ["", *(build.person(name).partition("@")[0] for name in names)],
        [[Cell(build.person(one)), *(cell(one, other) for other in names)] for one in names],
        nothing,
        _("The %(n)d annotators with the most shared pairs are shown.") % {"n": IN_HEAT_MAP}
        if len(shared) > IN_HEAT_MAP
        else "",
        heat=True,
    )
