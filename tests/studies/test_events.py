import pytest

from annotation.rebuilding import change_protocol
from annotation.standing import pause_annotator
from studies import events
from studies.events import Code
from tests.support.studies import Person, import_records, make_study, pair_record

pytestmark = pytest.mark.django_db


def test_a_label_that_comes_and_goes_is_recorded_and_stays_out_of_the_log():
    study = make_study(1, votes_per_pair=1)
    (ann := Person(study, "ann")).vote("b")
    pause_annotator(ann.member, None)
    on_the_pair = study.pairs.get().events.order_by("pk").values_list("code", "detail")
    assert list(on_the_pair) == [("label.decided", "b"), ("label.withdrawn", "")]
    logged = [each["code"] for each in Person(study, "own", "owner").send("get", "events")["results"]]
    assert "batch.published" in logged and not any(code.startswith("label.") for code in logged)


def refuse(event):
    raise RuntimeError(event.code)


def test_a_subscriber_runs_in_the_transaction_that_causes_its_event(monkeypatch):
    study = make_study(0)
    monkeypatch.setattr(events, "_subscribers", {Code.BATCH_PUBLISHED: ["refuse"]})
    monkeypatch.setattr(events, "import_string", globals().get)
    with pytest.raises(RuntimeError, match="batch.published"):
        import_records(study, [pair_record(0)])
    assert not study.batches.filter(published=True).exists()


def test_a_recount_records_each_label_that_it_moves(db):
    study = make_study(3, votes_per_pair=1)
    Person(study, "ann").work()
    change_protocol(study, None, {"votes_per_pair": 2})
    withdrawn = study.events.filter(code="label.withdrawn", routine=True)
    assert sorted(withdrawn.values_list("pair__external_id", flat=True)) == ["p0", "p1", "p2"]
