"""A comparison through the API: what is handed out, when it ends, and what the owner can do about it."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.rebuilding import change_protocol, rebuild
from studies.tallies import steer_batch
from tests.support.comparing import answer, comparison, number_of, prefer, reports, systems_in, vote_on
from tests.support.standin import judging
from tests.support.studies import Person, import_records, make_study, people, run_all_jobs

pytestmark = pytest.mark.django_db


def always(system):
    return lambda assignment, cast: system


def by_turns(assignment, cast):
    return ("v1", "v2")[cast % 2]


def steer(owner, action, **body):
    return owner.attempt("post", f"match-ups/{answer(owner)['id']}", action=action, **body)


def codes(study):
    return list(study.events.logged().filter(code__startswith="match_up").values_list("code", flat=True))


def test_a_clear_lead_ends_after_ten_votes_on_ten_queries():
    study = comparison()
    owner, voters = Person(study, "owner", "owner"), people(study, 3)
    assert answer(owner) | {"id": 0} == answer(owner) | {"id": 0, "state": "collecting", "winner": None, "votes": 0}
    cast = vote_on(voters, always("v2"))
    assert len({number_of(each) for each in cast}) == len(cast) == 10
    found = answer(owner)
    assert (found["systems"], found["state"], found["winner"], found["votes"]) == (["v2", "v1"], "answered", "v2", 10)
    assert (found["win_rate"]["value"], found["won"], found["lost"]) == (1, 10, 0)
    assert 0.5 < found["win_rate"]["low"] == pytest.approx(1 - answer(owner, "v1", "v2")["win_rate"]["high"])
    assert codes(study) == ["match_up.ended"]
    assert {row["system_" + row["label"]] for row in owner.exported("gold")} == {"v2"}
    assert owner.send("get", "progress")["states"] == {
        "open": 0,
        "split": 0,
        "decided": 10,
        "discarded": 0,
        "gold": 0,
        "spare": 30,
    }


def test_an_even_match_is_given_up_with_the_range_that_remains():
    study = comparison()
    vote_on(people(study, 2), by_turns)
    found = answer(Person(study, "owner", "owner"))
    assert (found["state"], found["winner"], found["votes"]) == ("no_clear_difference", None, 22)
    assert found["win_rate"]["low"] < 0.3 < 0.7 < found["win_rate"]["high"]


@pytest.mark.lengthy
def test_votes_go_to_the_match_ups_that_are_still_open():
    study = comparison(30, ("v1", "v2", "v3"))

    def choose(assignment, cast):
        return "v3" if "v3" in systems_in(assignment) else ("v1", "v2")[number_of(assignment) % 2]

    met = [tuple(sorted(systems_in(each))) for each in vote_on(people(study, 2), choose)]
    assert met.count(("v1", "v3")) == met.count(("v2", "v3")) == 10 < met.count(("v1", "v2"))


def test_queries_are_repeated_only_once_all_have_a_vote_and_splits_need_no_ruling():
    study = comparison(30)
    owner = Person(study, "owner", "owner")
    order = iter(["v2", "v2", "v1"] * 9 + ["v2"] * 3 + ["v2"] * 30)
    cast = [number_of(each) for each in vote_on(people(study, 3), lambda *_: next(order))]
    assert len(set(cast[:30])) == 30 < len(cast)
    assert answer(owner)["winner"] == "v2"
    assert owner.send("get", "progress")["backlog"] == 0
    assert owner.send("get", "stats")["agreement"]["overall"]["observed"]["n"] == 0


def test_pairs_kept_for_agreement_get_every_vote_and_are_counted_apart():
    study = comparison(full_count_share=0.3)
    owner = Person(study, "owner", "owner")
    vote_on(people(study, 3), always("v2"))
    found, agreement = answer(owner), owner.send("get", "stats")["agreement"]["overall"]["observed"]
    assert found["votes"] - found["votes_for_agreement"] == found["win_rate"]["n"] == 10
    assert 0 < agreement["n"] <= found["votes_for_agreement"]


def test_whoever_has_a_pair_open_at_the_end_finishes_it_and_learns_nothing():
    study = comparison()
    owner, (quick, slow) = Person(study, "owner", "owner"), people(study, 2)
    for _vote in range(9):
        prefer(quick, "v2")
    last, held = quick.next(), slow.next()
    prefer(quick, "v2", last)
    finished = make_study(1, slug="other", votes_per_pair=1)
    (elsewhere := Person(finished, "elsewhere")).vote()
    assert quick.ask()["message"] == elsewhere.ask()["message"]
    assert slow.next()["id"] == held["id"]
    prefer(slow, "v1", held)
    found = answer(owner)
    assert (found["state"], found["won"], found["lost"], slow.next()) == ("answered", 10, 1, None)
    for page in ("", "my-work/"):
        assert not re.search(r"match-up|\bv[12]\b", slow.get(page).text.lower())


def test_it_waits_for_an_earlier_vote_and_ends_when_that_pair_is_given_back():
    study = comparison()
    owner, (quick, slow) = Person(study, "owner", "owner"), people(study, 2)
    held = slow.next()
    for _vote in range(10):
        prefer(quick, "v2")
    assert answer(owner)["state"] == "collecting"
    slow.act(held, "skip", cause="expertise")
    assert (answer(owner)["state"], quick.next()) == ("answered", None)


def test_a_correction_or_a_pause_reopens_it_and_undoing_the_pause_ends_it_again():
    study = comparison()
    owner, (one, other) = Person(study, "owner", "owner"), people(study, 2)
    last = vote_on([one], always("v2"))[-1]
    prefer(one, "v1", last, corrects=last["vote"]["id"])
    assert (answer(owner)["state"], answer(owner)["votes"]) == ("collecting", 10)
    vote_on([other], always("v2"))
    owner.decide(one, "pause")
    assert (answer(owner)["state"], answer(owner)["won"]) == ("collecting", 3)
    owner.confirm(f"team/{one.member.public_id}/undo/{one.member.standing_changes.latest('pk').pk}/")
    assert (answer(owner)["state"], other.next()) == ("answered", None)
    assert codes(study) == ["match_up.ended", "match_up.reopened"] * 2 + ["match_up.ended"]


def test_a_ruling_outranks_the_votes_and_a_discarded_pair_is_replaced():
    study = comparison(40, margin=0.3)
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    assert study.tallies.filter(state="open").count() == 22
    for _vote in range(2):
        prefer(voter, "v2")
    one, other = study.pairs.filter(tallies__state="decided")
    owner.send("post", f"pairs/{one.public_id}/ruling", action="discard", reason="Broken.")
    loser = "a" if other.system_a == "v1" else "b"
    owner.send("post", f"pairs/{other.public_id}/ruling", action="label", choice=loser, reason="No.")
    found = answer(owner)
    assert (found["win_rate"]["value"], found["win_rate"]["n"], found["queries"]) == (0, 1, 39)
    assert study.tallies.filter(state="open").count() == 21


@pytest.mark.lengthy
def test_more_precision_narrows_the_range_and_asking_twice_asks_once():
    study = comparison(20)
    owner, voters = Person(study, "owner", "owner"), people(study, 3)
    assert steer(owner, "more").status_code == 409
    vote_on(voters, always("v2"))
    before = answer(owner)
    assert before["more"]["votes"] == 10
    for _twice in range(2):
        assert steer(owner, "more", step=before["more"]["step"]).json()["state"] == "collecting"
    assert len(vote_on(voters, always("v2"))) == 10
    after = answer(owner)
    assert after["state"] == "answered"
    assert after["win_rate"]["low"] == pytest.approx(before["more"]["low"], abs=0.03)
    assert after["win_rate"]["low"] > before["win_rate"]["low"] + 0.15


@pytest.mark.lengthy
def test_new_queries_do_not_give_an_ended_match_up_a_second_chance_unless_asked():
    study = comparison(6, votes_per_pair=1)
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    vote_on([voter], lambda assignment, cast: "v2" if cast else "v1")
    assert "Import reports on new ones" in steer(owner, "more").json()["error"]["message"]
    import_records(study, reports("v1", 30, 6) + reports("v2", 30, 6))
    assert (answer(owner)["state"], voter.next()) == ("no_clear_difference", None)
    steer(owner, "more")
    assert len(vote_on([voter], always("v2"))) == 18
    assert answer(owner)["winner"] == "v2"


def test_stopping_and_resuming():
    study = comparison()
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    prefer(voter, "v2")
    assert steer(owner, "stop").json()["stopped"] and voter.next() is None
    assert "Stopped: v2 is preferred to v1" in owner.get(f"match-ups/{answer(owner)['id']}/").text
    assert steer(owner, "resume").json()["state"] == "collecting"
    assert len(vote_on([voter], always("v2"))) == 9


@pytest.mark.lengthy
def test_a_study_can_start_or_cease_to_stop_when_answered_and_a_rebuild_changes_nothing():
    study = comparison(12, stopping="full")
    owner, voters = Person(study, "owner", "owner"), people(study, 3)
    for _vote in range(10):
        prefer(voters[0], "v2")
    assert answer(owner)["state"] == "answered" and study.tallies.filter(wanted__gt=0).count() == 12
    assert "choose to stop when answered" in steer(owner, "stop").json()["error"]["message"]
    change_protocol(study, None, {"stopping": "answered"})
    assert voters[1].next() is None
    stored = list(study.tallies.order_by("pk").values())
    rebuild(study)
    assert list(study.tallies.order_by("pk").values()) == stored
    change_protocol(study, None, {"stopping": "full"})
    assert len(vote_on(voters, always("v2"))) == 26


def test_pairs_without_two_systems_get_their_full_count():
    study = comparison(0)
    import_records(study, [{"query": "Q?", "report_a": "Alpha.", "report_b": "Beta."}])
    assert study.tallies.get().wanted == 3
    assert "There is no match-up" in Person(study, "owner", "owner").get().text


def test_imported_votes_can_answer_it_at_once():
    study = comparison(0)
    pair = {"report_a": "Style2", "report_b": "Style1", "system_a": "v2", "system_b": "v1"}
    votes = [[{"annotator": "ann", "choice": "a"}] if n < 15 else [] for n in range(30)]
    import_records(study, [pair | {"query": f"Question {n}?", "votes": each} for n, each in enumerate(votes)])
    owner = Person(study, "owner", "owner")
    assert (answer(owner)["winner"], answer(owner)["unflattered_win_rate"], owner.next()) == ("v2", None, None)


def test_hints_are_taken_once_a_judge_has_read_the_pairs_and_only_for_queries_not_yet_handed_out(models):
    models(judge=judging(lambda first, second: "1" if ("Style2" in first) == ("1." in first) else "2"))
    study = comparison(20)
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    prefer(voter, "v2")
    owner.start("judges", model="judge", settings={"pairs": "labelled"})
    assert not answer(owner)["uses_a_judge"]
    owner.start("judges", model="judge", settings={"pairs": "all"})
    run_all_jobs()
    hints = dict(study.tallies.values_list("pk", "hint"))
    assert answer(owner)["uses_a_judge"] and sum(hints.values()) == pytest.approx(0) and any(hints.values())
    assert study.tallies.get(state="decided").hint == 0
    verdicts = [
        {"pair_id": each.external_id, "annotator": "other", "model": True, "choice": "a"} for each in study.pairs.all()
    ]
    import_records(study, verdicts)
    assert dict(study.tallies.values_list("pk", "hint")) == hints


def test_a_vote_takes_as_many_queries_in_a_large_match_up_as_in_a_small_one():
    counts = []
    for size in (20, 400):
        voter = Person(comparison(size, slug=f"of-{size}"), f"voter{size}")
        prefer(voter, "v1")
        assignment = voter.next()
        with CaptureQueriesContext(connection) as asked:
            prefer(voter, "v2", assignment)
        counts.append(len(asked))
    assert counts[0] == counts[1], json.dumps(counts)


def by_number(limit):
    return lambda assignment, cast: "v2" if number_of(assignment) < limit else "v1"


@pytest.mark.lengthy
def test_one_language_cannot_answer_for_all():
    study = comparison(0)
    for system in ("v1", "v2"):
        import_records(
            study, [row | {"language": "zh" if n >= 20 else "en"} for n, row in enumerate(reports(system, 70))]
        )
    owner, (english, chinese) = Person(study, "owner", "owner"), people(study, 2)
    for person, language in ((english, "en"), (chinese, "zh")):
        study.members.filter(pk=person.member.pk).update(languages=[language])
    assert len(vote_on([english], by_number(20))) == 20
    assert (answer(owner)["state"], answer(owner)["winner"]) == ("collecting", None)
    vote_on([chinese], by_number(20))
    assert answer(owner)["winner"] == "v1"


@pytest.mark.parametrize("margin", [0.1, 0.2])
@pytest.mark.lengthy
def test_a_batch_that_goes_first_cannot_answer_for_all(margin):
    study = comparison(20, margin=margin)
    import_records(study, reports("v1", 80, 20) + reports("v2", 80, 20))
    steer_batch(study.tallies.earliest("pk").batch, held=False, urgent=True)
    vote_on(people(study, 1), by_number(20))
    assert answer(Person(study, "owner", "owner"))["winner"] == "v1"


def test_a_second_file_of_votes_is_no_second_chance():
    study = comparison(0)
    pair = {"report_a": "Style2", "report_b": "Style1", "system_a": "v2", "system_b": "v1"}
    for start, choices in ((0, "ab" * 15), (30, "aaaab" * 6)):
        voted = [(n, [{"annotator": "ann", "choice": choice}]) for n, choice in enumerate(choices, start)]
        import_records(study, [pair | {"query": f"Question {n}?", "votes": votes} for n, votes in voted])
    owner = Person(study, "owner", "owner")
    found = answer(owner)
    assert (found["state"], found["won"], found["lost"]) == ("no_clear_difference", 39, 21)
    assert "in place of" not in owner.get(f"match-ups/{found['id']}/").text


@pytest.mark.parametrize(("lost", "state"), [(7, "answered"), (9, "collecting")])
@pytest.mark.lengthy
def test_a_pair_that_everyone_skips_holds_it_up_only_if_it_could_matter(lost, state):
    study = comparison(30, votes_per_pair=1)
    voter = Person(study, "owner", "owner")
    voter.act(voter.next(), "skip", cause="expertise")
    vote_on([voter], lambda assignment, cast: "v1" if cast % 3 == 2 and cast < 3 * lost else "v2")
    found = answer(voter)
    assert found["state"] == state
    assert ("nobody in the team can take: 1." in voter.get(f"match-ups/{found['id']}/").text) == (lost == 9)


@pytest.mark.lengthy
def test_someone_who_works_alone_is_asked_for_no_second_vote():
    owner = Person(comparison(30), "owner", "owner")
    vote_on([owner], lambda assignment, cast: "v1" if cast % 3 == 1 else "v2")
    assert (answer(owner)["state"], answer(owner)["won"]) == ("no_clear_difference", 20)


@pytest.mark.lengthy
def test_new_queries_do_not_reopen_one_that_was_given_up_and_stopping_it_changes_nothing():
    study = comparison()
    owner, voter = Person(study, "owner", "owner"), Person(study, "voter")
    vote_on([voter], by_turns)
    import_records(study, reports("v1", 100, 40) + reports("v2", 100, 40))
    assert not steer(owner, "stop").json()["stopped"]
    assert (answer(owner)["state"], voter.next()) == ("no_clear_difference", None)


def test_a_winner_that_later_votes_belie_is_withdrawn():
    study = comparison(18)
    owner, voters = Person(study, "owner", "owner"), people(study, 1)
    vote_on(voters, always("v2"))
    steer(owner, "more")
    vote_on(voters, always("v1"))
    found = answer(owner)
    assert (found["won"], found["lost"], found["winner"]) == (10, 8, None)
