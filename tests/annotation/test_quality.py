import random
from itertools import combinations

import pytest

from adjudication.models import Vote
from annotation.drafts import DraftUpdate, save_draft
from annotation.gold import FEW_SEEDS, gold_pairs, gold_stock, set_gold, short_of_seeds
from annotation.models import Assignment, Note
from annotation.monitoring import Answer, Change, Watch, replay
from annotation.queue import Prospect
from annotation.standing import change_standing
from annotation.stranded import stranded
from tests.support.studies import Person, gold_records, import_records, make_study, pair_record, people, side_of

pytestmark = pytest.mark.django_db


def is_gold(shown):
    return "topic 1" in shown["query"] and len(shown["query"]) == len("What of topic 1000?")


def calibrate(person, misses):
    count = 0
    while (shown := person.next()) and shown["calibration"]:
        person.vote("b" if count < misses else "a", shown)
        count += 1
    return count


@pytest.mark.parametrize(("misses", "standing"), [(2, "active"), (3, "review"), (4, "failed")])
@pytest.mark.lengthy
def test_an_annotator_starts_only_at_the_pass_mark(misses, standing):
    person = Person(make_study(gold=15, calibration_pairs=10), "ann")
    assert calibrate(person, misses) == 10
    assert (person.member.standing, person.ask().get("reason")) == (standing, "not_qualified" if misses > 2 else None)


@pytest.mark.parametrize(
    ("gold", "size", "misses", "standing"),
    [(3, 2, 2, "active"), (6, 4, 3, "active"), (6, 4, 4, "failed"), (13, 9, 4, "active"), (13, 9, 9, "failed")],
)
@pytest.mark.lengthy
def test_scarce_gold_is_shared_with_seeds_and_a_short_set_stops_only_a_hopeless_score(gold, size, misses, standing):
    person = Person(make_study(gold=gold, calibration_pairs=20), "ann")
    assert (calibrate(person, misses), person.member.standing) == (size, standing)


def test_skipping_a_short_set_is_no_way_round_it():
    person = Person(make_study(gold=6, calibration_pairs=20), "ann")
    while shown := person.next():
        person.act(shown, "skip")
    assert person.member.standing == "review"


@pytest.mark.parametrize(("misses", "retired", "standing"), [(8, 0, "failed"), (8, 9, "failed"), (2, 9, "active")])
def test_retiring_a_gold_pair_admits_no_one_who_failed_and_bars_no_one_who_passed(misses, retired, standing):
    person = Person(make_study(gold=15, calibration_pairs=10), "ann")
    calibrate(person, misses)
    set_gold(person.member.votes.order_by("pk")[retired].tally.pair, Person(person.study, "o", "owner").member, "", "")
    assert person.member.standing == standing


def test_calibration_has_no_minimum_time():
    person = Person(make_study(0, calibration_pairs=1, seed_rate=0, min_seconds=180), "ann")
    import_records(person.study, gold_records(1, report_b="Beta goes on. " * 2000))
    assert person.vote()["too_fast_for"] == 0 and not person.member.votes.get().too_fast


def test_the_debrief_comes_afterwards_in_the_annotators_own_numbering_and_can_be_disputed():
    study = make_study(gold=6, calibration_pairs=4)
    person = Person(study, "ann")
    first = person.vote("b")
    assert person.get("debrief/").status_code == 302 and first["vote"]["correctable_for"] == 0
    calibrate(person, 0)
    for answer in person.get("debrief/").context["answers"]:
        number = 1 if "Alpha" in answer["reports"][0] else 2
        assert (answer["answer"], answer["reason"]) == (f"Report {number}", f"Report {number} is right.")
    person.post("debrief/", pair=first["id"], text="I disagree.")
    assert Note.objects.get().kind == "dispute"
    assert "I disagree." in Person(study, "own", "owner").get("notes/?unread=true").text


@pytest.mark.parametrize(("misses", "standing"), [(0, "active"), (1, "review"), (4, "failed")])
@pytest.mark.lengthy
def test_a_retake_repeats_no_pair_and_is_held_to_the_pass_mark_however_short(misses, standing):
    study = make_study(gold=15, calibration_pairs=10)
    person, owner = Person(study, "ann"), Person(study, "own", "owner")
    calibrate(person, 9)
    owner.decide(person, "retrain")
    assert (calibrate(person, misses), person.member.standing) == (4, standing)
    assert person.member.votes.values("tally").distinct().count() == 14


