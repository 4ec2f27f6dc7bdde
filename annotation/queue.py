"""Finding the next pair for an annotator, in a few index steps however large the study is.

Started pairs wait in the order of their `turn`. Each member's cursor marks how far that line holds nothing for
them, so someone who is far ahead does not walk over their own votes again. A pair whose slot comes free gets a
new turn, at the end of the line. The SQL is written out because compiling it would cost more than running it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from pairmark import db
from studies.models import Member, Role
from studies.tallies import next_turn

WINDOW = 12
"""How many pairs are looked at to find one whose query is new to the annotator."""
HARD_PAIR_WAIT = 3600 * 10**6

_SELECT = """
    SELECT t.id, t.pair_id, p.query_id, t.query_key, t.arm, t.lean, t.{order}, t.ready, p.key_a, p.key_b,
        p.system_a, p.system_b, t.votes_a, t.votes_b, t.votes_tie,
        (SELECT m.arm FROM annotation_assignment m
            WHERE m.member_id = %s AND m.query_key = t.query_key AND m.lane = 'work' LIMIT 1),
        (SELECT max(CASE WHEN s.skip_cause = 'bad_rubric' AND s.tally_id = t.id AND EXISTS (
                SELECT 1 FROM rubrics_rubric r WHERE r.id = s.rubric_id AND NOT (r."current" AND r.status = 'ready')
            ) THEN 0 ELSE 1 END)
            FROM annotation_assignment s WHERE s.pair_id = t.pair_id AND s.member_id = %s AND s.lane <> 'practice')
    FROM studies_tally t
    CROSS JOIN studies_batch b CROSS JOIN studies_pair p
    WHERE b.id = t.batch_id AND p.id = t.pair_id AND t.study_id = %s AND b.published AND {where} AND t.{order} > %s
    ORDER BY t.{order} LIMIT {limit}
"""
_FREE = f"{db.is_true('t.ready')} AND t.wanted > t.leased AND NOT b.held"
_NEVER_MET = """NOT EXISTS (
    SELECT 1 FROM studies_member o CROSS JOIN annotation_assignment x CROSS JOIN studies_pair y
    WHERE o.{person} = %s AND x.member_id = o.id AND x.query_key = t.query_key AND x.lane <> 'practice'
        AND y.id = x.pair_id AND (y.key_a = p.key_a AND y.key_b = p.key_b OR y.key_a = p.key_b AND y.key_b = p.key_a)
)"""


class Prospect(NamedTuple):
    tally_id: int
    pair_id: int
    query_id: int
    query_key: int
    arm: str
    lean: int
    position: int
    ready: bool
    key_a: int
    key_b: int
    system_a: str
    system_b: str
    votes_a: int
    votes_b: int
    votes_tie: int
    met_in_arm: str | None
    """The arm in which they have met its query, if they have."""
    had: int | None
    """1 if they have had the pair; 0 if they sent its rubric back, and may take it again with the next."""

    @property
    def met(self) -> bool:
        return self.met_in_arm is not None and self.had is None

    @property
    def hard(self) -> bool:
        """Where a study stops when confident: its votes so far were not enough."""
        return bool(self.votes_a or self.votes_b or self.votes_tie)


def was_debriefed(member: Member, prospect: Prospect) -> bool:
    """Whether they were told how one of its reports did in a gold pair."""
    return prospect.key_a in member.debriefed or prospect.key_b in member.debriefed


def may_take(prospect: Prospect) -> bool:
    other_arm = prospect.arm and prospect.met_in_arm not in (None, "", prospect.arm)
    return not (prospect.had or other_arm)


def _new_to(member: Member, page: list[Prospect]) -> list[Prospect]:
    return [prospect for prospect in page if may_take(prospect) and not was_debriefed(member, prospect)]


def pages(
    member: Member, where: str, order: str, after: int = -1, size: int = WINDOW, values: Sequence[object] = ()
) -> Iterator[list[Prospect]]:
    """`values` are for the placeholders in `where`."""
    params = list(values)
    if member.role != Role.ANNOTATOR:
        where += " AND (t.pilot_votes = 0 OR t.gold)"  # A pilot has one slot for each annotator.
    for column, allowed in (("language", member.languages), ("topic", member.topics)):
        if allowed:
            where += f" AND t.{column} IN ('', {db.marks(allowed)})"
            params += allowed
    while True:
        sql = _SELECT.format(where=where, order=order, limit=size)
        page = [Prospect._make(row) for row in db.fetch(sql, [member.pk, member.pk, member.study_id, *params, after])]
        yield page
        if len(page) < size:
            return
        # Pairs that came free together share a position, so a page may end among them.
        last = page[-1].position
        after, size = (last - 1, size * 2) if page[0].position < last else (after, size * 4)


def next_prospect(member: Member, strong: bool | None = None) -> Prospect | None:
    """Started pairs first. Moves `member.cursor`, for the caller to save.

    `strong` says whether they are among the more reliable annotators, where hard pairs are routed by that.
    """
    now, spare = next_turn(), None
    for page in pages(member, f"{_FREE} AND t.turn IS NOT NULL", "turn", member.cursor):
        free = _new_to(member, page)
        if free and not spare:
            member.cursor = free[0].position - 1
        if strong is False:
            spare = spare or next(iter(free), None)
            free = [each for each in free if not each.hard or now - each.position > HARD_PAIR_WAIT]
        if free:
            return min(free, key=lambda prospect: (bool(strong) and not prospect.hard, prospect.met))
    if not spare:
        member.cursor = now - 1
    for page in pages(member, f"{_FREE} AND t.turn IS NULL", "rank"):
        if free := _new_to(member, page):
            tier = free[0].position >> 48
            return min(free, key=lambda prospect: (prospect.position >> 48 > tier, prospect.met))
    return spare


def debriefed_prospects(member: Member) -> list[Prospect]:
    """The free pairs that `next_prospect` passes over because one of their reports was in the member's debrief."""
    if not (keys := member.debriefed):
        return []
    where = f"{_FREE} AND (p.key_a IN ({db.marks(keys)}) OR p.key_b IN ({db.marks(keys)}))"
    return [each for page in pages(member, where, "id", size=500, values=keys * 2) for each in page if may_take(each)]


def unmet_gold(member: Member, start: int = -1, size: int = WINDOW) -> Iterator[Prospect]:
    """Gold pairs that they have met in no study, in this one's random order from `start` and round again to it."""
    answerable = f"{db.is_true('t.gold')} AND t.main" + ("" if member.study.protocol.ties else " AND p.gold <> 'tie'")
    column, person = ("vendor_id", member.vendor_id) if member.vendor_id else ("user_id", member.user_id)
    answerable += f" AND {_NEVER_MET.format(person=column)}"
    given: set[frozenset[int]] = set()
    for after in dict.fromkeys((start, -1)):
        for each in chain.from_iterable(pages(member, answerable, "rank", after, size, [person])):
            answer_known = each.key_a in member.debriefed and each.key_b in member.debriefed
            reports = frozenset((each.key_a, each.key_b))
            if may_take(each) and not answer_known and reports not in given:
                given.add(reports)
                yield each


def more_may_come(member: Member) -> bool:
    """Whether some pair that they could take is only waiting: for its rubric, its batch or somebody's lease."""
    where = "t.wanted > 0 AND (NOT t.ready OR b.held OR t.leased >= t.wanted)"
    return any(may_take(each) for page in pages(member, where, "id", size=100) for each in page)
