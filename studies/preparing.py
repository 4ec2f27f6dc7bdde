"""Rendering the long reports that will be served, before anyone asks for them."""

from pathlib import Path

from django.db.models import F, QuerySet

from pairmark.jobs.models import Job
from studies import renderings
from studies.display import rendered
from studies.jobs import PREPARE
from studies.models import Event, Report, State, Study, Tally
from studies.models.study import existing_studies, study_of


def after_a_change(event: Event) -> None:
    PREPARE.enqueue(event.study.scope, event.pk)


def _to_come(study: Study) -> QuerySet[Tally]:
    undecided = Tally.objects.of(study).exclude(state__in=[State.DECIDED, State.DISCARDED])
    return undecided.filter(pair__characters__gte=renderings.LONG)


def after_an_upgrade() -> None:
    """Or after a restore, or the folder's deletion."""
    if (marker := renderings.marker()).exists():
        return
    for study in existing_studies().exclude(status=Study.Status.ARCHIVED):
        if _to_come(study).exists():
            PREPARE.enqueue(study.scope, marker.name)
    marker.parent.mkdir(exist_ok=True)
    marker.touch()


def _wanted(study: Study) -> dict[Path, int]:
    """Reports' ids, in the order in which they are likely to be served."""
    in_order = _to_come(study).order_by("-gold", F("turn").asc(nulls_last=True), "rank")
    long = [
        report
        for *reports, measures in in_order.values_list("pair__a", "pair__b", "pair__measures").iterator()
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
            rendered(study, report)
