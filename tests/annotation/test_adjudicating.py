from datetime import timedelta

import pytest
from django.utils import timezone

from adjudication.models import Ruling
from exchange.exporting import export
from tests.support.studies import Person, import_records, make_study, pair_record, people, side_of

pytestmark = pytest.mark.django_db


def number_of(shown, report):
    return 1 if side_of(shown, report) == "left" else 2


def split(study, voters=None):
    for person, report in zip(voters or people(study, 3), ("a", "b", "tie"), strict=True):
        shown = person.next()
        evidence = [{"side": side_of(shown, "b"), "quote": "second opinion"}]
        person.vote(report, shown, reason=f"Report {number_of(shown, 'a')} is Alpha.", evidence=evidence)


@pytest.mark.lengthy
def test_an_adjudicator_sees_every_vote_on_the_right_report_and_no_system_or_name():
    study = make_study()
    split(study)
    judge = Person(study, "judge", "adjudicator")
    shown = judge.next(lane="ruling")
    review = shown["review"]
    assert review["html"].count(f"Report {number_of(shown, 'a')} is Alpha.") == 3
    assert {each["side"] for each in review["evidence"]} == {side_of(shown, "b")}
    assert "planted" not in str(shown) and "example.org" not in str(shown)
    for _repeat in range(2):
        assert judge.act(shown, "ruling", choice=side_of(shown, "b"), reason="Beta.").status_code == 200
    tally = study.tallies.get()
    assert (tally.label, tally.decided_by, Ruling.objects.count()) == ("b", "ruling", 1)


def test_an_adjudicator_is_told_on_which_dimensions_the_votes_give_no_majority():
    study = make_study(preset="logic", rubric="general", min_seconds=0, votes_per_pair=2)
    for person, report in zip(people(study, 2), "ab", strict=True):
        shown = person.next()
        first, *others = shown["form"]["dimensions"]
        verdicts = {first: side_of(shown, report)} | dict.fromkeys(others, side_of(shown, "a"))
        person.vote(report, shown, dimensions=verdicts)
    assert Person(study, "judge", "adjudicator").next(lane="ruling")["review"]["without_majority"] == [first]


def test_a_pair_goes_to_one_adjudicator_and_never_to_one_who_voted_on_it():
    study = make_study()
    voted, first, second = people(study, 3, "adjudicator")
    split(study, [voted, *people(study, 2)])
    assert voted.next(lane="ruling") is None
    shown = first.next(lane="ruling")
    assert second.next(lane="ruling") is None
    first.act(shown, "skip")
    assert second.next(lane="ruling")


def test_a_rejected_round_goes_to_fresh_annotators_only():
    study = make_study()
    earlier, judge = people(study, 3), Person(study, "judge", "adjudicator")
    split(study, earlier)
    judge.act(judge.next(lane="ruling"), "ruling", action="redo", reason="Careless.")
    assert [person.next() for person in (*earlier, judge)] == [None] * 4
    for name in "xyz":
        Person(study, name).vote("b")
    assert (study.tallies.get().label, study.tallies.get().votes_a) == ("b", 0)
    assert not study.votes.filter(in_agreement=True).exists()


def test_a_ruling_needs_a_reason():
    study = make_study()
    split(study)
    judge = Person(study, "judge", "adjudicator")
    assert judge.act(judge.next(lane="ruling"), "ruling", choice="left").status_code == 400


def test_a_broken_report_is_flagged_and_can_be_discarded():
    study = make_study()
    person, judge = Person(study, "ann"), Person(study, "judge", "adjudicator")
    person.act(person.next(), "skip", cause="broken_report", note="Cut off.")
    shown = judge.next(lane="ruling")
    assert "Cut off." in shown["review"]["html"]
    judge.act(shown, "ruling", action="discard", reason="So it is.")
    assert study.tallies.get().state == "discarded" and Person(study, "other").next() is None


def test_an_owner_who_voted_can_rule_and_it_is_marked():
    study = make_study()
    owner = Person(study, "own", "owner")
    split(study, [owner, *people(study, 2)])
    page = owner.post(f"pairs/{study.pairs.get().public_id}/rule/label/?left=b", choice="left", reason="Mine.")
    assert study.tallies.get().label == "b" and "also voted on this pair" in page.text


