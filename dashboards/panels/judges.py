from collections.abc import Callable

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import EVEN, SHARE, Cell, Figure, Scale, estimate, number, shaded
from dashboards.schema import Comparison, RunCost, Scorecard
from pairmark.llm.usage import amount

TRAINED = gettext_lazy("‡ Trained on some of these queries, which are left out of its figures.")
AGREEMENT = Scale(".0%", reference=0.5)
DIFFERENCE = Scale("+.1%", -0.5, 0.5, 0)


def cost_cells(cost: RunCost | None) -> list[Cell]:
    if cost is None:
        return [Cell("–", number=True), Cell("–", number=True)]
    money = "–" if cost["money"] is None else amount(cost["money"])
    return [number(cost["tokens_in"] + cost["tokens_out"]), Cell(money, number=True)]


def comparisons(key: str, rows: list[Comparison]) -> Panel:
    return Panel(
        key,
        _("Is one really better?"),
        _(
            "A paired test on the pairs that both have, allowing for shared queries and for the number of comparisons. "
            "Without a clear result, the order in the table above may be luck, whatever the lead's own range says."
        ),
        [_("Ahead"), _("Behind"), _("Lead"), "p", _("Result")],
        [
            [
                *map(Cell, each["names"]),
                estimate(each["difference"], DIFFERENCE, True),
                Cell(f"{each['p_adjusted']:.3f}" if each["p_adjusted"] >= 0.001 else "< 0.001", number=True),
                Cell(_("better") if each["better"] else _("no clear difference")),
            ]
            for each in rows
        ],
        _("This appears once two of them have results on the same labelled pairs."),
    )


def heat_map(
    cells: dict[tuple[str, str], Figure], scale: Scale, row_name: Callable[[str], str], url: Callable[[str, str], str]
) -> tuple[list[str], list[list[Cell]]]:
    """A column for each judge."""
    rows, columns = (list(dict.fromkeys(key[at] for key in cells)) for at in (0, 1))
    return ["", *columns], [
        [
            Cell(row_name(row)),
            *(shaded(cells[row, each], scale, url(row, each)) if (row, each) in cells else Cell() for each in columns),
        ]
        for row in rows
    ]


def scorecard(build: Builder) -> list[Panel]:
    judges, people = build.figures["judges"], build.figures["people"]
    names = {"vote": _("Ensemble: vote"), "consensus": _("Ensemble: consensus")}
    ensembles: list[Scorecard] = [{**each, "name": names[each["name"]]} for each in build.figures["ensembles"]]
    pages = {each["name"]: build.narrowed(build.page("differences", each["page"] or "")) for each in judges}

    def name(each: Scorecard) -> Cell:
        marked = each["name"] if each["both_orders"] or not each["judged"] else f"{each['name']} †"
        return Cell(marked + " ‡" * each["trained"], pages.get(each["name"], ""))

    rows = [
        [
            name(each),
            estimate(each["agreement"], SHARE, True, pages.get(each["name"], "")),
            number(each["no_verdict"]),
            *cost_cells(each["cost"]),
        ]
        for each in [*sorted(judges, key=lambda each: -(each["agreement"]["value"] or 0)), *ensembles]
    ]
    biases = [
        [
            name(each),
            estimate(each["swap_consistency"], SHARE),
            estimate(each["side_bias"], EVEN),
            estimate(each["length_bias"], EVEN, True),
        ]
        for each in judges
    ]
    if people:
        blank = Cell(number=True)
        rows.append(
            [
                Cell(_("A person, against the others")),
                estimate(people["agreement"], SHARE, True, build.pairs()),
                blank,
                blank,
                blank,
            ]
        )
        biases.append([Cell(_("People's labels")), Cell(), Cell(), estimate(people["length_bias"], EVEN, True)])
    notes = []
    if any(each["judged"] and not each["both_orders"] for each in judges):
        notes.append(_("† Imported, and checked in one order only, which is easier."))
    if any(each["trained"] for each in judges):
        notes.append(str(TRAINED))
    notes += [_("The ensembles are of: %(names)s.") % {"names": ", ".join(each["members"])} for each in ensembles[:1]]
    found = [
        Panel(
            "judges",
            _("Agreement with the labels"),
            _(
                "A judge agrees only if it gives people's label in both orders. A reply with no verdict counts as "
                "wrong. Open a judge to read its reasons where it differs."
            ),
            [_("Judge"), _("Agreement"), _("No verdict"), _("Tokens"), _("Cost")],
            rows,
            _("No judge has verdicts yet. Add one under Judges, or import a model's votes."),
            " ".join(notes),
        )
    ]
    if not judges:
        return found
    found += [
        comparisons("judge-comparisons", build.figures["judge_comparisons"]),
        Panel(
            "judge-bias",
            _("Consistency and bias"),
            _(
                "A consistent judge gives the same verdict when the reports change places. One with no side bias picks "
                "the first half of the time. Compare its liking for length with people's."
            ),
            [_("Judge"), _("Swap consistency"), _("Picks the first"), _("Picks the longer")],
            biases,
        ),
    ]
    for key, title, row_name, figures in (
        ("dimensions", _("Agreement by dimension"), build.dimension, [each["dimensions"] for each in judges]),
        ("topics", _("Agreement by topic"), str, [each["topics"] for each in judges]),
    ):
        by_judge = zip(judges, figures, strict=True)
        if cells := {(part, each["name"]): figure for each, parts in by_judge for part, figure in parts.items()}:

            def url(row: str, judge: str, key: str = key) -> str:
                return build.narrowed(pages[judge].partition("?")[0], **{key.removesuffix("s"): row})

            about = _("In both orders, against what people decided there.")
            if key == "topics" and any(each["has_more_topics"] for each in judges):
                about += " " + _("Only the topics with the most labels are listed. Filter by a topic to see any other.")
            found.append(Panel(f"judge-{key}", title, about, *heat_map(cells, AGREEMENT, row_name, url), heat=True))
    return found


def leaderboards(build: Builder) -> list[Panel]:
    return [
        Panel(
            f"judge-leaderboard-{at}",
            _("Model-labelled: win rates by “%(judge)s”") % {"judge": board["judge"]},
            _(
                "The judge's verdicts on pairs that people have not labelled carry its biases. The corrected rate "
                "takes those out, as measured on the labelled pairs, and is valid if those are a random sample."
            ),
            [_("System"), _("Corrected"), _("Judge, on unlabelled pairs"), _("People, on labelled pairs")],
            [
                [
                    Cell(each["system"], build.pairs(system=each["system"], show="")),
                    estimate(each["corrected"], EVEN, True),
                    estimate(each["judge_alone"], EVEN),
                    estimate(each["people_alone"], EVEN),
                ]
                for each in board["systems"]
            ],
            note=_("Only the systems with the most judged pairs are listed. Filter by a system to see any other.")
            if board["systems_left_out"]
            else "",
        )
        for at, board in enumerate(build.figures["judge_leaderboards"], 1)
    ]
