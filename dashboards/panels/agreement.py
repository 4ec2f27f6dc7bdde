from collections import Counter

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
    found, disputed = build.figures["agreement"], _disputed(build)
    if not found["overall"]["observed"]["n"]:
        return [_overall(build, about=""), *([disputed] if disputed.rows else [])]
    bars = _(
        "Bars are 95% intervals, widened because pairs share queries. The dashed line is at 0.4, below which "
        "agreement is weak."
    )
    nothing = _("This appears once pairs have votes from two people.")
    breakdowns = [_by_batch(build), _over_time(build)]
    return [
        _overall(build, about=bars),
        *([_by_dimension(build)] if found["dimensions"] else []),
        *(each for each in breakdowns if len(each.rows) > 1),  # One row would repeat the overall figures.
        _between(build, found["annotator_pairs"], nothing),
        disputed,
    ]


def _overall(build: Builder, about: str) -> Panel:
    found = build.figures["agreement"]["overall"]
    measures = [
        (_("Observed agreement"), found["observed"], SHARE, _("How often two votes on one pair are the same.")),
        (
            _("Fleiss' kappa"),
            found["fleiss_kappa"],
            KAPPA,
            _("The same, less what chance would give: 0 is chance, 1 is perfect."),
        ),
        (
            _("Krippendorff's alpha"),
            found["krippendorff_alpha"],
            KAPPA,
            _("Like kappa, with a correction for small samples."),
        ),
        (
            _("Order-neutral kappa"),
            found["order_neutral_kappa"],
            KAPPA,
            _("Kappa that does not depend on which report is called a."),
        ),
    ]
    return Panel(
        "agreement",
        _("Overall agreement"),
        about,
        [_("Measure"), _("Estimate"), _("Meaning")],
        [
            [Cell(name), estimate(figure, scale, True, build.pairs()), Cell(meaning)]
            for name, figure, scale, meaning in measures
        ],
        note=_left_out(build.figures["votes"]),
    )


def _columns(first: str) -> list[str]:
    return [first, _("Fleiss' kappa"), _("Krippendorff's alpha"), _("Observed agreement")]


def _row(label: Cell, measures: Measures, url: str) -> list[Cell]:
    kappa = estimate(measures["fleiss_kappa"], KAPPA, drawn=True, url=url)
    return [label, kappa, estimate(measures["krippendorff_alpha"], KAPPA), estimate(measures["observed"], SHARE)]


def _by_dimension(build: Builder) -> Panel:
    dimensions = build.figures["agreement"]["dimensions"]
    return Panel(
        "dimensions",
        _("By dimension"),
        _("A dimension with low agreement needs a clearer question. “Both good” and “both bad” count as one tie."),
        _columns(_("Dimension")),
        [_row(Cell(build.dimension(key)), each, build.pairs()) for key, each in dimensions.items()],
    )


def _by_batch(build: Builder) -> Panel:
    batches = build.figures["agreement"]["batches"]
    return Panel(
        "batches",
        _("By batch"),
        _("A batch whose kappa is under 0.4 is flagged."),
        _columns(_("Batch")),
        [_row(Cell(each["name"], warn=each["flagged"]), each, build.pairs(batch=each["id"])) for each in batches],
    )


def _over_time(build: Builder) -> Panel:
    periods = build.figures["agreement"]["over_time"]
    return Panel(
        "over-time",
        _("Over time"),
        _("Each pair is dated by its last vote. A fall can mean tiredness, a new annotator or harder pairs."),
        _columns(_("From")),
        [_row(Cell(each["from"]), each, build.pairs(since=each["from"])) for each in periods],
        chart=series([(each["from"][5:], each["fleiss_kappa"]) for each in periods], KAPPA),
    )


def _disputed(build: Builder) -> Panel:
    return Panel(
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
            for each in build.figures["agreement"]["disputed"][:10]
        ],
        _("No pair has votes that differ."),
    )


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
