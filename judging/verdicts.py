"""Every judge's verdicts in one form, whether it ran here or they were imported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple

import orjson
from django.db.models import QuerySet
from django.http import Http404

from adjudication.models import Purpose, Vote
from judging.pairwise import Judge
from judging.questions import ORDERS, OVERALL
from judging.scoring import Scorer
from pairmark import db
from pairmark.chunks import in_columns
from pairmark.fields import as_text
from pairmark.jobs.models import Run
from studies.models import Member, Role, Study
from studies.sides import AS_IMPORTED, Sides


class Answer(NamedTuple):
    first: str
    """The report that was shown first, if that is known."""
    choices: dict[str, str]
    """Empty if the judge gave no verdict."""
    reasons: dict[str, str]

    @property
    def sides(self) -> Sides:
        return Sides(self.first) if self.first else AS_IMPORTED


@lru_cache(maxsize=4096)
def _both_orders(stored: str) -> list[Answer]:
    """Most pairs get one of a few patterns of verdicts."""
    return [Answer(sides.left, each, {}) for sides, each in zip(ORDERS, orjson.loads(stored), strict=True)]


@dataclass(frozen=True)
class VerdictSource:
    name: str
    public_id: str
    run: Run | None = None
    member: Member | None = None

    def answers(self, pairs: Sequence[int] | None = None) -> Iterator[tuple[int, list[Answer]]]:
        """By pair, without reasons. On these pairs, or on all."""
        if self.run is None:
            yield from self._imported(pairs)
            return
        verdicts, choices = self.run.verdicts.exclude(pair=None), as_text("choices")
        if pairs is None:
            chunks = in_columns(verdicts, 5000, "pair", choices=choices)
            found = chain.from_iterable(zip(each.pair, each.choices, strict=True) for each in chunks)
        else:
            found = chain(verdicts.filter(pair__in=db.listed(pairs)).values_list("pair", choices))
        yield from ((pair, _both_orders(stored)) for pair, stored in found)

    def with_reasons(self, pairs: Sequence[int]) -> dict[int, list[Answer]]:
        if self.run is None:
            return dict(self._imported(pairs, "reason"))
        verdicts: QuerySet[Any, Any] = self.run.verdicts.filter(pair__in=db.listed(pairs))
        return {
            pair: [Answer(sides.left, *given) for sides, *given in zip(ORDERS, choices, reasons, strict=True)]
            for pair, choices, reasons in verdicts.values_list("pair", "choices", "reasons")
        }

    def _imported(self, pairs: Sequence[int] | None, *reason_column: str) -> Iterator[tuple[int, list[Answer]]]:
        votes = Vote.objects.filter(member=self.member, purpose=Purpose.MODEL, batch__published=True)
        columns = ["tally__pair", "shown_left", "choice", "dimensions", *reason_column]
        if pairs is not None:
            votes = votes.filter(tally__pair__in=db.listed(pairs))
        for pair, rows in groupby(
            votes.order_by("tally", "pk").values_list(*columns).iterator(2000), lambda row: row[0]
        ):
            # A later verdict in the same order takes the place of an earlier one.
            latest = {
                first: Answer(
                    first, dimensions | {OVERALL: choice} if choice else {}, dict(zip([OVERALL], reason, strict=False))
                )
                for _pair, first, choice, dimensions, *reason in rows
            }
            yield pair, [latest[first] for first in ("a", "b") if first in latest] or [latest[""]]


def sources(study: Study) -> list[VerdictSource]:
    ran = [VerdictSource(run.name, run.public_id, run=run) for run in Judge.runs(study)]
    taken = defaultdict(str, {each.name: " (imported)" for each in ran})
    imported = study.members.filter(role=Role.MODEL).order_by("name")
    return ran + [VerdictSource(each.public_name + taken[each.name], each.public_id, member=each) for each in imported]


def has_judging_runs(study: Study) -> bool:
    return Judge.runs(study).exists() or Scorer.runs(study).exists()


def overall(answer: Answer) -> str:
    return answer.choices.get(OVERALL, "")


def find_source(study: Study, public_id: str) -> VerdictSource:
    for source in sources(study):
        if source.public_id == public_id:
            return source
    raise Http404
