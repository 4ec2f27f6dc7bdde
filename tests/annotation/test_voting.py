import json
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from adjudication.models import Vote
from annotation.models import Assignment
from annotation.rebuilding import change_protocol, rebuild
from studies.models import Member
from tests.support.steps import on_sqlite, steps_for
from tests.support.studies import Person, import_records, make_study, pair_record, people, side_of

pytestmark = pytest.mark.django_db


def lapse(person):
    person.member.assignments.update(expires_at=timezone.now() - timedelta(seconds=1))


def test_a_vote_is_stored_for_the_report_whichever_side_it_was_on():
    study = make_study(preset="logic", rubric="general", min_seconds=0, votes_per_pair=2)
    for person in people(study, 2):
        shown = person.next()
        dimensions = dict.fromkeys(shown["form"]["dimensions"], side_of(shown, "b")) | {"warrants": "both_bad"}
        person.vote("a", shown, dimensions=dimensions, evidence=[{"side": side_of(shown, "b"), "quote": "second"}])
    votes = list(Vote.objects.all())
    assert {vote.shown_left for vote in votes} == {"a", "b"}
    for vote in votes:
        assert (vote.choice, vote.dimensions["evidence"], vote.dimensions["warrants"]) == ("a", "b", "both_bad")
        assert [(each["report"], each["start"], each["end"]) for each in vote.evidence] == [("b", 24, 30)]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"choice": "a"}, "choice"),
        ({"choice": "tie"}, "ties"),
        ({"reason": " "}, "reason"),
        ({"dimensions": {"charm": "left"}}, "charm"),
        ({"evidence": [{"side": "left", "quote": "never written"}]}, "not in Report 1"),
    ],
)
def test_a_bad_vote_is_explained_and_leaves_the_pair_open(body, words):
    person = Person(make_study(preset="preference", rubric="general"), "ann")
    shown = person.next()
    reply = person.act(shown, "vote", **{"choice": "left", "reason": "Because."} | body)
    assert (reply.status_code, person.next()["id"]) == (400, shown["id"])
    assert words in reply.json()["error"]["message"]


def test_repeating_a_vote_changes_nothing_and_changing_it_must_name_it():
    study = make_study(votes_per_pair=1)
    person = Person(study, "ann")
    shown = person.vote("a", reason="NUL \x00 and \ud800")
    assert person.vote("a", shown, reason="NUL \x00 and \ud800")["vote"]["id"] == shown["vote"]["id"]
    assert person.act(shown, "vote", choice=side_of(shown, "b")).status_code == 409
    for _repeat in range(2):
        person.vote("b", shown, corrects=shown["vote"]["id"])
    assert list(Vote.objects.order_by("pk").values_list("choice", "excluded_because")) == [
        ("a", "corrected"),
        ("b", ""),
    ]
    assert (study.tallies.get().label, person.member.done) == ("b", 1)


def test_only_the_last_vote_can_be_corrected_and_only_for_ten_minutes(monkeypatch):
    person = Person(make_study(2), "ann")
    first, second = person.vote(), person.vote()
    assert person.act(first, "vote", choice="tie", corrects=first["vote"]["id"]).status_code == 409
    later = timezone.now() + timedelta(minutes=11)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert person.act(second, "vote", choice="tie", corrects=second["vote"]["id"]).status_code == 409


def test_started_pairs_are_finished_first_and_new_ones_open_in_seeded_order():
    study = make_study(30)
    first, second = people(study, 2)
    opened = [first.vote()["query"] for _ in range(5)]
    assert [second.vote()["query"] for _ in range(5)] == opened
    assert opened == list(study.tallies.order_by("rank").values_list("pair__query__text", flat=True)[:5])
    assert opened != [pair_record(number)["query"] for number in range(5)]


def test_skipping_frees_the_slot_and_an_empty_queue_says_why():
    first, second = people(make_study(votes_per_pair=1), 2)
    shown = first.next()
    assert second.ask()["reason"] == "waiting"
    assert first.act(shown, "skip", cause="outside my expertise").status_code == 200
    assert first.ask()["reason"] == "done"
    assert second.vote()["query"] == shown["query"]


