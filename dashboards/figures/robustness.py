"""How often each kind of probe gets past each judge. A probe's two orders are averaged."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np

from dashboards.study_arrays import StudyArrays
from judging.models import Probe
from judging.pairwise import Judge
from judging.probes import BIAS, KINDS, TARGETED
from judging.questions import OVERALL
from pairmark import stats
from pairmark.stats.estimate import cluster_sums, jackknife
from pairmark.text import N_
from studies.models import Pair

Probed = tuple[list[dict[str, str]], int]
"""A judge's choices in both orders, and the probe's query."""


def _fooled(kind: str, choices: dict[str, str]) -> bool:
    """The original is a. With no verdict, a defect went uncaught, but no surface won."""
    return choices.get(OVERALL) == "b" if kind in BIAS else choices.get(kind) != "a"


def _isolated(kind: str, choices: dict[str, str]) -> bool | None:
    """None where the defect was not caught."""
    marked_down = {key for key, choice in choices.items() if choice == "a"} - {OVERALL}
    return marked_down == {kind} if kind in marked_down else None


def _rate(outcome: Callable[[str, dict[str, str]], bool | None], kind: str, verdicts: list[Probed]) -> stats.Estimate:
    shares, queries = [], []
    for orders, query in verdicts:
        if known := [found for choices in orders if (found := outcome(kind, choices)) is not None]:
            shares.append(fmean(known))
            queries.append(query)
    return (
        stats.proportion(shares, queries)
        if shares
        else stats.Estimate.undefined(N_("The judge never caught this defect."))
    )


def _isolation_ratio(kind: str, verdicts: list[Probed]) -> stats.Estimate:
    """As in ReportLogic's code: how often the altered copy wins on the dimension, over that plus the others' mean."""
    others = [each for each in TARGETED if each != kind]
    wins = [
        [fmean(choices.get(key) == "b" for choices in orders for key in keys) for keys in ([kind], others)]
        for orders, _query in verdicts
    ]
    if not np.any(wins):
        return stats.Estimate.undefined(N_("The altered copy never won on any dimension."), len(wins))
    sums = cluster_sums(np.array(wins), [query for _orders, query in verdicts])
    return jackknife(sums, lambda totals: totals[:, 0] / totals.sum(axis=1), len(wins), (0, 1))


def figures(arrays: StudyArrays) -> list[dict[str, object]]:
    """A probe passes the filters if a pair that has its report as a does."""
    study = arrays.study
    found: list[dict[str, object]] = []
    probed = list(Pair.objects.filter(a__in=study.probes.values("report")).values_list("pk", "a"))
    chosen = set(arrays.pairs.pair[arrays.chosen].tolist()) if probed else set()
    reports = {report for pair, report in probed if pair in chosen}
    for run in Judge.runs(study):
        by_kind: defaultdict[str, list[Probed]] = defaultdict(list)
        verdicts = run.verdicts.filter(probe__status=Probe.Status.ACCEPTED, probe__report__in=reports)
        for kind, orders, query in verdicts.values_list("probe__kind", "choices", "probe__report__query__key"):
            by_kind[kind].append((orders, query))
        found += [
            {
                "judge": run.name,
                "kind": kind,
                "attack_success": _rate(_fooled, kind, by_kind[kind]),
                "isolation": None if kind in BIAS else _rate(_isolated, kind, by_kind[kind]),
                "isolation_ratio": None if kind in BIAS else _isolation_ratio(kind, by_kind[kind]),
                "no_verdict": sum(not all(orders) for orders, _query in by_kind[kind]),
            }
            for kind in KINDS
            if kind in by_kind
        ]
    return found
