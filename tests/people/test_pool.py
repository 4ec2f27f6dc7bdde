"""People across studies: adding them without a link, copying a study, and what carries over."""

import re

import pytest
from django.test import Client

from annotation.models import StandingChange
from config.operations.people import make_admin
from pairmark.accounts.models import User
from studies.creation import find_study
from studies.models import Member
from tests.support.studies import Person, gold_records, import_records, make_study, pair_record, run_all_jobs

pytestmark = pytest.mark.django_db
PASSWORD = "a long walk by the river"


def owner_of(slug, name="own", **settings):
    return Person(make_study(**{"slug": slug} | settings), name, "owner")


def joined_by_link(owner, address):
    """A browser that is signed in to the account which this owner's link made."""
    browser, link = Client(), owner.send("post", "members", email=address)["link"]
    browser.post(link, {"password": PASSWORD})
    return browser


def in_copy(person, slug="copy"):
    person.slug, person.study = slug, find_study(slug)
    person._member = person.study.members.get(user=person.user)
    return person


def test_an_owner_adds_a_colleague_without_a_link_and_sees_nobody_elses():
    first, second, stranger = owner_of("first"), owner_of("second"), owner_of("other", "stranger")
    ann = joined_by_link(first, "ann@example.org")
    joined_by_link(stranger, "zed@example.org")
    assert [each.name for each in second.get("team/").context["pool"]] == ["ann@example.org"]
    page = second.post("team/", colleagues=["ann@example.org", "zed@example.org"], role="adjudicator")
    assert [link["name"] for link in page.context["links"]] == ["zed@example.org"]
    assert ann.get("/studies/second/my-work/").status_code == 200


def test_an_address_that_someone_else_claimed_gains_nothing():
    owner, later, rogue = owner_of("first"), owner_of("second"), owner_of("first2", "rogue")
    rogue_as_co_owner = Person(owner.study, "rogue", "owner")
    puppet = joined_by_link(rogue_as_co_owner, "ann@example.org")
    assert later.send("post", "members", email="ann@example.org", direct=True)["link"]
    invited = later.study.members.get(name="ann@example.org")
    assert "second" not in puppet.get("/", follow=True).text
    puppet.post(f"/invitations/{invited.public_id}/")
    owner.send("delete", f"members/{rogue_as_co_owner.member.public_id}")
    assert len(owner.send("post", "copies", slug="copy")["invitations"]) == 1
    assert [puppet.get(f"/studies/{slug}/").status_code for slug in ("second", "copy", rogue.slug)] == [404] * 3


def test_an_invitation_to_a_further_study_is_on_the_home_page():
    first, second = owner_of("first"), owner_of("second")
    ann = joined_by_link(first, "ann@example.org")
    second.post("team/", emails='"Lee, Ann" <ann@example.org>', role="annotator")
    (address,) = re.findall(r'action="(/invitations/\w+/)"', ann.get("/").text)
    assert ann.post(address).url == "/studies/second/" and "Lee, Ann" in second.get("team/").text
    assert "no longer open" in ann.post(address, follow=True).text


def test_a_copy_has_the_wording_gold_rubrics_and_team_and_nothing_else(model):
    owner = owner_of("study", pairs=2, gold=3, rubric="context", votes_per_pair=2)
    run_all_jobs()
    owner.api.patch("/api/v1/studies/study/", {"guidelines": "Read twice."}, content_type="application/json")
    owner.send("put", "prompts/context", text="Be brief.")
    owner.send("put", "entry", consent="I agree.")
    ann = Person(owner.study, "ann")
    owner.send("patch", f"members/{ann.member.public_id}", languages=["en"], full_name="Ann Lee")
    assert owner.post("settings/copy/", name="Copy", gold=True, team=True).redirect_chain[0][0] == "/studies/copy/"
    copy = in_copy(owner).study
    assert (copy.protocol, owner.send("get", "prompts/context")["text"]) == (ann.study.protocol, "Be brief.")
    assert "Read twice." in owner.get("guidelines/").text and owner.send("get", "entry")["consent"] == "I agree."
    assert (
        list(copy.tallies.values_list("gold", "ready", "pair__gold_reason")) == [(True, True, "Report A is right.")] * 3
    )
    assert (str(in_copy(ann).member), ann.member.languages, copy.votes.count()) == ("Ann Lee", ["en"], 0)


def calibrated(answer="a", **settings):
    owner = owner_of("study", **{"pairs": 1, "gold": 18, "calibration_pairs": 12, "seed_rate": 0.01} | settings)
    ann = Person(owner.study, "ann")
    met = {ann.vote(answer)["query"] for _pair in range(12)}
    owner.send("post", "copies", slug="copy")
    import_records(in_copy(owner).study, map(pair_record, range(20)))
    return owner, in_copy(ann), met


