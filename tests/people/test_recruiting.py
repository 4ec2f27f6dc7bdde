"""The open link, consent, the questionnaire and the comprehension check."""

import json
import zipfile

import pytest
from django.test import Client

from exchange.releases import make_release
from pairmark.accounts.models import User
from people import entry
from people.questions import as_typed, read_checks
from tests.support.studies import Person, Recruit, make_study, open_link

pytestmark = pytest.mark.django_db
SUBMISSION = "64f1c2aa9b0e4d0012ab34cd"
TERMS = {
    "consent": "I take part freely.",
    "questions": "Degree?\nMaster's\nDoctorate",
    "checks": "Better?\nLonger\n* Sounder",
}


@pytest.fixture
def owner():
    return Person(make_study(6, votes_per_pair=1), "own", "owner")


def step(person, **answers):
    page = person.get("start/").context
    return person.post("start/", step=page["step"], **page["form"].initial, **answers)


def code_of(recruit):
    return recruit.get("finish/").context["code"]


def test_the_link_is_off_until_it_is_turned_on_and_opening_it_takes_no_place(owner):
    assert owner.send("get", "open-link")["url"] is None
    path = open_link(owner.study, is_on=False)
    assert "not taking new people" in Client().post(f"{path}?id=a1").text
    open_link(owner.study, places=1)
    assert Client().get(f"{path}?id=a1").status_code == 200 and owner.send("get", "open-link")["taken"] == 0
    assert "private window" in owner.browser.post(f"{path}?id=a1").text
    assert Client().post(path, {"id": "a1"}).status_code == 302
    assert "All places" in Client().post(f"{path}?id=a2").text and owner.send("get", "open-link")["taken"] == 1
    owner.post("recruit/new-link/")
    assert Client().get(path).status_code == 404


def test_an_edited_id_opens_nobodys_work_but_there_are_ways_back_in(owner):
    def opens(address):
        browser = Client()
        browser.post(address)
        return browser.get("/studies/study/my-work/").status_code == 200

    ann, path = Recruit(owner.study, "ann1", SUBMISSION), open_link(owner.study)
    for edited in ("ann1", "ANN1", f"ann1&SESSION_ID={SUBMISSION[::-1]}", "ann1&SESSION_ID={{%SESSION_ID%}}"):
        assert not opens(f"{path}?PROLIFIC_PID={edited}")
    personal = ann.get("taking-part/").context["personal_link"]
    assert opens(f"{path}?PROLIFIC_PID=ann1&SESSION_ID={SUBMISSION}") and opens(personal)
    bob = Recruit(owner.study, "bob1", SUBMISSION)
    assert not opens(f"{path}?PROLIFIC_PID=ann1&SESSION_ID={SUBMISSION}")
    assert not opens(personal.replace(ann.member.public_id, bob.member.public_id))
    owner.send("delete", f"members/{ann.member.public_id}")
    assert not opens(personal)


def test_nothing_is_served_before_consent_and_the_code_comes_only_after_their_pairs(owner):
    owner.post("recruit/entry/", **TERMS)
    ann = Recruit(owner.study)
    for answers in ({}, {"q0": "1"}, {"q0": "0"}, {"q0": "1"}):
        assert (ann.ask()["go_to"], code_of(ann)) == ("/studies/study/start/", "")
        step(ann, **answers)
    ann.vote()
    assert code_of(ann) == ""
    ann.vote()
    assert (ann.ask()["go_to"], code_of(ann)) == ("/studies/study/finish/", "DONE")
    assert "submissions/complete?cc=DONE" in ann.get("finish/").text


def test_the_check_has_two_tries_and_a_form_that_is_sent_twice_uses_one(owner):
    owner.post("recruit/entry/", checks=TERMS["checks"])
    ann = Recruit(owner.study)
    for _click in range(2):
        assert "one more try" in ann.post("start/", step="check", version=1, attempt=0, q0="0").text
    assert step(ann, q0="0").context["code"] == "OUT"
    ann.post("start/", step="check", version=1, attempt=2, q0="1")
    assert ann.next() is None and Person(owner.study, "invited").next()


@pytest.mark.parametrize("how", ["calibration", "skips"])
def test_failing_calibration_or_skipping_everything_screens_a_recruit_out(how):
    ann = Recruit(make_study(9, gold=10, calibration_pairs=10 * (how == "calibration"), seed_rate=0))
    while shown := ann.next():
        ann.vote("b", shown) if how == "calibration" else ann.act(shown, "skip")
    assert (
        code_of(ann) == "OUT"
        and "Report A is right" not in ann.browser.get("/studies/study/debrief/", follow=True).text
    )


