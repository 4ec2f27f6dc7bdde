import pytest

from pairmark import chunks
from pairmark.db import snapshot
from tests.support.studies import make_study


@pytest.mark.parametrize("count", [0, 4, 8, 9])
def test_every_row_comes_once_and_in_order_across_pages_of_ids(db, monkeypatch, count):
    monkeypatch.setattr(chunks, "IDS_AT_ONCE", 4)
    pairs = make_study(count).pairs.all()
    assert sum(chunks.in_chunks(pairs, 3), []) == sorted(each.pk for each in pairs)
    named = sum(chunks.pages(pairs, 3, name="external_id"), [])
    assert [row.name for row in named] == [f"p{number}" for number in range(count)]


def test_columns_hold_what_the_orm_would_give(db):
    tallies = make_study(2).tallies.order_by("pk")
    wanted = {"flag": "main", "json": "pair__query__context", "time": "batch__study__created_at", "no": "match_up__id"}
    (columns,) = chunks.in_columns(tallies, 5, **wanted)
    assert repr(list(zip(*columns, strict=True))) == repr(list(tallies.values_list("pk", *wanted.values())))


def test_rows_that_a_snapshot_reads_ahead_come_in_order_among_other_queries(transactional_db):
    pairs = make_study(7).pairs.all()
    with snapshot():
        seen = [(row.name, pairs.count()) for page in chunks.pages(pairs, 2, name="external_id") for row in page]
        abandoned = chunks.pages(pairs, 2)
        assert len(next(abandoned)) == 2
        abandoned.close()
    assert seen == [(f"p{number}", 7) for number in range(7)]
