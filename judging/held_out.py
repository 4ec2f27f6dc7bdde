"""Keeping what a model was trained on out of its figures."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from judging.models import TrainedModel
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from studies.events import Code, record
from studies.models import Member, Query, Study
from studies.narrowing import refuse_unknown


def note_trained(study: Study, actor: Member | None, name: str) -> None:
    with study.writing():
        if study.trained_models.get_or_create(name=name.casefold())[1]:
            record(study, actor, Code.MODEL_TRAINED, name)


def forget_trained(study: Study, actor: Member | None, name: str) -> None:
    with study.writing():
        refuse_unknown(_("Model"), name.casefold(), list(study.trained_models.values_list("name", flat=True)))
        study.trained_models.filter(name=name.casefold()).delete()
        record(study, actor, Code.MODEL_FORGOTTEN, name)


def _names(run: Run) -> set[str]:
    """A server may call it by its folder's path, or add a tag, as in "runs/judge/model" and "judge:latest"."""
    return {run.model.casefold(), run.served_as.casefold(), *re.split(r"[/\\:]", run.served_as.casefold())}


def trained_queries(study: Study, runs: Iterable[Run]) -> set[int]:
    """The keys of its queries that any of the runs' models was trained on, in this study or in another."""
    models, sources = catalog.usable(), set[int]()
    for run in runs:
        sources.update(TrainedModel.objects.filter(name__in=_names(run)).values_list("study", flat=True))
        if run.model in models and (slug := models[run.model].trained_on.lower()):
            # A misspelt name must not let trained pairs into the figures.
            sources.add((Study.objects.filter(slug=slug).first() or study).pk)
    trained = Query.objects.filter(study__in=sources, split="train").values("key")
    return set(study.queries.filter(key__in=trained).values_list("key", flat=True))