def test_a_passed_calibration_carries_over_and_no_gold_pair_is_met_twice():
    owner, ann, met = calibrated()
    owner.send("patch", "protocol", settings={"seed_rate": 1})
    shown = ann.work()
    assert not any(each["calibration"] for each in shown) and met.isdisjoint(each["query"] for each in shown)
    assert ann.member.votes.filter(purpose="seed").count() == 6
    assert ann.member.standing_changes.get().kind == StandingChange.Kind.CARRY


@pytest.mark.parametrize("change", ["failed", "dimensions", "answers"])
@pytest.mark.lengthy
def test_nothing_carries_over_from_a_failure_or_to_another_task(change):
    owner, ann, met = calibrated("b" if change == "failed" else "a")
    if change == "dimensions":
        owner.send("patch", "protocol", settings={"dimensions": [{"key": "style", "name": "Style", "question": "?"}]})
    if change == "answers":
        owner.study.pairs.exclude(gold="").update(gold="b")
    assert (shown := ann.next())["calibration"] and shown["query"] not in met


def test_someone_who_has_met_all_the_gold_in_another_owners_study_goes_to_the_owner():
    first = make_study(1, gold=3, calibration_pairs=3, seed_rate=0)
    Person(first, "ann").work()
    import_records(second := make_study(1, slug="second", calibration_pairs=3), gold_records(3))
    assert Person(second, "ann").ask()["reason"] == "not_qualified"


def test_the_team_page_shows_accuracy_and_hours_and_acts_on_many():
    owner = owner_of("study", pairs=2, gold=6, calibration_pairs=4)
    ann, bob = Person(owner.study, "ann"), Person(owner.study, "bob")
    for answer in "aaab":
        ann.vote(answer)
    ann.member.votes.update(active_seconds=900, seconds=1000)
    row = owner.get("team/").context["page"][0]
    assert (row.right, row.known, row.hours, bool(row.last_active)) == (3, 4, 1, True)
    both = [each.member.public_id for each in (ann, bob, owner)]
    assert "Pause 2 people?" in owner.post("team/pause/", people=both).text
    owner.confirm("team/pause/", people=both)
    assert [each.ask()["reason"] for each in (ann, bob)] == ["paused"] * 2
    owner.confirm("team/reinstate/", people=both)
    owner.post("team/quota/", people=both, quota=7)
    assert (ann.member.standing, bob.member.quota, owner.member.quota) == ("active", 7, None)
    owner.confirm("team/remove/", people=both)
    assert ann.get().status_code == 404 and owner.get().status_code == 200


@pytest.mark.lengthy
def test_a_viewer_reads_results_under_pseudonyms_and_follows_no_link_to_a_closed_page():
    owner = owner_of("study", pairs=3, preset="compare")
    ann, viewer = Person(owner.study, "ann"), Person(owner.study, "boss", "viewer")
    owner.send("patch", f"members/{ann.member.public_id}", full_name="Planted Name")
    ann.vote(reason="I am Planted Name, ann@example.org.")
    ann.work()
    browser, to_read, read = viewer.browser, {"/studies/study/"}, {}
    while to_read:
        page = browser.get(path := to_read.pop(), follow=True)
        assert page.status_code == 200, path
        read[path] = page.content.decode(errors="ignore")
        links = re.findall(r'href="(/studies/[^"?#]*)', read[path])
        tables = [page.request["PATH_INFO"] + each for each in re.findall(r'href="([\w-]+\.csv)', read[path])]
        to_read |= {*links, *tables} - read.keys()
    everything = "".join(read.values()) + str(viewer.send("get", "stats"))
    assert len(read) > 12 and ann.member.pseudonym in everything
    assert "ann@" not in everything and "Planted Name" not in everything and '<form class="steer"' not in everything
    assert viewer.attempt("get", "stats", annotator="ann@example.org").status_code == 400
    assert "Planted Name" in owner.get("statistics/annotators/").text


def test_an_invitee_who_never_joined_can_be_erased_by_the_owner_or_an_admin():
    owner = owner_of("study")
    invited = [owner.send("post", "members", email=f"{name}@example.org") for name in ("ann", "bob")]
    owner.confirm(f"team/{invited[0]['id']}/erase/")
    assert owner.attempt("post", f"members/{Person(owner.study, 'cy').member.public_id}/erasure").status_code == 400
    make_admin(owner.user)
    assert "bob@example.org" in owner.browser.get("/server/people/").text
    owner.browser.post("/server/people/erase/", {"email": "bob@example.org"})
    assert Member.objects.count() == User.objects.count() == 2
    assert [Client().get(each["link"]).status_code for each in invited] == [404, 404]
