"""Figures for pages: a small study's are computed on the spot, a large one's by a job. Downloads never use these."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import orjson
from django.utils import timezone

from dashboards.filters import Filters
from dashboards.jobs import REFRESH, Refresh
from dashboards.progress import compute_progress
from dashboards.results import compute_results
from dashboards.schema import Figures, Progress, Results
from judging.models import Verdict
from pairmark import db, ids
from pairmark.jobs.models import Job
from studies.models import Study
from studies.models.study import study_of

SMALL = 4000
"""Up to this many each of pairs, votes and verdicts, figures are never cached."""
FRESH_FOR = timedelta(minutes=1)
SHAPE = 4
"""Raise it when the schema changes, so that no page is given figures that an earlier version stored."""


def fresh_figures(study: Study, filters: Filters) -> Figures:
    # Imported here, so that a process which only serves annotators never loads numpy.
    from dashboards.figures import compute_figures

    return compute_figures(study, filters)


_COMPUTERS: dict[str, Callable[[Study, Filters], object]] = {
    "figures": fresh_figures,
    "progress": lambda study, _filters: compute_progress(study),
    "results": compute_results,
}


@dataclass(frozen=True)
class Served[Data: (Figures, Progress, Results)]:
    data: Data | None
    """None while the first computation is under way."""
    age: float | None = None
    """In seconds, if it was cached."""
    outdated: bool = False
    """A job is computing newer ones."""


def is_small(study: Study) -> bool:
    verdicts = Verdict.objects.filter(run__scope=study.scope)
    return not (study.tallies.all()[SMALL:].exists() or study.votes.all()[SMALL:].exists() or verdicts[SMALL:].exists())


def _key(name: str, filters: Filters) -> str:
    return ids.digest(SHAPE, name, filters.model_dump_json(), timezone.get_current_timezone_name())


def serve_figures(study: Study, filters: Filters) -> Served[Figures]:
    filters.check(study)
    return Served(fresh_figures(study, filters)) if is_small(study) else _kept(study, "figures", filters)


def serve_progress(study: Study) -> Served[Progress]:
    return Served(compute_progress(study)) if is_small(study) else _kept(study, "progress", Filters())


def serve_results(study: Study, system: str = "") -> Served[Results]:
    (filters := Filters(system=system)).check(study)
    return Served(compute_results(study, filters)) if is_small(study) else _kept(study, "results", filters)


def _kept(study: Study, name: str, filters: Filters) -> Served[Any]:
    kept = study.snapshots.filter(key=_key(name, filters)).first()
    if kept is None:
        _request(study, name, filters)
        return Served(None, outdated=True)
    age = timezone.now() - kept.computed_at
    outdated = age > FRESH_FOR or study.events.logged().filter(at__gt=kept.computed_at).exists()
    if outdated:
        _request(study, name, filters)
    return Served(orjson.loads(kept.data), age.total_seconds(), outdated)


def _request(study: Study, name: str, filters: Filters) -> None:
    told = Refresh(name=name, filters=filters.chosen(), time_zone=timezone.get_current_timezone_name())
    REFRESH.enqueue(study.scope, _key(name, filters), told)


def refresh_job(job: Job) -> None:
    study, told, began = study_of(job.scope), REFRESH.told(job), timezone.now()
    with timezone.override(told.time_zone):
        data = _COMPUTERS[told.name](study, Filters.parse(told.filters))
    with db.writing(f"snapshots:{study.pk}"):
        values = {"computed_at": began, "data": orjson.dumps(data).decode()}
        study.snapshots.update_or_create(key=job.key, defaults=values)
        study.snapshots.filter(computed_at__lt=began - timedelta(days=7)).delete()
        REFRESH.jobs(study.scope).filter(finished_at__isnull=False).delete()
