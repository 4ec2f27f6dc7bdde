"""Rendering the long reports that will be served, before anyone asks for them."""

from pathlib import Path

from django.db.models import F

from pairmark.jobs.models import Job
from studies import renderings
from studies.display import rendered
from studies.jobs import PREPARE
from studies.models import Event, Report, State, Study, Tally
from studies.models.study import study_of


def after_a_change(event: Event) -> None:
    PREPARE.enqueue(event.study.scope, event.pk)


def _wanted(study: Study) -> dict[Path, int]:
    """Reports' ids, in the order in which they are likely to be served."""
    to_come = Tally.objects.of(study).exclude(state__in=[State.DECIDED, State.DISCARDED])
    in_order = to_come.filter(pair__characters__gte=renderings.LONG).order_by(
        "-gold", F("turn").asc(nulls_last=True), "rank"
    )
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
