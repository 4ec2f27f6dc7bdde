import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from exchange.models import Mention
from exchange.records import PairRecord, QueryRecord
from exchange.storing.draft import DraftBatch
from pairmark import ids, rows
from pairmark.text import guess_language, language_code
from studies.models import Query, Study
from studies.splits import Splitter

FACTS = ("topic", "language", "context")
"""What a later file can add to a query."""


@dataclass
class StoredQuery:
    id: int
    key: int
    digest: str
    wording: str
    """A hash of its exact text. `key` overlooks spacing."""
    topic: str
    language: str
    """As pairs are routed by it: a code, guessed from the text if none was given."""
    split: str
    batch: int

    @classmethod
    def of(cls, query: Query) -> StoredQuery:
        wording, language = ids.digest(query.text, query.messages), routing_language(query.language, query.text)
        return cls(query.pk, query.key, query.digest, wording, query.topic, language, query.split, query.batch_id)


def query_key(text: str) -> int:
    return ids.number(" ".join(unicodedata.normalize("NFC", text).split()))


def query_digest(text: str, topic: str, language: str, context: list[str], messages: object) -> str:
    return ids.digest(text, topic, language, context, messages)


def routing_language(given: str, text: str) -> str:
    return language_code(given) or guess_language(text)


def folded(topic: str) -> str:
    return unicodedata.normalize("NFKC", topic).casefold().rstrip(".。")


class Topics:
    def __init__(self, study: Study) -> None:
        self.spellings = {folded(topic): topic for topic in study.tallies.values_list("topic", flat=True).distinct()}

    def __call__(self, given: str) -> str:
        """The study's first spelling of it, so that "law" and "Law." are routed and counted together."""
        return self.spellings.setdefault(folded(given), given)


class QueryStore:
    def __init__(self, draft: DraftBatch) -> None:
        self.draft, self.splitter, self.topic = draft, Splitter(draft.study), Topics(draft.study)
        self.mentioned: set[tuple[int, bool]] = set()

    def resolve(self, records: Sequence[QueryRecord]) -> list[StoredQuery]:
        """Each record's query, stored if new. A pair keeps its own topic and sources; all else joins on the wording."""
        keys = [query_key(record.text) for record in records]
        known: defaultdict[int, list[StoredQuery]] = defaultdict(list)
        stored = self.draft.study.queries.filter(key__in=set(keys)).order_by("pk")
        for query in stored.defer("context"):
            known[query.key].append(replace(StoredQuery.of(query), topic=self.topic(query.topic)))
        resolved, new, again = [], [], []
        for record, key in zip(records, keys, strict=True):
            digest = query_digest(record.text, record.topic, record.language, record.context, record.messages)
            exact = next((query for query in known[key] if query.digest == digest), None)
            brings_more = bool(record.topic or record.language or record.context)
            # A pair that says nothing of its query's topic or sources takes those that the study has.
            wording, alike = ids.digest(record.text, record.messages), known[key]
            if isinstance(record, PairRecord):
                alike = [exact] if exact else [each for each in alike if each.wording == wording and not brings_more]
            found = next(iter(alike), None)
            if found is None:
                split = known[key][0].split if known[key] else self.splitter.deal(self.topic(record.topic))
                found = StoredQuery(
                    0,
                    key,
                    digest,
                    wording,
                    self.topic(record.topic),
                    routing_language(record.language, record.text),
                    split,
                    self.draft.batch.pk,
                )
                known[key].append(found)
                new.append((found, record))
            elif (brings_more and not exact) or found.batch != self.draft.batch.pk:
                again.append((found, record))
            resolved.append(found)
        self._insert(new)
        self._mention(again)
        return resolved

    def _mention(self, again: list[tuple[StoredQuery, QueryRecord]]) -> None:
        """With what the batch says of each, which fills in what the stored query lacks once the batch is published."""
        values = []
        for query, record in again:
            given = {name: value for name in FACTS if (value := getattr(record, name))}
            if (query.id, bool(given)) not in self.mentioned:
                self.mentioned.add((query.id, bool(given)))
                values.append({"batch_id": self.draft.batch.pk, "kind": "query", "row": query.id, "given": given})
        rows.insert(Mention, values)

    def _insert(self, new: list[tuple[StoredQuery, QueryRecord]]) -> None:
        values = [
            {"study_id": self.draft.study.pk, "batch_id": self.draft.batch.pk, "key": query.key, "digest": query.digest}
            | {"external_id": "" if isinstance(record, PairRecord) else record.id, "split": query.split}
            | {name: getattr(record, name) for name in ("topic", "language", "text", "messages", "context")}
            for query, record in new
        ]
        for (query, _record), pk in zip(new, rows.insert(Query, values), strict=True):
            query.id = pk
        self.draft.summary.queries += len(new)