def test_a_retake_without_unmet_gold_is_refused():
    study = make_study(gold=10, calibration_pairs=10, seed_rate=0)
    calibrate(person := Person(study, "ann"), 9)
    assert "Add some first" in Person(study, "own", "owner").post(f"team/{person.member.public_id}/retrain/").text


def test_a_report_from_a_debrief_goes_to_someone_else_if_there_is_anyone():
    study = make_study(0, calibration_pairs=1, seed_rate=0, votes_per_pair=2)
    gold = gold_records(1)[0]
    import_records(study, [gold, gold | {"id": "live", "gold": None, "report_b": "Beta anew.", "system_a": "other"}])
    first, second, admitted = people(study, 3)
    change_standing(admitted.member, "admit")
    assert (calibrate(first, 0), first.ask()["reason"]) == (1, "waiting")
    assert calibrate(second, 0) == 1 and second.vote() and first.next() is None and admitted.vote()
    votes = Person(study, "own", "owner").exported("votes")
    assert [vote["met_report"] for vote in votes if vote["counted"]] == [True, False]


@pytest.mark.lengthy
def test_a_study_whose_gold_shares_its_reports_can_be_finished():
    study = make_study(0, calibration_pairs=20)
    reports = {
        (n, system): f"{'Alpha' if system < 2 else 'Beta'} {system} on {n}." for n in range(30) for system in range(4)
    }
    import_records(
        study,
        [
            {"id": f"{n}-{a}-{b}", "query": f"Query {n}?", "report_a": reports[n, a], "report_b": reports[n, b]}
            | {"gold": "a" if (a, b) == (0, 3) else None}
            for n in range(30)
            for a, b in combinations(range(4), 2)
        ],
    )
    for person in people(study, 4):
        person.work()
    assert not study.tallies.filter(state="open").exists()
    assert 0 < study.votes.filter(met_report=True, purpose="label").count() < 450


@pytest.mark.lengthy
def test_the_gold_that_is_asked_for_is_enough_to_pause_those_who_guess():
    study = make_study(150, gold=1, calibration_pairs=0, votes_per_pair=6)
    (stock,) = gold_stock(study)
    import_records(study, gold_records(stock.needed))
    chance, team = random.Random(0), people(study, 6)
    for person in team:
        for _pair in range(200):
            if shown := person.next():
                person.vote(chance.choice("ab"), shown)
    assert sum(person.member.standing == "paused" for person in team) >= 5


def test_choosing_a_seed_reads_no_more_however_much_gold_there_is(monkeypatch):
    person, fetched = Person(make_study(5, gold=400, seed_rate=1), "ann"), []
    monkeypatch.setattr("annotation.queue.Prospect._make", lambda row: fetched.append(row) or Prospect(*row))
    assert is_gold(person.next()) and len(fetched) < 80


def test_a_seed_looks_like_any_pair_comes_once_and_only_among_ordinary_work():
    study = make_study(12, gold=30, seed_rate=0.5)
    person, replies = Person(study, "ann"), []
    while shown := person.next():
        replies.append((is_gold(shown), person.vote("a", shown, next=True)))
    seeds = [reply for gold, reply in replies if gold]
    assert 3 < len(seeds) == len({reply["query"] for reply in seeds}) < 30 and not replies[-1][0]
    varying = ("id", "query", "conversation", "left", "right", "vote", "next")
    assert len({repr({key: value for key, value in reply.items() if key not in varying}) for _, reply in replies}) == 1
    assert {reply["vote"]["correctable_for"] > 590 for _, reply in replies} == {True}
    assert [reply["next"]["progress"]["done"] for _, reply in replies] == list(range(1, len(replies) + 1))


def slip(person):
    """Two sound votes and a sound seed, then wrong answers until the pause. Returns how many were ordinary."""
    sound = 0
    while not (is_gold(shown := person.vote("a")) and sound >= 2):
        sound += not is_gold(shown)
    wrong = [person.vote("b", shown) for shown in iter(person.next, None)]
    return sound, sum(not is_gold(shown) for shown in wrong)


