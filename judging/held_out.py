"""Keeping what a model was trained on out of its figures."""

import re
from collections.abc import Iterable

from django.db.models import Q

from judging.models import TrainedModel
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from studies.events import Code, record
from studies.models import Member, Query, Study


def note_trained(study: Study, actor: Member | None, name: str) -> None:
    with study.writing():
        if study.trained_models.get_or_create(name=name.casefold())[1]:
            record(study, actor, Code.MODEL_TRAINED, name)


def _names(run: Run) -> set[str]:
    """A server may call it by its folder's path, or add a tag, as in "runs/judge/model" and "judge:latest"."""
    return {run.model.casefold(), run.served_as.casefold(), *re.split(r"[/\\:]", run.served_as.casefold())}


def trained_queries(runs: Iterable[Run]) -> set[int]:
    """The keys of the queries that any of the runs' models was trained on, in this study or in another."""
    models, sources = catalog.usable(), Q(pk=None)
    for run in runs:
        sources |= Q(study__in=TrainedModel.objects.filter(name__in=_names(run)).values("study"))
        if run.model in models and models[run.model].trained_on:
            sources |= Q(study__slug=models[run.model].trained_on.lower())
    return set(Query.objects.filter(sources, split="train").values_list("key", flat=True))
