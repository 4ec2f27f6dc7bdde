import json
import os
import re

import pytest

from config.operations.removal import request_deletion
from exchange.undoing import undo_batch
from studies import display, renderings
from tests.support.studies import Person, import_records, make_study, pair_record, run_all_jobs

pytestmark = pytest.mark.django_db
LONG = "Alpha opens with a give-away.\n\n" + "A paragraph of little interest.\n\n" * 1000


@pytest.fixture
def study(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    import_records(study := make_study(0), [pair_record(1, report_a=LONG)])
    run_all_jobs()
    return study


@pytest.fixture
def kept(tmp_path):
    return lambda: list(tmp_path.glob("renderings/*/*"))


def test_a_long_report_is_rendered_before_anyone_asks_and_that_reserves_nothing(study, kept, monkeypatch):
    assert len(kept()) == 1 and study.tallies.get().leased == 0
    rendered, render = [], display.render_report
    monkeypatch.setattr(display, "render_report", lambda text, *how: rendered.append(text) or render(text, *how))
    assert "opens with a give-away" in json.dumps(Person(study, "ann").next())
    assert LONG.strip() not in map(str.strip, rendered) and rendered


def test_a_new_mask_applies_at_once_and_the_old_rendering_goes(study, kept):
    Person(study, "own", "owner").post("settings/blinding/", patterns="with a give-away")
    assert "give-away" not in json.dumps(Person(study, "ann").next())
    run_all_jobs()
    assert ["give-away" in renderings.read(each).html for each in kept()] == [False]


def test_a_new_renderer_prepares_them_afresh(study, kept, monkeypatch):
    before = kept()
    monkeypatch.setattr("studies.renderings._renderer", lambda: "upgraded")
    run_all_jobs()
    assert len(kept()) == 1 and kept() != before


def test_only_the_next_pairs_are_kept_and_more_follow_as_people_vote(settings, tmp_path, kept, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr("studies.preparing.AHEAD", 2)
    study = make_study(0, votes_per_pair=1)
    import_records(study, [pair_record(number, report_a=f"{LONG}{number}") for number in range(5)])
    run_all_jobs()
    first, ann = set(kept()), Person(study, "ann")
    ann.vote(), ann.vote()
    run_all_jobs()
    assert len(first) == 2 and set(kept()) == first
    os.utime(renderings.marker(), (0, 0))
    run_all_jobs()
    assert len(kept()) == 2 and first.isdisjoint(kept())


def test_a_damaged_rendering_is_passed_over(study, kept):
    kept()[0].write_text('{"html": "cut sh')
    assert "opens with a give-away" in json.dumps(Person(study, "ann").next())


def test_renderings_go_with_their_batch(study, kept):
    undo_batch(study.batches.get(), None)
    assert not kept()


def test_renderings_go_with_their_study(study, kept):
    request_deletion(study, study.slug)
    run_all_jobs()
    assert not kept()


def test_diagrams_come_apart_from_the_pair_and_only_to_its_annotator(db):
    diagram = "Alpha.\n\n```mermaid\nflowchart LR\n A[Harbour {}] --> B\n```"
    import_records(study := make_study(0), [pair_record(number, report_a=diagram.format(number)) for number in (1, 2)])
    ann, bob = Person(study, "ann"), Person(study, "bob")
    first, second = (re.search(r'src=\\"(/api[^"]+/)(diagram-\w+\.svg)', json.dumps(ann.vote())) for _pair in range(2))
    reply = ann.api.get(first[1] + first[2])
    assert "Harbour" in reply.text and "sandbox" in reply["Content-Security-Policy"]
    assert ann.api.get(first[1] + second[2]).status_code == bob.api.get(first[1] + first[2]).status_code == 404
