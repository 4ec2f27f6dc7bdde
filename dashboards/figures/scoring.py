"""How well each source of rubrics separates the chosen report from the rejected one."""

from collections import defaultdict
from typing import Any

import numpy as np

from adjudication.models import Purpose
from dashboards.figures.judges import NO_VERDICTS, compare, cost_of
from dashboards.study_arrays import StudyArrays
from judging.held_out import trained_queries
from judging.scoring import Generator, Scorer, preferences
from pairmark import stats
from studies.models import Study

GENERAL = "general"


def _criteria(content: dict[str, Any]) -> set[object]:
    return {(item["title"], item["description"]) for item in content["items"]}


def _seen_by_annotators(study: Study) -> defaultdict[int, set[object]]:
    """By tally: the criteria that were on screen when its counted votes were cast. An edit keeps most of them."""
    votes = study.votes.filter(purpose=Purpose.LABEL, excluded_because="")
    stored = study.rubrics.filter(pk__in=votes.values("rubric")).exclude(kind="context")
    shown = {pk: _criteria(content) if content else {GENERAL} for pk, content in stored.values_list("pk", "content")}
    kinds = {each.version: study.protocol_at(each.version).rubric for each in study.protocols.all()}
    seen: defaultdict[int, set[object]] = defaultdict(set)
    for tally, arm, rubric, version in votes.values_list(
        "tally", "tally__arm", "rubric", "protocol_version"
    ).distinct():
        seen[tally] |= shown.get(rubric, set()) if rubric else {arm or kinds[version or 1]}
    # Whoever rules sees the pair's rubric too.
    ruled = study.tallies.filter(decided_by="ruling")
    on_query: defaultdict[tuple[int, str], set[object]] = defaultdict(set)
    written = study.rubrics.filter(query__in=ruled.values("pair__query"), kind="weighted")
    for query, arm, content in written.values_list("query", "arm", "content"):
        on_query[query, arm] |= _criteria(content)
    for tally, query, arm in ruled.values_list("pk", "pair__query", "arm"):
        seen[tally] |= {arm or study.protocol.rubric} | on_query[query, arm or study.protocol.rubric]
    return seen


def figures(arrays: StudyArrays) -> dict[str, object]:
    study = arrays.study
    scorers = [Scorer(run, study) for run in Scorer.runs(study)]
    if not scorers:
        return {"scorers": [], "scorer_comparisons": []}
    chosen = set(arrays.pairs.id[arrays.chosen].tolist())
    columns = ("pk", "label", "pair__a", "pair__b", "pair__query", "query_key")
    pairs = [row for row in preferences(study).values_list(*columns) if row[0] in chosen]
    clusters, seen = np.array([row[-1] for row in pairs], dtype=np.int64), _seen_by_annotators(study)
    rows, found, records = np.searchsorted(arrays.pairs.id, [row[0] for row in pairs]), [], {}
    for scorer in scorers:
        scores: dict[int, float | None] = dict(scorer.run.scores.values_list("report", "value"))
        criteria = {query: _criteria(content) for query, content in scorer.run.rubrics.values_list("query", "content")}
        general = {GENERAL} if scorer.options.source == "general" else set()
        scored, circular, lead = np.zeros(len(pairs), bool), np.zeros(len(pairs), bool), np.full(len(pairs), np.nan)
        trained = trained_queries(study, [scorer.run, *Generator.runs(study).filter(name=scorer.options.generator)])
        for at, (tally, label, a, b, query, key) in enumerate(pairs):
            scored[at] = a in scores and b in scores and key not in trained
            circular[at] = bool(seen[tally] & (general | criteria.get(query, set())))
            if (of_a := scores.get(a)) is not None and (of_b := scores.get(b)) is not None:
                lead[at] = (of_a - of_b) * (1 if label == "a" else -1)
        right = np.nan_to_num(lead) > 1e-12
        is_mute = bool(scores) and all(value is None for value in scores.values())
        parts = {
            name: {
                "accuracy": stats.Estimate.undefined(NO_VERDICTS)
                if is_mute
                else stats.proportion(right[among], clusters[among], arrays.weights_of(rows[among])),
                "cohen_d": stats.paired_cohen_d(lead[among & ~np.isnan(lead)], clusters[among & ~np.isnan(lead)]),
                "no_score": int(np.isnan(lead[among]).sum()),
                "equal": int((np.abs(lead[among]) <= 1e-12).sum()),
            }
            for name, among in (("independent", scored & ~circular), ("circular", scored & circular))
        }
        about = {"name": scorer.run.name, "model": scorer.run.model, **scorer.options.model_dump()}
        found.append(about | parts | {"cost": cost_of(scorer.run), "trained": bool(trained)})
        if not is_mute:
            records[scorer.run.name] = (scored & ~circular, right)
    return {"scorers": found, "scorer_comparisons": compare(records, clusters)}