def test_an_audited_unanimous_pair_becomes_gold_and_keeps_its_export_row():
    study = make_study(audit_rate=1)
    for person in people(study, 3):
        person.vote("a")
    owner = Person(study, "own", "owner")
    shown = owner.next(lane="ruling")
    owner.act(shown, "ruling", choice=side_of(shown, "a"), reason="Sound.")
    before = b"".join(export(study, "gold"))
    owner.post("gold/promote/")
    assert study.pairs.get().gold == "a" and b"".join(export(study, "gold")) == before != b""


def test_a_second_different_ruling_and_a_dismissal_without_a_flag_are_refused():
    study = make_study()
    split(study)
    judge = Person(study, "judge", "adjudicator")
    shown = judge.next(lane="ruling")
    assert judge.act(shown, "ruling", action="dismiss", reason="No.").status_code == 400
    assert [judge.act(shown, "ruling", choice=side, reason="So.").status_code for side in ("left", "right")] == [
        200,
        409,
    ]


def test_a_ruling_can_be_corrected_for_ten_minutes_and_both_stay_in_the_history():
    study = make_study()
    split(study)
    judge = Person(study, "judge", "adjudicator")
    shown = judge.next(lane="ruling")
    judge.act(shown, "draft", action="discard", reason="Hm.", revision=0)
    assert judge.next(lane="ruling")["draft"]["action"] == "discard"
    first = judge.act(shown, "ruling", action="discard", reason="Hm.").json()["vote"]
    assert judge.ask(lane="ruling")["last"]["assignment"] == shown["id"] and first["correctable_for"] > 590
    ballot = {"choice": side_of(shown, "b"), "reason": "Beta."}
    second = judge.act(shown, "ruling", **ballot, corrects=first["id"]).json()["vote"]
    assert study.tallies.get().label == "b" and Ruling.objects.count() == 2
    assert judge.act(shown, "ruling", action="redo", reason="No.", corrects=first["id"]).status_code == 409
    judge.member.assignments.update(submitted_at=timezone.now() - timedelta(minutes=11))
    assert judge.act(shown, "ruling", action="redo", reason="No.", corrects=second["id"]).status_code == 409


def test_correcting_a_pilots_ruling_corrects_its_gold_answer():
    study = make_study(votes_per_pair=1)
    team, judge = people(study, 2), Person(study, "judge", "adjudicator")
    Person(study, "own", "owner").post("gold/pilot/", size=1)
    for person in team:
        person.vote()
    shown = judge.next(lane="ruling")
    first = judge.act(shown, "ruling", choice=side_of(shown, "a"), reason="Alpha.").json()["vote"]
    judge.act(shown, "ruling", choice=side_of(shown, "b"), reason="Beta.", corrects=first["id"])
    assert (study.pairs.get().gold, study.tallies.get().label) == ("b", "b")


def test_an_adjudicator_who_has_read_the_votes_never_votes_on_the_pair():
    study = make_study()
    voter, flagger = people(study, 2)
    voter.vote()
    flagger.act(flagger.next(), "skip", cause="broken_report")
    judge = Person(study, "judge", "adjudicator")
    assert judge.next(lane="ruling")
    owner = Person(study, "own", "owner")
    owner.send("post", f"pairs/{study.pairs.get().public_id}/ruling", action="dismiss", reason="It is whole.")
    assert judge.next(lane="ruling") is None and judge.next() is None


def test_an_adjudicator_sees_no_system_and_no_letter_in_an_imported_reason():
    study = make_study(0)
    reason = "Planted-System-X beats planted-system-y, so A is better."
    votes = [{"annotator": choice, "choice": choice, "reason": reason} for choice in ("a", "b", "tie")]
    import_records(study, [pair_record(1, votes=votes)])
    shown = Person(study, "judge", "adjudicator").next(lane="ruling")
    assert f"▇▇▇ beats ▇▇▇, so Report {number_of(shown, 'a')} is better." in shown["review"]["html"]


def test_an_adjudicator_reads_the_guidelines_and_hears_of_changes():
    study = make_study()
    judge = Person(study, "judge", "adjudicator")
    assert judge.get("adjudicate/").url.endswith("guidelines/?lane=ruling")
    assert judge.post("guidelines/?lane=ruling", version=1).redirect_chain[-1][0].endswith("/adjudicate/")
    Person(study, "own", "owner").post("settings/guidelines/", text="New.")
    assert judge.ask(lane="ruling")["guidelines_changed"]
