import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _

from exchange.models import Mention
from exchange.records import Placed
from exchange.storing.draft import DraftBatch
from exchange.storing.queries import StoredQuery
from pairmark import ids, rows
from pairmark.errors import with_flags
from pairmark.markdown.pictures import length_without_embedded
from studies.models import Report
from studies.models.content import Extras

_HEADING_OR_ITEM = re.compile(r"\n(?:(#)[# ]|[-*] |1\.)")


@dataclass
class Piece:
    """A report on its way in, or one that is stored (and then has no text here)."""

    query: StoredQuery
    system: str
    digest: str
    measures: list[int]
    text: str = ""
    id: int = 0
    extras: Extras | None = None

    @classmethod
    def of(cls, system: str, text: str, extras: Extras | None = None) -> Callable[[StoredQuery], Piece]:
        return partial(cls, system=system, digest=ids.digest(text), measures=measure(text), text=text, extras=extras)


def measure(text: str) -> list[int]:
    starts = _HEADING_OR_ITEM.findall(f"\n{text}")
    headings, items = starts.count("#"), starts.count("")
    return [0 if text.isspace() else length_without_embedded(text), headings, text.count("*") // 4, items]


def store_pieces(draft: DraftBatch, pieces: Sequence[Piece], pooled: bool) -> int:
    """Give each piece the id of its row. A text is stored once for a query and system. Returns how many were new."""
    stored = Report.objects.filter(query__in={piece.query.id for piece in pieces}, pooled=pooled)
    stored = stored.filter(digest__in={piece.digest for piece in pieces})
    found = list(stored.values_list("pk", "batch", "query", "system", "digest"))
    known = {tuple(identity): pk for pk, _batch, *identity in found}
    new = {
        identity: piece for piece in pieces if (identity := (piece.query.id, piece.system, piece.digest)) not in known
    }
    values = [
        {"batch_id": draft.batch.pk, "query_id": piece.query.id, "pooled": pooled, "extras": piece.extras}
        | {"system": piece.system, "digest": piece.digest, "measures": piece.measures, "text": piece.text}
        for piece in new.values()
    ]
    known |= dict(zip(new, rows.insert(Report, values), strict=True))
    for piece in pieces:
        piece.id = known[piece.query.id, piece.system, piece.digest]
        draft.systems.add(piece.system)
    earlier = {pk for pk, batch, *_identity in found if batch != draft.batch.pk}
    draft.mention(Mention.Kind.REPORT, (piece.id for piece in pieces if piece.id in earlier))
    draft.summary.reports += len(new)
    return len(new)


def store_lone_reports(draft: DraftBatch, placed: Sequence[Placed], queries: Sequence[StoredQuery]) -> None:
    pieces = [
        Piece.of(each.record.system, each.record.report, each.extras)(query)
        for each, query in zip(placed, queries, strict=True)
    ]
    pool = Report.objects.filter(query__in={query.id for query in queries}).exclude(pooled=False, origin__isnull=True)
    written = {(query, system): digest for query, system, digest in pool.values_list("query", "system", "digest")}
    for each, piece in list(zip(placed, pieces, strict=True)):
        if written.setdefault((piece.query.id, piece.system), piece.digest) != piece.digest:
            problem = _("“%(system)s” already has a different report on this query.")
            advice = _(
                "To replace it, undo its batch. To keep both, give this one another system name: rename its file or "
                "folder, and leave out any column that names the system."
            )
            draft.reject(
                each.place.error(with_flags(f"{problem % {'system': piece.system}} {advice}", "--map system=-"))
            )
            pieces.remove(piece)
    draft.summary.reports_known += len(pieces) - store_pieces(draft, pieces, pooled=True)
