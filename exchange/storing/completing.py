"""Filling in what stored queries lack, as when the file of queries comes after the reports, and taking that back."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from exchange.models import Mention
from exchange.storing.draft import DraftBatch
from exchange.storing.queries import FACTS, Topics, folded, query_digest, routing_language
from pairmark.chunks import in_chunks
from pairmark.saving import assign
from pairmark.text import language_code
from studies.models import Batch, Query, Study, Tally

_BLANK: dict[str, object] = {"topic": "", "language": "", "context": []}


def _with_facts(mentions: QuerySet[Mention]) -> QuerySet[Mention]:
    return mentions.filter(kind=Mention.Kind.QUERY).exclude(given={}).order_by("pk")


def _chunks(batch: Batch) -> Iterator[list[tuple[Mention, Query]]]:
    for chunk in in_chunks(_with_facts(batch.mentions.all()), 200):
        mentions = list(Mention.objects.filter(pk__in=chunk).order_by("pk"))
        queries = Query.objects.in_bulk([mention.row for mention in mentions])
        yield [(mention, queries[mention.row]) for mention in mentions if mention.row in queries]


def _missing(mention: Mention, query: Query) -> list[str]:
    return [name for name in mention.given if not getattr(query, name)]


def _contradicts(mention: Mention, query: Query) -> bool:
    topic, language, context = (mention.given.get(name) for name in FACTS)
    return any(
        (
            topic and query.topic and folded(topic) != folded(query.topic),
            language and query.language and language_code(language) != language_code(query.language),
            context and query.context and context != query.context,
        )
    )


def count_completions(draft: DraftBatch) -> None:
    for chunk in _chunks(draft.batch):
        draft.summary.queries_completed += sum(bool(_missing(*each)) for each in chunk)
        draft.summary.queries_differing += sum(_contradicts(*each) for each in chunk)


def _fill(mention: Mention, query: Query) -> None:
    """Never overwrites."""
    if missing := _missing(mention, query):
        assign(mention, filled=[*mention.filled, *missing])
        assign(query, **{name: mention.given[name] for name in missing})


def _reroute(query: Query, topics: Topics) -> None:
    assign(query, digest=query_digest(query.text, query.topic, query.language, query.context, query.messages))
    language = routing_language(query.language, query.text)
    Tally.objects.filter(pair__query=query).update(topic=topics(query.topic), language=language)


def complete_queries(batch: Batch) -> None:
    study, topics = batch.study, Topics(batch.study)
    for chunk in _chunks(batch):
        with study.writing():
            for mention, query in (each for each in chunk if _missing(*each)):
                _fill(mention, query)
                _reroute(query, topics)
                study.members.filter(cursor__gt=0).update(cursor=0)


def forget_facts(study: Study, query_id: int, topics: Topics, names: Sequence[str] = FACTS) -> None:
    """Take back what an undone batch said of a query, in favour of what other batches did. Call inside `writing`."""
    if query := Query.objects.filter(pk=query_id).first():
        others = list(_with_facts(Mention.objects.filter(row=query_id, batch__published=True)))
        from_others = {name for mention in others for name in mention.filled}
        if own := {name: _BLANK[name] for name in names if name not in from_others and getattr(query, name)}:
            assign(query, **own)
            for mention in others:
                _fill(mention, query)
            _reroute(query, topics)
            study.members.filter(cursor__gt=0).update(cursor=0)
