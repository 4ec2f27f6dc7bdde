"""Rendering the long reports that will be served next, before anyone asks for them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.db.models import F, QuerySet
from django.db.models.lookups import Exact
from django.utils import timezone

from pairmark.jobs.models import Job
from studies import renderings
from studies.display import rendered
from studies.jobs import PREPARE
from studies.models import Event, Report, State, Study, Tally
from studies.models.study import existing_studies, study_of

AHEAD = 2000
"""Pairs. 500 annotators start about half as many in the time below."""
REFILL_AFTER = timedelta(hours=1)


def after_a_change(event: Event) -> None:
    PREPARE.enqueue(event.study.scope, event.pk)


def _to_come(study: Study) -> QuerySet[Tally]:
    undecided = Tally.objects.of(study).exclude(state__in=[State.DECIDED, State.DISCARDED])
    return undecided.filter(pair__characters__gte=renderings.LONG)


def keep_ahead() -> None:
    """Now and then where people have voted, and everywhere after an upgrade, a restore or the folder's deletion."""
    marker, studies = renderings.marker(), existing_studies()
    if marker.exists():
        last = datetime.fromtimestamp(marker.stat().st_mtime, UTC)
        if timezone.now() - last < REFILL_AFTER:
            return
        studies = studies.filter(members__last_vote_at__gt=last).distinct()
    for study in studies.exclude(status=Study.Status.ARCHIVED):
        if _to_come(study).exists():
            PREPARE.enqueue(study.scope, marker.name)
    marker.parent.mkdir(exist_ok=True)
    marker.touch()


def _wanted(study: Study) -> dict[Path, int]:
    """Reports' ids, in the order in which they are likely to be served."""
    in_order = _to_come(study).order_by(Exact(F("state"), State.SPARE), F("turn").asc(nulls_last=True), "rank")
    pairs = in_order.values_list("pair__a", "pair__b", "pair__measures")
    long = [
        report
        for *reports, measures in [*pairs.filter(gold=True)[:AHEAD], *pairs.filter(gold=False)[:AHEAD]]
        for report, (characters, *_others) in zip(reports, measures, strict=True)
        if characters >= renderings.LONG
    ]
    found = Report.objects.only("digest", "extras").in_bulk(long)
    return {renderings.path_for(study, found[pk].digest, found[pk].extras): pk for pk in long if pk in found}


def tidy(study: Study) -> dict[Path, int]:
    """Deletes the renderings that are outdated or done with, and returns those that are wanted."""
    renderings.keep_only(study, wanted := _wanted(study))
    return wanted


def prepare_job(job: Job) -> None:
    study, later = study_of(job.scope), PREPARE.jobs(job.scope).filter(pk__gte=job.pk)
    for path, pk in tidy(study).items():
        if path.exists():
            continue
        if later.count() != 1:  # A newer job takes over, or this one has gone with its study.
            return
        for report in Report.objects.filter(pk=pk):
            with suppress(OSError):  # A full disk costs only time.
                renderings.write(path, rendered(study, report))