def test_a_pause_withdraws_the_doubtful_votes_and_reinstating_restores_them():
    study = make_study(40, gold=20, seed_rate=0.3, votes_per_pair=1)
    person, owner = Person(study, "ann"), Person(study, "own", "owner")
    sound, wrong = slip(person)
    assert wrong and person.ask()["reason"] == "paused"
    assert sorted(study.tallies.exclude(label="").values_list("label", flat=True)) == ["a"] * sound
    assert "missed" in owner.get(f"team/{person.member.public_id}/").text and "Paused annotators" in owner.get().text
    owner.decide(person, "reinstate")
    assert study.tallies.filter(label="b").count() == wrong and person.next()


def test_retraining_leaves_the_doubtful_votes_out_until_the_owner_counts_them_again():
    study = make_study(40, gold=30, seed_rate=0.3, votes_per_pair=1)
    person, owner = Person(study, "ann"), Person(study, "own", "owner")
    _sound, wrong = slip(person)
    owner.post("settings/set/", set="calibration_pairs=3")
    assert owner.asked(f"team/{person.member.public_id}/retrain/")["Votes that stay set aside"] == wrong
    owner.decide(person, "retrain")
    assert calibrate(person, 0) == 3 and not study.tallies.filter(label="b").exists()
    owner.decide(person, "count-again")
    assert study.tallies.filter(label="b").count() == wrong


@pytest.mark.lengthy
def test_correcting_gold_rescores_everyone_and_a_seed_that_most_miss_is_flagged():
    study = make_study(gold=15, calibration_pairs=10)
    team, owner = people(study, 3), Person(study, "own", "owner")
    for person, misses in zip(team, (1, 1, 3), strict=True):
        calibrate(person, misses)
    late = Person(study, "late")
    calibrate(late, 1)
    (suspect,) = gold_pairs(study).filter(doubtful=True)
    assert team[2].member.standing == "review"
    set_gold(suspect, owner.member, "b", "It was wrong.")
    assert team[2].member.standing == "active" and not gold_pairs(study).filter(doubtful=True)


def test_disagreeing_with_peers_brings_seeds_but_never_a_pause():
    record = replay([], [Answer(place, "label", with_peers=False) for place in range(1, 200)])
    assert (record.standing, record.watch.seed_rate(0.05)) == ("new", 0.6)
    assert Watch(0, 7).seed_rate(0) == 0


def test_rescoring_cannot_cross_a_reinstatement():
    misses = [Answer(place, "seed", right=False) for place in range(1, 9)]
    record = replay([Change(7, "admit")], misses)
    assert (record.standing, record.doubted, record.watch.pauses) == ("new", [], False)


def test_the_owner_is_told_before_seeds_run_out():
    study = make_study(30, gold=FEW_SEEDS + 1, seed_rate=0.5)
    person = Person(study, "ann")
    while not is_gold(person.vote()):
        pass
    assert short_of_seeds(study) == []
    while not is_gold(person.vote()):
        pass
    assert short_of_seeds(study) == [person.member]


def test_an_owner_writes_gold_in_the_workspace():
    study = make_study(2)
    owner = Person(study, "own", "owner")
    shown = owner.next(lane="gold")
    owner.vote("b", shown, reason=f"Report {1 if 'Beta' in shown['left']['html'] else 2} wins.")
    assert list(study.pairs.exclude(gold="").values_list("gold", "gold_reason")) == [("b", "⟦b⟧ wins.")]
    assert not Vote.objects.exists()


def test_the_verdicts_of_a_gold_answer_are_optional_and_kept():
    study = make_study(2, "logic", rubric="general")
    owner = Person(study, "own", "owner")
    shown = owner.next(lane="gold")
    given = owner.vote("b", shown, dimensions={"evidence": side_of(shown, "b")})
    owner.vote("a", shown, dimensions={"warrants": side_of(shown, "b")}, corrects=given["vote"]["id"])
    (pair,) = (each for each in owner.exported("pairs") if each["gold"])
    assert (pair["gold"], pair["dimensions"], pair["state"]) == ("a", {"warrants": "b"}, "gold")
    owner.send("put", f"pairs/{study.pairs.get(gold='a').public_id}/gold", answer="")
    assert {each["state"] for each in owner.exported("pairs")} == {"open"}


def test_a_pilot_is_labelled_by_everyone_and_settled_into_gold():
    study = make_study(10, votes_per_pair=1)
    team, owner = people(study, 4), Person(study, "own", "owner")
    owner.post("gold/pilot/", size=1)
    assert "A pilot is under way" in owner.post("gold/pilot/", size=1).text
    assert len({person.vote()["query"] for person in (owner, *team)}) == 2
    owner.act(owner.next(lane="ruling"), "ruling", choice="tie", reason="Level.")
    tally = study.tallies.get(gold=True)
    assert (tally.pair.gold, tally.label, tally.votes_a) == ("tie", "tie", 4)