def test_a_vote_whose_slot_was_refilled_is_kept_and_steps_in_if_the_other_drops_out():
    study = make_study(votes_per_pair=1)
    slow, quick = people(study, 2)
    shown = slow.next()
    lapse(slow)
    other = quick.next()
    assert slow.next()["id"] == shown["id"]
    quick.vote("b", other)
    slow.vote("a", shown)
    assert (study.tallies.get().label, slow.member.votes.get().excluded_because, slow.member.done) == (
        "b",
        "surplus",
        1,
    )

    Vote.objects.filter(member=quick.member).update(too_fast=True)
    change_protocol(study, None, {"audit_rate": 0.001})
    assert study.tallies.get().label == "a"


def test_a_draft_keeps_a_lease_for_a_day_and_a_stale_one_is_not_saved():
    person = Person(make_study(), "ann")
    shown = person.next()
    assert person.act(shown, "draft", revision=0, reason="first", choice="left").json()["saved"]
    stale = person.act(shown, "draft", revision=0, reason="second").json()
    assert (stale["saved"], stale["draft"]["reason"], person.next()["draft"]["choice"]) == (False, "first", "left")
    assert Assignment.objects.get().expires_at > timezone.now() + timedelta(hours=23)


def test_an_assignment_stays_valid_under_the_protocol_that_it_was_opened_with():
    study = make_study()
    person = Person(study, "ann")
    shown = person.next()
    change_protocol(study, None, {"ties": False, "reason": "required"})
    person.vote("tie", shown, reason="")
    assert Vote.objects.get().protocol_version == 1


def test_a_too_fast_vote_is_announced_kept_and_not_counted():
    study = make_study(0, min_seconds=180)
    import_records(study, [pair_record(1, report_a="Alpha " * 500, report_b="Beta. " * 500)])
    hasty, careful = people(study, 2)
    assert hasty.vote()["too_fast_for"] == pytest.approx(40, abs=2)
    shown = careful.next()
    careful.member.assignments.update(opened_at=F("opened_at") - timedelta(seconds=41))
    careful.vote("a", shown)
    assert list(Vote.objects.order_by("pk").values_list("excluded_because", flat=True)) == ["too_fast", ""]
    assert study.tallies.get().wanted == 2


def test_caps_say_when_work_resumes_and_never_interrupt_an_open_pair():
    study = make_study(5, pairs_per_day=2, hours_at_a_stretch=4)
    person = Person(study, "ann")
    person.user.time_zone = "Asia/Shanghai"
    person.user.save()
    person.vote()
    shown = person.next()
    Member.objects.update(stretch_began_at=timezone.now() - timedelta(hours=5))
    assert person.next()["id"] == shown["id"]
    person.vote("a", shown)
    reply = person.ask()
    assert reply["reason"] == "limit" and "Asia/Shanghai" in reply["message"]
    assert reply["resumes_at"].endswith("T00:00:00+08:00")
    Member.objects.update(day_ends_at=timezone.now())
    assert "break" in person.ask()["message"]
    Member.objects.update(last_vote_at=timezone.now() - timedelta(minutes=31))
    person.vote()
    assert person.ask()["progress"]["today"] == 1 and person.next()


def test_a_practice_vote_counts_nowhere():
    study = make_study(votes_per_pair=1)
    owner = Person(study, "own", "owner")
    owner.vote("a", owner.next(lane="practice"))
    assert (study.tallies.get().wanted, owner.member.done, Vote.objects.get().excluded_because) == (1, 0, "practice")
    assert owner.next()


