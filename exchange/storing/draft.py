import json
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO

from adjudication.models import Vote
from exchange.models import Mention
from exchange.reading import BadRecord
from pairmark import db, rows
from pairmark.wire.summary import Summary
from studies.models import Batch, MatchUp, Pair, Query, Report, Study, Tally


@dataclass
class DraftBatch:
    """A batch that nobody can see yet, and what its import has counted so far."""

    study: Study
    batch: Batch
    skip_bad: bool = False
    rejects: IO[str] | None = None
    summary: Summary = field(default_factory=Summary)
    systems: set[str] = field(default_factory=set)
    match_ups: dict[frozenset[str], MatchUp] = field(default_factory=dict)

    def writing(self) -> AbstractContextManager[None]:
        """Not the study's own lock: on PostgreSQL hidden rows need not wait for votes, nor votes for them."""
        return db.writing(f"import:{self.study.pk}")

    def match_up(self, one: str, other: str) -> MatchUp | None:
        """Made if it is new. Reports by the same system, or by one with no name, have none."""
        if not one or not other or one == other:
            return None
        if (both := frozenset((one, other))) not in self.match_ups:
            known = self.study.match_ups.between(one, other).first()
            self.match_ups[both] = known or self.study.match_ups.get_or_create(first=min(both), second=max(both))[0]
        return self.match_ups[both]

    def mention(self, kind: Mention.Kind, row_ids: Iterable[int]) -> None:
        """Note rows of earlier batches that this one brings too. Call inside `writing`."""
        rows.insert(Mention, [{"batch_id": self.batch.pk, "kind": kind.value, "row": pk} for pk in set(row_ids)])

    def reject(self, error: BadRecord) -> None:
        """End the import, or note the record in a form that can be mended and imported again."""
        if not self.skip_bad:
            raise error
        self.summary.rejected += 1
        place = error.place
        record = place.record if isinstance(place.record, dict) else {"text": str(place.record or "")}
        if self.rejects:
            told = {"import_error": str(error), "import_file": record.get("import_file", place.file)}
            self.rejects.write(json.dumps(told | record | told, default=str) + "\n")


def refresh_statistics() -> None:
    """During and after an import, so that PostgreSQL does not go on planning for empty tables. No text is read."""
    db.analyse(Tally, Batch, Vote)
    db.analyse(Query, columns="id, study_id, key")
    db.analyse(Pair, columns="id, study_id, batch_id, query_id, external_id, digest")
    db.analyse(Report, columns="id, batch_id, query_id, digest")
