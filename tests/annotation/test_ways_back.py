"""An owner's action shows its numbers first, and can be undone."""

import re

import pytest

from annotation.adjudicating import submit_ruling
from annotation.allocation import claim_pair
from annotation.correcting import last_correctable
from annotation.gold import set_gold
from annotation.standing import pause_annotator
from annotation.stranded import stranded
from annotation.submissions import Decision
from pairmark.errors import Conflict
from tests.support.studies import Person, make_study, people

pytestmark = pytest.mark.django_db


def labels(study):
    return sorted(study.tallies.values_list("state", "label"))


@pytest.fixture
def stuck():
    """Two annotators, three votes wanted: they agree on two pairs and differ on two."""
    study = make_study(4, no_majority="discard", ties=False)
    first, second = people(study, 2)
    first.work()
    for report in "aabb":
        second.vote(report)
    return Person(study, "own", "owner"), second


def test_accepting_votes_labels_only_pairs_with_a_majority_and_can_be_undone(stuck):
    owner, _second = stuck
    before = labels(owner.study)
    asked = owner.asked("stranded/accept/")
    assert (asked["New labels"], asked["Pairs left as they are"], labels(owner.study)) == (2, 2, before)
    page = owner.confirm("stranded/accept/")
    assert labels(owner.study) == [("decided", "a")] * 2 + [("open", "")] * 2 and len(stranded(owner.study)) == 2
    (decision,) = page.context["decisions"]
    assert owner.asked(f"stranded/undo/{decision.public_id}/")["Labels withdrawn"] == 2
    owner.confirm(f"stranded/undo/{decision.public_id}/")
    assert labels(owner.study) == before and Person(owner.study, "third").work()
    assert "withdrawn" in owner.get(f"pairs/{owner.study.pairs.filter(tallies__reviewed=True)[0].public_id}/").text


def test_an_acceptance_lapses_while_one_of_its_votes_does_not_count(stuck):
    owner, second = stuck
    owner.confirm("stranded/accept/")
    owner.decide(second, "pause")
    assert labels(owner.study) == [("open", "")] * 4
    owner.decide(second, "reinstate")
    assert labels(owner.study).count(("decided", "a")) == 2


def test_stranded_pairs_are_discarded_in_bulk_only_once_confirmed(stuck):
    owner, _second = stuck
    refused = owner.attempt("post", "stranded", action="discard")
    assert (refused.status_code, refused.json()["error"]["effect"]["pairs_discarded"]) == (409, 4)
    owner.confirm("stranded/discard/", tallies=list(stranded(owner.study))[:1])
    done = owner.send("post", "stranded", action="discard", confirm=True)
    assert (done["pairs"], labels(owner.study)) == (3, [("discarded", "")] * 4)
    assert [owner.send("post", f"rulings/{done['ruling']}/undo")["pairs"] for _twice in range(2)] == [3, 0]


def test_numbers_that_have_moved_are_shown_again(stuck):
    owner, _second = stuck
    stamp = owner.post("stranded/discard/").context["question"].stamp
    owner.vote()
    assert "numbers have changed" in owner.post("stranded/discard/", confirmed=stamp).text
    assert ("discarded", "") not in labels(owner.study)


@pytest.mark.lengthy
def test_an_owners_vote_hides_no_other_stuck_pair_and_all_of_many_are_within_reach():
    study = make_study(120)
    for person in people(study, 2):
        person.work()
    owner = Person(study, "own", "owner")
    owner.vote()
    assert len(stranded(study)) == 119 and len(owner.get("stranded/?page=3").context["stranded"]) == 19
    assert owner.asked("stranded/accept/")["New labels"] == 119


def test_a_pause_shows_what_it_drops_can_keep_the_votes_and_can_be_undone():
    study = make_study(3, votes_per_pair=1)
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    ann.vote(), ann.vote()
    path, before = f"members/{ann.member.public_id}", labels(study)
    asked = owner.asked(f"team/{ann.member.public_id}/pause/")
    assert (asked["Votes that stop counting"], asked["Labels withdrawn"]) == (2, 2)
    refused = owner.attempt("patch", path, action="pause", quota=9)
    assert (refused.status_code, refused.json()["error"]["effect"]["votes_dropped"]) == (409, 2)
    assert (ann.member.standing, ann.member.quota, labels(study)) == ("new", None, before)

    assert owner.send("patch", path, action="pause", keep_votes=True)["standing"] == "paused"
    assert labels(study) == before and ann.ask()["reason"] == "paused"
    owner.send("patch", path, action="undo")
    for _twice in range(2):
        owner.send("patch", path, action="pause", confirm=True)
    assert labels(study) == [("open", "")] * 3
    undo = f"undo/{ann.member.standing_changes.latest('pk').pk}"
    owner.decide(ann, undo)
    assert labels(study) == before and ann.next()
    assert "no longer it" in owner.post(f"team/{ann.member.public_id}/{undo}/").text