def test_nothing_that_an_annotator_receives_names_a_system_an_id_or_a_peer():
    study = make_study(0, seed_rate=0.5, calibration_pairs=2)
    planted = {"metadata": {"note": "planted-note"}, "votes": [{"annotator": "planted-rater", "choice": "a"}]}
    records = [pair_record(n, id=f"planted-{n}", topic="planted-topic", **planted) for n in range(6)]
    records += [pair_record(n, id=f"planted-{n}", gold="a") for n in range(6, 12)]
    for record in records:
        record["report_b"] += " I am planted-system-y, and I wrote this."
    import_records(study, records, "planted-batch.jsonl")
    Person(study, "planted-peer").vote(reason="planted-reason")

    person, received = Person(study, "ann"), []
    while (reply := person.ask())["assignment"]:
        shown = reply["assignment"]
        received += [reply, person.act(shown, "vote", choice="b").json(), person.vote("a", shown)]
    pages = [person.get(page).content.decode() for page in ("", "guidelines/", "debrief/", "my-work.csv")]
    assert "planted" not in json.dumps(received) + "".join(pages)
    assert '"a"' not in json.dumps(received) and '"b"' not in json.dumps(received)


def test_the_cycle_takes_as_many_queries_for_someone_far_ahead_in_a_large_study():
    def queries(study, ahead):
        person = Person(study, "ann")
        for _ in range(ahead):
            person.vote()
        shown = person.next()
        with CaptureQueriesContext(connection) as captured:
            person.vote("a", shown, next=True)
        return len(captured)

    assert queries(make_study(3, slug="small"), 1) == queries(make_study(300, slug="large"), 60) <= 36


@pytest.mark.lengthy
@on_sqlite
@pytest.mark.parametrize("preset", ["quick", "compare"])
def test_the_database_does_no_more_for_a_cycle_in_a_large_study(preset):
    def steps(slug, pairs):
        study = make_study(pairs, preset, gold=20, slug=slug, seed_rate=0.5, rubric="weighted")
        rubric = {"rubric": [{"title": "Depth", "description": "Goes deep.", "weight": 5}]}
        import_records(study, [rubric | {"query": query} for query in study.queries.values_list("text", flat=True)])
        person = Person(study, slug)
        person.next()
        return steps_for(lambda: [person.vote("a", next=True) for _ in range(8)]).total()

    assert steps("small", 60) * 1.5 > steps("large", 400)


def test_a_late_vote_decides_nothing_while_its_slot_is_held_and_steps_in_when_that_is_skipped():
    study = make_study()
    slow, first, second, holder = people(study, 4)
    shown = slow.next()
    lapse(slow)
    first.vote("a"), second.vote("b")
    held = holder.next()
    slow.vote("a", shown)
    assert study.tallies.get().label == ""
    holder.act(held, "skip")
    assert study.tallies.get().label == "a"


def test_choosing_to_stop_early_leaves_finished_pairs_as_they_were():
    study = make_study(full_count_share=0)
    for person in people(study, 3):
        person.vote()
    change_protocol(study, None, {"stopping": "settled"})
    assert Vote.objects.filter(excluded_because="", in_agreement=True).count() == 3


def test_a_late_vote_that_stepped_in_is_not_put_out_by_the_extra_vote_that_it_calls_for():
    study = make_study(extra_vote=True)
    slow, first, second, holder, extra = people(study, 5)
    shown = slow.next()
    lapse(slow)
    first.vote("a"), second.vote("b", confidence="low")
    held = holder.next()
    slow.vote("a", shown)
    holder.act(held, "skip")
    assert extra.next()
    rebuild(study)
    assert study.tallies.get().counted == 3


def test_a_vote_that_names_an_old_draft_does_not_replace_the_newer_one():
    person = Person(make_study(2), "ann")
    shown = person.next()
    person.act(shown, "draft", choice="right", revision=0)
    refused = person.act(shown, "vote", choice="left", revision=0)
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "stale")
    assert person.api.get(f"/api/v1/assignments/{shown['id']}/draft/").json()["draft"]["choice"] == "right"
    for _twice in range(2):
        assert person.act(shown, "vote", choice="right", revision=1).status_code == 200
    assert person.ask()["last"]["assignment"] == shown["id"]
