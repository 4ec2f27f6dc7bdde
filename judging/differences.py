"""The pairs on which a judge and people differ."""

from collections.abc import Iterator

from pydantic import BaseModel

from adjudication.deciding import as_tallied
from judging.pairwise import labelled
from judging.questions import OVERALL
from judging.verdicts import Answer, VerdictSource
from pairmark.chunks import pages
from pairmark.text import Text
from studies.models import Study, Tally
from studies.sides import AS_IMPORTED

READ_AT_ONCE = 3000


class Where(BaseModel):
    topic: Text = ""
    dimension: Text = ""


class Said(BaseModel):
    shown_first: str | None
    choice: str | None
    choices: dict[str, str]
    reasons: dict[str, str]


class Difference(BaseModel):
    id: str
    pair_id: str
    query: str
    label: str
    counts: dict[str, int]
    verdicts: list[Said]


def _differs(answer: Answer, key: str, label: str) -> bool:
    """A judge that was not asked about a dimension does not differ on it."""
    return not answer.choices or as_tallied(answer.choices.get(key, label)) != as_tallied(label)


def differing(study: Study, source: VerdictSource, where: Where, after: int = 0) -> Iterator[int]:
    """Tally ids, in order. It reads only as far as it is asked to."""
    tallies = labelled(study).filter(pk__gt=after, **({"topic": where.topic} if where.topic else {}))
    key = where.dimension or OVERALL
    for page in pages(tallies, READ_AT_ONCE, "pair", decided="dimensions" if where.dimension else "label"):
        answers = dict(source.answers([row.pair for row in page]))
        for row in page:
            label = row.decided.get(where.dimension) if where.dimension else row.decided
            if label and any(_differs(each, key, label) for each in answers.get(row.pair, ())):
                yield row.pk


def explained(source: VerdictSource, tally_ids: list[int], where: Where) -> list[Difference]:
    """Reasons are renumbered so that Report 1 is always a."""
    tallies = Tally.objects.filter(pk__in=tally_ids).select_related("pair__query").order_by("pk")
    answers = source.with_reasons([tally.pair_id for tally in tallies])
    return [
        Difference(
            id=tally.pair.public_id,
            pair_id=tally.pair.external_id,
            query=tally.pair.query.text,
            label=tally.dimensions[where.dimension] if where.dimension else tally.label,
            counts=tally.counts,
            verdicts=[
                Said(
                    shown_first=each.first or None,
                    choice=each.choices.get(where.dimension or OVERALL),
                    choices=each.choices,
                    reasons={key: AS_IMPORTED.retold(text, each.sides) for key, text in each.reasons.items()},
                )
                for each in answers[tally.pair_id]
            ],
        )
        for tally in tallies
    ]
