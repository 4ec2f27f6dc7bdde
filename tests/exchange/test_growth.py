"""Bulk work goes a few rows at a time. A query that reads a whole batch each time makes it quadratic."""

from functools import partial

import pytest

from annotation.rebuilding import change_protocol, rebuild
from config.operations.removal import deletion_job, request_deletion
from exchange.exporting import export
from exchange.renaming import rename_system
from exchange.undoing import undo_batch
from tests.support.steps import on_sqlite, steps_for
from tests.support.studies import import_records, make_study, pair_record

pytestmark = [pytest.mark.django_db, pytest.mark.lengthy, on_sqlite]


def bulk_steps(slug, size):
    study = make_study(0, "compare", slug=slug, rubric="general")

    def add(*systems):
        reports = [
            {"query": f"Why {at}?", "topic": "why", "system": each, "report": f"{each} on {at}."}
            for each in systems
            for at in range(size)
        ]
        import_records(study, reports)

    def add_pairs(voter):
        import_records(study, [pair_record(at, votes=[{"annotator": voter, "choice": "a"}]) for at in range(size)])

    def undo():
        undo_batch(study.batches.latest("pk"), None)

    work = {
        "two systems": partial(add, "x", "y"),
        "a third": partial(add, "z"),
        "the third again": partial(add, "z", "w"),
        "undoing reports": undo,
        "pairs with votes": partial(add_pairs, "first"),
        "more votes": partial(add_pairs, "second"),
        "a recount": partial(rebuild, study),
        "an export": lambda: [list(export(study, name)) for name in ("pairs", "votes")],
        "undoing votes": undo,
        "a renaming": partial(rename_system, study, None, "x", "renamed"),
        "new arms": partial(change_protocol, study, None, {"stopping": "full", "arms": ["none", "general"]}),
        "a deletion": lambda: deletion_job(request_deletion(study, slug)),
    }
    return {(name, sql): steps for name, each in work.items() for sql, steps in steps_for(each).items()}


def test_four_times_the_rows_take_no_statement_sixteen_times_the_steps(monkeypatch):
    monkeypatch.setattr("exchange.importing.CHUNK_RECORDS", 50)
    large, small = bulk_steps("large", 400), bulk_steps("small", 100)
    in_both = large.keys() & small.keys()
    assert sum(large[each] for each in in_both) > 0.9 * sum(large.values())
    assert [each for each in in_both if large[each] > 8 * small[each] + 100] == []