def test_removing_someone_ends_their_access_and_frees_their_pair():
    study = make_study(0, votes_per_pair=1)
    import_records(study, [pair_record(1)])
    leaving, staying = people(study, 2)
    shown = leaving.next()
    Person(study, "own", "owner").decide(leaving, "remove")
    assert leaving.act(shown, "vote", choice="left").status_code == leaving.get().status_code == 404
    assert staying.next() and Assignment.objects.filter(holds_slot=True).count() == 1


def test_skipping_a_seed_does_not_bring_the_other_seeds():
    study = make_study(30, gold=10, seed_rate=0.2)
    person = Person(study, "ann")
    while not is_gold(shown := person.next()):
        person.vote("a", shown)
    in_a_row = 0
    while is_gold(shown):
        in_a_row += 1
        shown = person.act(shown, "skip", next=True).json()["next"]["assignment"]
    assert in_a_row < 4


def test_a_pause_stands_when_a_correction_undoes_the_calibration_before_it():
    exam = [Answer(place, "calibration", right=place > 3) for place in range(1, 11)]
    seeds = [Answer(place, "seed", right=False) for place in range(20, 24)]
    record = replay([Change(0, "calibrate", 10, 0.8)], exam + seeds)
    assert (record.standing, record.doubts(15), record.doubts(9)) == ("paused", True, False)


def test_an_owners_pause_withdraws_unvouched_votes_and_is_no_way_round_calibration():
    assert replay([Change(5, "pause")], [Answer(3, "label")]).doubts(3)
    assert replay([Change(0, "pause"), Change(0, "admit")], []).standing == "new"


def test_gold_whose_answer_is_a_tie_is_not_served_where_nobody_may_vote_one():
    study = make_study(ties=False, calibration_pairs=5, seed_rate=1)
    import_records(study, [record | {"gold": "tie"} for record in gold_records(5)])
    assert not is_gold(Person(study, "ann").next())


def test_a_debrief_names_no_system_and_no_letter():
    study = make_study(0, calibration_pairs=1, seed_rate=0)
    import_records(study, [pair_record(1, gold="a", gold_reason="report_a (planted-system-x) is right, B is wrong.")])
    person = Person(study, "ann")
    a = 1 if "Alpha" in person.vote()["left"]["html"] else 2
    reason = person.get("debrief/").context["answers"][0]["reason"]
    assert reason == f"Report {a} (▇▇▇) is right, Report {3 - a} is wrong."


def test_a_retired_gold_pair_that_everyone_has_seen_is_listed_as_stranded():
    study = make_study(0, gold=1, calibration_pairs=1, seed_rate=0)
    calibrate(Person(study, "ann"), 0)
    set_gold(study.pairs.get(), Person(study, "own", "owner").member, "", "")
    assert list(stranded(study).values()) == ["exhausted"]


@pytest.mark.parametrize("has_draft", [False, True])
def test_a_pair_that_was_open_before_there_was_gold_is_no_way_round_calibration(has_draft):
    study = make_study(2, calibration_pairs=2, seed_rate=0)
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    first = ann.next()
    if has_draft:
        save_draft(ann.member.assignments.get(), DraftUpdate(reason="Begun.", revision=0))
    import_records(study, gold_records(3))
    if has_draft:
        assert ann.next()["id"] == first["id"]
        ann.vote()
    assert owner.get("").context["active"] == 0 and calibrate(ann, misses=0) == 2
    assert (ann.next()["query"] == first["query"]) != has_draft
    ann.vote()
    assert not study.tallies.filter(leased__gt=0).exists() and owner.get("").context["active"] == 1


def test_a_members_page_says_when_they_began_too_early_to_be_calibrated():
    study = make_study(2, calibration_pairs=2, seed_rate=0)
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    ann.vote()
    page = f"team/{ann.member.public_id}/"
    assert "not calibrated" not in owner.get(page).text
    import_records(study, gold_records(3))
    assert "not calibrated" in owner.get(page).text and calibrate(ann, misses=0) == 0
    assert owner.send("get", "members")["results"][0]["standing"] == "active"
