"""Distilling judges' verdicts into data that trains another judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypedDict

import orjson
from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop as N_

from judging.held_out import trained_queries
from judging.pairwise import Judge, Judged
from judging.questions import ORDERS, OVERALL, written_verdict
from judging.verdicts import VerdictSource, overall
from pairmark.errors import UserError
from pairmark.jobs.models import Run
from pairmark.llm.messages import Turn
from rubrics.content import Context
from studies.models import Study, Tally

STEPS = {
    "judged": N_("Pairs that every teacher judged"),
    "test_split": N_("Dropped: in the test split"),
    "no_verdict": N_("Dropped: a teacher gave no verdict"),
    "order": N_("Dropped: a verdict did not flip with the order"),
    "disagreement": N_("Dropped: the teachers disagree"),
    "kept": N_("Kept, in both orders"),
}


@dataclass
class Distilled:
    teachers: list[Judge]
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STEPS, 0))
    kept: dict[int, Judge] = field(default_factory=dict)
    """For each pair, the teacher whose reasons are used: the one whose dimensions depend least on the order."""

    def lines(self) -> list[tuple[str, int]]:
        return [(_(STEPS[step]), count) for step, count in self.counts.items()]


def _teaches(study: Study, run: Run) -> bool:
    counts = dict(run.verdicts.exclude(pair=None).values_list("whole").annotate(Count("pk")))
    return counts.get(True, 0) > counts.get(False, 0) and not trained_queries(study, [run])


def teachers_named(study: Study, names: str) -> list[Judge]:
    """`names` has commas between them. By default they are the prompted judges that mostly give a verdict."""
    runs = {run.name: run for run in Judge.runs(study) if names or _teaches(study, run)}
    wanted = [name.strip() for name in names.split(",") if name.strip()] or list(runs)
    if set(wanted) - runs.keys():
        raise UserError(_("The teachers must be among these judges: %(names)s.") % {"names": ", ".join(runs) or "–"})
    return [Judge(runs[name], study) for name in wanted]


def distil(study: Study, tallies: QuerySet[Tally], names: str = "", held_out: str = "test") -> Distilled:
    result = Distilled(teachers_named(study, names))
    said = [
        {
            pair: (overall(first), overall(second), len(first.choices.items() & second.choices.items()))
            for pair, (first, second) in VerdictSource("", "", run=teacher.run).answers()
        }
        for teacher in result.teachers
    ]
    for pair, split in (
        tallies.filter(main=True).order_by("pk").values_list("pair", "pair__query__split") if said else ()
    ):
        if any(pair not in each for each in said):
            continue
        firsts, seconds, steady = zip(*(each[pair] for each in said), strict=True)
        failed = {
            "test_split": split == held_out,
            "no_verdict": "" in firsts + seconds,
            "order": firsts != seconds or "tie" in firsts,
            "disagreement": len(set(firsts)) > 1,
        }
        step = next((step for step, fails in failed.items() if fails), "kept")
        result.counts["judged"] += 1
        result.counts[step] += 1
        if step == "kept":
            result.kept[pair] = result.teachers[steady.index(max(steady))]
    return result


class Example(TypedDict):
    messages: list[Turn]
    better: str
    dimensions: list[str]
    pair_id: str
    split: str
    labelled_by: str
    teachers: list[str]


def judge_examples(distilled: Distilled) -> Iterator[Example]:
    names = [teacher.run.name for teacher in distilled.teachers]
    for pair, teacher in distilled.kept.items():
        verdict = teacher.run.verdicts.select_related("pair__query").get(pair=pair)
        assert verdict.pair
        rubric, keys = (
            verdict.rubric and Context.model_validate(verdict.rubric),
            [each.key for each in teacher.options.dimensions],
        )
        asked = teacher.questions(Judged(pair), rubric)
        for sides, question, choices, reasons in zip(ORDERS, asked, verdict.choices, verdict.reasons, strict=True):
            reply = written_verdict(choices, reasons, sides, keys)
            yield {
                "messages": [*question.messages, {"role": "assistant", "content": orjson.dumps(reply).decode()}],
                "better": reply[OVERALL]["better"],
                "dimensions": keys,
                "pair_id": verdict.pair.external_id,
                "split": verdict.pair.query.split,
                "labelled_by": "model",
                "teachers": names,
            }
