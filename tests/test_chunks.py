import pytest

from pairmark import chunks
from tests.support.studies import make_study


@pytest.mark.parametrize("count", [0, 4, 8, 9])
def test_every_row_comes_once_and_in_order_across_pages_of_ids(db, monkeypatch, count):
    monkeypatch.setattr(chunks, "IDS_AT_ONCE", 4)
    pairs = make_study(count).pairs.all()
    assert sum(chunks.in_chunks(pairs, 3), []) == sorted(each.pk for each in pairs)
    assert sorted(sum(chunks.values_of(pairs, "external_id"), [])) == [(f"p{number}",) for number in range(count)]