def test_removing_someone_asks_first_and_a_stale_page_does_not_bring_them_back():
    study = make_study()
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    ann.next()
    page = f"team/{ann.member.public_id}/"
    stale = owner.form(page)
    assert owner.asked(f"{page}remove/")["Pairs that they have open"] == 1 and not ann.member.removed
    owner.decide(ann, "remove")
    owner.post(page, **stale | {"role": "adjudicator"})
    assert ann.member.removed
    owner.post(page, **stale, bring_back="")
    assert ann.vote()


def test_a_ruling_from_a_stale_page_is_refused_and_one_sent_twice_is_made_once():
    owner = Person(make_study(), "own", "owner")
    page = f"pairs/{owner.study.pairs.get().public_id}/"
    stale = owner.get(page).context["version"]
    for _twice in range(2):
        owner.send("post", f"{page}ruling", choice="a", reason="Newer.")
    refused = owner.post(f"{page}rule/discard/", reason="Older.", version=stale)
    assert "after you opened it" in refused.text and "Older.</textarea>" in refused.text
    ruling = owner.study.tallies.get().rulings.get()
    owner.confirm(f"rulings/{ruling.pk}/undo/")
    assert labels(owner.study) == [("open", "")]


def test_changing_a_gold_answer_shows_whom_it_rescores_and_keeps_the_old_one():
    study = make_study(gold=3, calibration_pairs=3, seed_rate=0)
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    ann.work("b")
    page = f"pairs/{study.pairs.get(external_id='p1000').public_id}/"
    assert owner.asked(f"{page}gold/", choice="right", reason="So.")["People whose standing changes"] == 1
    assert ann.member.standing == "failed"
    assert "It was: Report 1. Report 1 is right." in owner.confirm(f"{page}gold/", choice="right", reason="So.").text
    assert ann.member.standing == "active"


def test_every_note_and_skip_can_be_found_again_and_traced():
    study = make_study(2)
    ann, owner = Person(study, "ann"), Person(study, "own", "owner")
    shown = ann.next()
    ann.act(shown, "note", text="A planted note.")
    ann.act(shown, "draft", reason="A planted draft.", revision=0)
    ann.act(shown, "skip", cause="expertise")
    on_the_page = owner.get("notes/?unread=true").context["unread"]
    ann.act(ann.next(), "note", text="A later one.")
    reply = study.notes.create(assignment=study.notes.earliest("pk").assignment, kind="reply", text="Thanks.")
    owner.post("notes/read/", notes=[*on_the_page, reply.pk])
    assert not study.notes.get(kind="reply").read and not owner.get("notes/?kind=reply").context["unread"]
    assert "later one" in owner.get("notes/?unread=true").text
    assert "planted note" not in owner.get("notes/?unread=true").text and "planted note" in owner.get("notes/").text
    skips = owner.get("notes/?kind=skip").text
    pair = study.pairs.get(query__text=shown["query"])
    assert all(part in skips for part in ("ann@example.org", "Outside my expertise", pair.public_id))
    history = owner.get(f"pairs/{pair.public_id}/").text
    assert all(part in history for part in ("planted note", "planted draft", "Outside my expertise"))


def test_a_gold_answer_that_another_owner_has_changed_cannot_be_corrected_over_their_head():
    study = make_study(2)
    first, second = (Person(study, name, "owner").member for name in ("one", "two"))
    assignment = claim_pair(first, "gold")
    ruling = submit_ruling(assignment, Decision(choice=assignment.sides.shown("a")))
    set_gold(assignment.pair, second, "b", "")
    with pytest.raises(Conflict):
        submit_ruling(assignment, Decision(choice=assignment.sides.shown("a"), reason="So.", corrects=ruling.public_id))
    assert study.pairs.get(pk=assignment.pair_id).gold == "b" and last_correctable(first, "gold") is None


def test_a_pause_that_keeps_votes_keeps_the_one_in_hand():
    study = make_study(2)
    ann = Person(study, "ann")
    shown = ann.next()
    pause_annotator(ann.member, None, keep_votes=True)
    ann.vote("a", shown)
    assert study.votes.get().excluded_because == ""


def test_a_confirmation_that_comes_too_late_leads_back_to_its_page(stuck):
    owner, _second = stuck
    form = dict(re.findall(r'name="(back|confirmed)" value="(.*?)"', owner.post("stranded/discard/").text))
    owner.post("stranded/discard/", **form)
    again = owner.post("stranded/discard/", **form)
    assert "no longer stranded" in again.text and again.redirect_chain[-1][0].endswith("/stranded/")


@pytest.mark.parametrize("action", ["pause", "hold"])
def test_pausing_someone_twice_says_so(stuck, action):
    owner, second = stuck
    pause_annotator(second.member, None, keep_votes=True)
    assert "already paused" in owner.post(f"team/{second.member.public_id}/{action}/").text
