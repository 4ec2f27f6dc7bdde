"""How far a batch of queries has come."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel, Field

from candidates import eligibility
from candidates.composing import TYPICAL_TOKENS
from candidates.eligibility import Use
from candidates.jobs import REPORT_SCREEN
from candidates.models import QueryScreening
from candidates.writing import active_writers
from pairmark.llm import catalog, tokens
from pairmark.llm.usage import Usage
from pairmark.wire.runs import Stages
from rubrics.questions import typical_reply
from studies import prompts
from studies.models import Pair, Query, Report, Study, Tally
from studies.runs.status import Forecast, priced

_DROPPED = Q(screening__use=Use.DROP)
_IN_USE = Pair.objects.filter(tallies__main=True, tallies__withdrawn=False)
_REWRITE_PAIRED = Q(screening__rewrite__isnull=False) & Exists(_IN_USE.filter(query=OuterRef("screening__rewrite")))
_PAIRED = Exists(_IN_USE.filter(query=OuterRef("pk"))) | _REWRITE_PAIRED
_SHOWN = {"dropped": _DROPPED, "rewritten": Q(screening__use=Use.REWRITE), "unpaired": ~_PAIRED & ~_DROPPED}


class Which(BaseModel):
    batch: int | None = Field(None, ge=0, lt=2**63)
    show: Literal["", "dropped", "rewritten", "unpaired"] = ""

    def queries(self, study: Study) -> QuerySet[Query]:
        return eligibility.originals(study).filter(
            _SHOWN.get(self.show, Q()), Q() if self.batch is None else Q(batch=self.batch)
        )


class Listed(NamedTuple):
    """An original query with its screening, and the reports and pairs of either wording."""

    query: Query
    screening: QueryScreening | None
    reports: list[Report]
    pairs: list[Pair]


def queries_by_batch(study: Study) -> dict[int, dict[str, int]]:
    """Those of `Stages` that count queries, for each batch that has any."""
    shown = {name: Count("pk", filter=condition) for name, condition in _SHOWN.items()}
    batches: QuerySet[Any, Any] = eligibility.originals(study).values("batch")
    counted = batches.annotate(queries=Count("pk"), queries_screened=Count("screening"), **shown)
    return {row["batch"]: row for row in counted}


def stage_counts(study: Study, batch: int | None, by_batch: dict[int, dict[str, int]]) -> Stages:
    chosen = [counts for pk, counts in by_batch.items() if batch in (None, pk)]
    counts = {name: sum(each[name] for each in chosen) for name in ("queries", "queries_screened", *_SHOWN)}
    within = Q() if batch is None else Q(batch=batch)
    # These start from the few generated reports. From the study, SQLite would go through all of its pairs.
    generated = Report.objects.filter(within, batch__study=study, batch__published=True, origin__isnull=False)
    theirs = Pair.objects.filter(query__in=generated.values("query"))
    tallies = Tally.objects.filter(pair__in=theirs, batch__published=True, main=True, withdrawn=False)
    counts |= generated.aggregate(reports=Count("pk"), reports_screened=Count("screening"))
    ready, held = Count("pk", filter=Q(ready=True, batch__held=False)), Count("pk", filter=Q(batch__held=True))
    return Stages(**counts, **tallies.aggregate(pairs=Count("pk"), ready=ready, held=held))


def with_reports(study: Study, queries: Iterable[Query], text: bool = False) -> list[Listed]:
    listed = [(query, getattr(query, "screening", None)) for query in queries]
    original_of = {
        pk: query.pk for query, screening in listed for pk in (query.pk, screening and screening.rewrite_id) if pk
    }
    # By query alone, for the same reason as above.
    found = Report.objects.filter(eligibility.CANDIDATE, query__in=original_of, batch__published=True)
    found = found.select_related("screening").order_by("system")
    reports: defaultdict[int, list[Report]] = defaultdict(list)
    for report in found if text else found.defer("text"):
        reports[original_of[report.query_id]].append(report)
    pairs: defaultdict[int, list[Pair]] = defaultdict(list)
    for pair in _IN_USE.filter(query__in=original_of, batch__published=True).order_by("pk"):
        pairs[original_of[pair.query_id]].append(pair)
    return [Listed(query, screening, reports[query.pk], pairs[query.pk]) for query, screening in listed]


def rubrics_to_come(study: Study) -> Forecast | None:
    """For the pairs that the systems have still to make, with reports of a typical length."""
    model = catalog.usable().get(study.protocol.rubric_model) or next(iter(catalog.usable().values()), None)
    lacking = Counter(each.query_id for writer in active_writers(study) for each in writer.missing())
    if not (model and lacking and study.protocol.needs_model):
        return None
    written = dict(eligibility.candidates(study).values_list("query").annotate(Count("pk")))
    most = 1 if eligibility.active(study, REPORT_SCREEN).exists() else math.inf
    had = [(written.get(query, 0), more) for query, more in lacking.items()]
    pairs = round(sum(min(most, math.comb(old + more, 2) - math.comb(old, 2)) for old, more in had))
    sent, replies, kinds = 0, 0, study.protocol.rubric_kinds
    for kind, count, material in (("context", pairs, 2 * TYPICAL_TOKENS), ("weighted", len(lacking), 100)):
        if kind in kinds:
            sent += count * (tokens.estimate(prompts.instructions(study, kind)) + material) // len(kinds)
            replies += count * typical_reply(study, kind) // len(kinds)
    return priced(Usage(sent, replies), model)
