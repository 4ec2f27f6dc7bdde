"""Threads, rereading, and digests."""

import re

import pytest
from django.core import mail
from django.test import Client

from annotation.models import Assignment
from pairmark.accounts.models import User
from people.jobs import DIGESTS
from studies.guidelines import edit_guidelines
from tests.support.studies import Person, import_records, make_study, pair_record, run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def owner():
    return Person(make_study(3, gold=2, seed_rate=0), "own", "owner")


def test_a_skip_is_answered_and_the_annotator_finds_the_answer_and_replies(owner):
    ann = Person(owner.study, "ann")
    ann.act(shown := ann.next(), "skip", cause="expertise", note="Is law in scope?")
    assert f"threads/{shown['id']}/" in owner.get("notes/?unread=true").text
    for _click in range(2):
        owner.post(f"threads/{shown['id']}/", text="Yes, Report 1 is about law.")
    assert owner.send("get", "notes", unread=True)["results"] == [] and "written to you" in ann.get().text
    assert ann.post(f"my-work/{shown['id']}/", text="Thanks.").text.count("Yes, Report 1 is about law.") == 1
    assert "written to you" not in ann.get().text and shown["id"] in ann.get("my-work/?show=notes").text
    assert [each["text"] for each in owner.send("get", "notes", unread=True)["results"]] == ["Thanks."]
    assert len(ann.api.get(f"/api/v1/assignments/{shown['id']}/note/").json()["messages"]) == 3
    assert Person(owner.study, "bob").get(f"my-work/{shown['id']}/").status_code == 404


@pytest.mark.parametrize(
    "words",
    ["Report 1 is by Planted.", "That was a seed.", "这是seed题", "有标准答案", "和Bob不一样", "张伟也选了报告2"],
)
def test_a_comment_that_would_unblind_is_not_sent_and_its_words_are_kept(owner, words):
    ann, bob = Person(owner.study, "ann"), Person(owner.study, "bob")
    owner.send("patch", f"members/{bob.member.public_id}", full_name="Bob 张伟")
    shown = ann.vote(reason="Alpha is thorough.")
    bob.vote()
    assert "Alpha is thorough." in owner.get(f"team/{ann.member.public_id}/reasons/").text
    page = owner.post(f"threads/{shown['id']}/", text=words).text
    assert "Not sent." in page and words in page and not owner.study.notes.exists()
    assert owner.attempt("post", "replies", assignment=shown["id"], text=words).status_code == 400


def test_rereading_shows_their_own_order_and_words_and_a_seed_looks_like_any_pair(owner):
    ann, bob = Person(owner.study, "ann"), Person(owner.study, "bob")
    bob.vote(reason="A peer's words.")
    ordinary = ann.vote(reason="Mine.")
    owner.send("patch", "protocol", settings={"seed_rate": 1})
    seed, pages = ann.vote(reason="Mine."), []
    assert Assignment.objects.get(public_id=seed["id"]).purpose == "seed"
    for shown in (ordinary, seed):
        pages.append(page := ann.get(f"my-work/{shown['id']}/").text)
        assert page.index(shown["left"]["html"]) < page.index(shown["right"]["html"]) and "Mine." in page
        assert not re.search("planted-system|peer|Report A is right", page)
    assert re.findall(r"<\w+", pages[0]) == re.findall(r"<\w+", pages[1])


def digests():
    User.objects.update(digest_at=None)
    mail.outbox.clear()
    DIGESTS.enqueue("server", "all")
    run_jobs()
    return {each.to[0]: each.body for each in mail.outbox}


def test_one_digest_has_work_replies_and_guidelines_once_and_can_be_switched_off(owner, settings):
    settings.MAIL, settings.MAILERS = True, {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    ann, also = Person(owner.study, "ann"), make_study(1, slug="also")
    Person(also, "ann")
    ann.post("guidelines/", version=1)
    owner.send("post", "replies", assignment=ann.vote()["id"], text="A private word.")
    edit_guidelines(owner.study, None, "Read twice.")
    (body,) = digests().values()
    assert all(words in body for words in ("written to you", "guidelines have changed", "/studies/also/work/"))
    assert "private" not in body and digests() == {}

    import_records(also, [pair_record(7)])
    DIGESTS.enqueue("server", "all")
    User.objects.update(digest_at=ann.member.last_vote_at)
    run_jobs()
    assert mail.outbox == [], "Not twice in a day"
    assert "waiting for your vote" in digests()["ann@example.org"]
    Client().post(body.split()[-1])
    import_records(also, [pair_record(8)])
    assert digests() == {}
