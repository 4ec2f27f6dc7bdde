"""The first table of each paper, from a study's own runs."""

from django.utils.translation import gettext as _

from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import EVEN, SHARE, Cell, estimate
from dashboards.panels.scoring import EFFECT
from dashboards.schema import ScorerCard

MOST_TOPICS = 4


def _judges(build: Builder) -> Panel:
    judges, people = build.figures["judges"], build.figures["people"]
    topics = list(dict.fromkeys(topic for each in judges for topic in each["topics"]))[:MOST_TOPICS]
    groups = {
        _("Prompted"): [each for each in judges if not each["trained"]],
        _("Ensemble"): build.figures["ensembles"],
        _("Trained"): [each for each in judges if each["trained"]],
    }
    rows = [
        [
            Cell(group),
            Cell(each["name"]),
            *(estimate(each["topics"][topic], SHARE) if topic in each["topics"] else Cell() for topic in topics),
            estimate(each["agreement"], SHARE, True),
        ]
        for group, members in groups.items()
        for each in members
        if each["agreement"]["n"]
    ]
    if rows and people and people["agreement"]["n"]:
        rows.append(
            [
                Cell(_("People")),
                Cell(_("A person, against the others")),
                *(Cell() for _topic in topics),
                estimate(people["agreement"], SHARE, True),
            ]
        )
    about = _(
        "Right in both orders. In ReportLogic, the best prompted judge had 70 to 74%, and the trained one 73 to 75%."
    )
    return Panel(
        "first-judges", _("Agreement with the labels"), about, [_("Kind"), _("Judge"), *topics, _("All")], rows
    )


def _rubric_source(each: ScorerCard) -> tuple[int, str]:
    if each["generator"]:
        return (3, _("Trained")) if each["trained"] else (2, _("Prompted"))
    return {"none": (0, _("no rubric")), "general": (1, _("general rubric"))}.get(each["source"], (2, _("The study's")))


def _rubrics(build: Builder) -> Panel:
    rows = [
        [
            Cell(_rubric_source(each)[1]),
            Cell(each["name"]),
            estimate(each["independent"]["accuracy"], EVEN, True),
            estimate(each["independent"]["cohen_d"], EFFECT),
        ]
        for each in sorted(build.figures["scorers"], key=_rubric_source)
        if each["independent"]["accuracy"]["n"]
    ]
    about = _(
        "In the rubrics paper: a general rubric 48.8%, prompted 58.5%, SFT 59.6%, and GRPO 65.7%, with d = 0.376."
    )
    columns = [_("Rubric"), _("Scorer"), _("Preference accuracy"), _("Cohen's d")]
    return Panel("first-rubrics", _("Rubric sources"), about, columns, rows)


def panels(build: Builder) -> list[Panel]:
    return [each for each in (_judges(build), _rubrics(build)) if each.rows]