def test_a_new_consent_text_must_be_agreed_to_but_the_pair_in_hand_is_kept(owner):
    owner.post("recruit/entry/", consent="One.")
    step(ann := Person(owner.study, "ann"))
    shown = ann.next()
    owner.post("recruit/entry/", consent="Two.")
    ann.vote("a", shown)
    assert (
        ann.next() is None
        and "has changed since you opened" in ann.post("start/", step="consent", version=1, attempt=0).text
    )
    step(ann)
    assert ann.next() and [each.entry.consent for each in ann.member.consents.order_by("pk")] == ["One.", "Two."]


@pytest.mark.lengthy
def test_withdrawing_takes_the_votes_out_of_labels_and_exports_and_only_totals_leave(owner):
    owner.post("recruit/entry/", **TERMS | {"checks": ""})
    team = [Recruit(owner.study, f"planted{n}") for n in range(3)]
    for person, answer in zip(team, ("0", "none", "1"), strict=True):
        step(person)
        step(person, q0=answer)
        person.work()
    team[2].confirm("taking-part/withdraw/")
    assert (len(owner.exported("gold")), len(owner.exported("votes")), team[2].next()) == (4, 4, None)
    with zipfile.ZipFile(make_release(owner.study, "v1", free_text=True).path) as release:
        assert json.loads(release.read("study-v1/questionnaire.json")) == {"Degree?": {"Master's": 1, "no answer": 1}}
        assert not any(b"planted0" in release.read(name) for name in release.namelist())
    methods = owner.get("paper/").context["methods"]
    assert "they answered: Master's (1), no answer (1)." in methods and "1 person who withdrew" in methods
    step(team[2])
    assert len(owner.exported("gold")) == 6


def test_a_recruit_stays_an_annotator_and_can_be_erased(owner):
    ann = Recruit(owner.study)
    ann.vote()
    assert owner.attempt("patch", f"members/{ann.member.public_id}", role="owner").status_code == 400
    owner.confirm(f"team/{ann.member.public_id}/erase/")
    assert "5f01" not in owner.get("team/").text and not User.objects.filter(is_recruit=True).exists()
    assert len(owner.exported("votes")) == 1


def test_questions_are_read_as_people_type_them(owner):
    typed = "Better?\r\n- Longer\r\n- *Sounder\r\n \r\n\r\nTies?\r\na) ＊ Rare\r\nb) Usual\r\n"
    assert as_typed(read_checks(typed)) == "Better?\nLonger\n* Sounder\n\nTies?\n* Rare\nUsual"
    assert "needs one right answer" in owner.post("recruit/entry/", checks="Better?\nLonger\nSounder").text
    assert "two or more different answers" in owner.post("recruit/entry/", questions="Your age?").text


def test_a_recruit_waits_neither_for_an_idle_one_nor_for_tomorrow_and_no_place_is_given_without_work():
    study = make_study(3, votes_per_pair=1, pairs_per_day=1)
    idle, busy = Recruit(study, "idle", pairs_each=3), Recruit(study, "busy", pairs_each=3)
    held = idle.next()
    assert len(busy.work()) == 2 and 'value="DONE"' in busy.get("finish/").text
    idle.vote(assignment=held)
    assert "not taking new people" in Client().get(open_link(study)).text


def test_after_withdrawing_a_recruit_casts_no_vote_and_gets_the_other_code():
    owner = Person(make_study(3), "own", "owner")
    owner.send("put", "entry", consent="I agree.")
    (recruit := Recruit(owner.study)).post("start/", step="consent", version=1, attempt=0)
    shown = recruit.next()
    recruit.confirm("taking-part/withdraw/")
    assert recruit.act(shown, "vote", choice="left").status_code == 409 and 'value="OUT"' in recruit.get("finish/").text


def test_the_owner_sees_who_failed_the_check_and_can_let_them_try_again():
    owner = Person(make_study(3), "own", "owner")
    owner.send("put", "entry", checks=[{"text": "Which?", "options": ["x", "y"], "right": "x"}])
    recruit = Recruit(owner.study)
    for attempt in range(2):
        entry.take_check(recruit.member, 1, attempt, {"Which?": "y"})
    assert "failed the comprehension check" in owner.get("team/").text
    owner.post(f"team/{recruit.member.public_id}/more-tries/")
    assert "Which?" in recruit.get("start/").text
