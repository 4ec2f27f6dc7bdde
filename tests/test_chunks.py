import threading

import pytest
from django.db import DatabaseError

from pairmark import chunks
from pairmark.db import fetch, fetch_each, snapshot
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


def test_a_query_that_fails_while_it_is_read_ahead_gives_its_own_error(transactional_db):
    sql = "SELECT abs(CAST(%s AS bigint) - 1)"
    with pytest.raises(DatabaseError, match="overflow|out of range"), snapshot():
        for _rows in fetch_each(sql, [[1], [1 - 2**63]]):
            for _other in range(200):
                fetch("SELECT 1")
    assert fetch("SELECT 1") == [(1,)]


def test_nothing_is_read_ahead_once_its_snapshot_has_ended(transactional_db):
    before = set(threading.enumerate())
    with snapshot():
        assert next(unfinished := fetch_each("SELECT CAST(%s AS integer)", [[1], [2], [3]])) == [(1,)]
    assert not [each for each in set(threading.enumerate()) - before if "Executor" in each.name]
    unfinished.close()
