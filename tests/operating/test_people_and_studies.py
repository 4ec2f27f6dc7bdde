import json
import re

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.test import Client

from config.cli import cli
from config.demo.building import build_demo
from config.operations.people import make_admin
from exchange.releases import make_release
from pairmark import limits
from pairmark.logs import Json
from studies.models import Study
from tests.support.studies import Person, make_study, people, run_all_jobs

pytestmark = pytest.mark.django_db
PASSWORD = "a long walk by the river"


def everything():
    return {model._meta.label: list(model.objects.order_by("pk").values()) for model in apps.get_models()}


def on_account(admin, action, email):
    return admin.browser.post(f"/server/people/{action}/", {"email": email}, follow=True).text


def link_for(owner, email, role="annotator"):
    return owner.send("post", "members", email=email, role=role)["link"]


@pytest.fixture
def admin():
    person = Person(make_study(3, votes_per_pair=1), "admin", "owner")
    make_admin(person.user)
    return person


@pytest.fixture
def one_minute(monkeypatch):
    monkeypatch.setattr(limits, "time", type("Clock", (), {"time": lambda: 0}))


def test_a_removed_member_loses_their_session_token_and_open_pair_at_once(admin):
    ann = Person(admin.study, "ann")
    browser, shown = ann.browser, ann.next()
    admin.send("delete", f"members/{ann.member.public_id}")
    assert browser.get("/studies/study/").status_code == ann.act(shown, "vote", choice="left").status_code == 404


def test_an_erased_person_leaves_no_trace_but_their_votes(admin):
    person = Person(admin.study, "planted-name")
    person.vote(), person.next()
    before = admin.exported("votes"), admin.exported("gold")
    assert "Erased" in on_account(admin, "erase", "Planted-Name@example.org")
    assert "planted-name" not in json.dumps(everything(), default=str)
    assert (admin.exported("votes"), admin.exported("gold")) == before
    assert person.call("studies/study/next").status_code == 401 and not admin.study.tallies.filter(leased__gt=0)
    assert "another admin" in on_account(admin, "erase", admin.user.email)


def test_a_reset_ends_sessions_and_tokens_at_once_and_its_link_works_once(admin):
    ann = Person(admin.study, "ann")
    old = ann.browser
    page = on_account(admin, "reset", ann.user.email)
    assert old.get("/studies/study/").status_code == 302 and ann.call("studies/study/next").status_code == 401
    link = re.search(r'value="(http[^"]+)"', page)[1]
    assert "too short" in old.post(link, {"password": "short"}).text
    assert Client().post(link, {"password": PASSWORD}).status_code == 302 and Client().get(link).status_code == 404
    assert Client().post("/accounts/login/", {"login": ann.user.email, "password": PASSWORD}).status_code == 302
    assert "sends no mail" in Client().get("/accounts/forgot/").text


def test_a_paused_study_lets_open_pairs_finish_and_an_archived_one_only_reads(admin):
    ann, bo = people(admin.study, 2)
    first, second = ann.next(), bo.next()
    admin.post("settings/status/", status="paused")
    ann.vote(assignment=first)
    assert ann.ask()["reason"] == "waiting"
    admin.send("put", "status", status="archived")
    assert (bo.ask()["reason"], bo.act(second, "vote", choice="left").status_code) == ("done", 409)
    assert "is archived" in admin.post("settings/guidelines/", text="New.").text and len(admin.exported("gold")) == 1
    admin.post("settings/status/", status="open")
    assert bo.vote()["id"] == second["id"] and ann.next()


def test_deleting_a_study_needs_its_name_and_removes_all_of_it_and_nothing_else(admin, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    admin.vote()
    run_all_jobs()
    before = everything()
    build_demo()
    run_all_jobs()
    make_release(Study.objects.get(slug="demo"), "v1", False)
    (tmp_path / "releases" / "partial").write_text("What a killed release leaves.")
    assert (
        "Nothing was deleted"
        in admin.browser.post("/studies/demo/settings/delete/", {"confirm": "yes"}, follow=True).text
    )
    home = admin.browser.post("/studies/demo/settings/delete/", {"confirm": "demo"}, follow=True).text
    admin.browser.post("/studies/comparison/settings/delete/", {"confirm": "comparison"})
    assert "Sample study" not in home and admin.browser.get("/studies/demo/").status_code == 404
    run_all_jobs()
    changed = {name for name, rows in everything().items() if rows != before[name]}
    assert changed == {"accounts.User", "accounts.Link", "sessions.Session", "jobs.Job"}
    assert not list((tmp_path / "releases").iterdir())


def test_guessing_is_throttled_and_members_work_on(admin, one_minute):
    wrong = [Client().get("/api/v1/studies/", headers={"Authorization": "Bearer x"}) for _ in range(31)]
    assert [reply.status_code for reply in wrong[-2:]] == [401, 429] and wrong[-1]["Retry-After"] == "60"
    assert Client().get("/join/guess/").status_code == 429 and admin.vote()
    admin.user.set_password(PASSWORD)
    admin.user.save()
    replies = [
        Client().post("/accounts/login/", {"login": admin.user.email, "password": each})
        for each in ["x"] * 10 + [PASSWORD]
    ]
    assert "Too many" not in replies[8].text and "Too many" in replies[-1].text


def test_costly_calls_and_invitations_are_limited_for_each_person(admin, one_minute):
    other = Person(admin.study, "other", "owner")
    limits.COSTLY_CALLS.spend(admin.user.pk, limits.COSTLY_CALLS.most - 1)
    limits.INVITATIONS.spend(admin.user.pk, limits.INVITATIONS.most - 1)
    statuses = [each.api.get("/api/v1/studies/study/stats/").status_code for each in (admin, admin, other)]
    assert statuses == [200, 429, 200] and admin.vote()
    page = admin.post("team/", emails="a@example.org b@example.org", role="annotator").text
    assert page.count("/join/") == 1 and "Too many" in page and "b@example.org</textarea>" in page


def test_a_crash_is_logged_as_json_without_the_address_or_what_was_in_hand(admin, monkeypatch, caplog):
    def crash(secret):
        raise ValueError(f"It choked on {secret}")

    monkeypatch.setattr("studies.views.find_link", crash)
    assert Client(raise_request_exception=False).get("/join/planted/").status_code == 500
    line = Json().format(caplog.records[-1])
    assert "planted" not in line
    assert json.loads(line).items() >= {"route": "join/<slug:secret>/", "status": 500, "error": "ValueError"}.items()


def test_the_status_page_says_what_is_missing(admin):
    page = admin.browser.get("/server/").text
    assert "None is running" in page and re.search("SQLite|PostgreSQL", page)


def test_a_revoked_admin_keeps_only_the_studies_that_they_belong_to(admin):
    other = Person(make_study(slug="theirs"), "other")
    make_admin(other.user)
    browser = other.browser
    assert (
        browser.get("/studies/study/export/").status_code == browser.get("/studies/theirs/export/").status_code == 200
    )
    assert other.member.role == "annotator" and other.vote()
    link = re.search(r'value="(http[^"]+)"', on_account(other, "reset", Person(admin.study, "ann").user.email))[1]
    on_account(admin, "revoke", other.user.email)
    assert browser.get("/studies/study/").status_code == browser.get("/studies/theirs/export/").status_code == 404
    assert browser.get("/studies/theirs/").status_code == 200 and Client().get(link).status_code == 404


@pytest.mark.parametrize("how", ["removed", "demoted"])
def test_a_former_owner_cannot_return_through_their_own_invitation(admin, how):
    former = Person(admin.study, "former", "owner")
    theirs, others = link_for(former, "alias@example.org", "owner"), link_for(admin, "new@example.org")
    if how == "removed":
        admin.decide(former, "remove")
    else:
        admin.send("patch", f"members/{former.member.public_id}", role="annotator")
    assert (Client().get(theirs).status_code, Client().get(others).status_code) == (404, 200)


@pytest.fixture
def squatter(admin):
    """An owner who has opened their own invitation for somebody else's address."""
    browser = Client()
    browser.post(
        link_for(Person(make_study(slug="trap"), "trapper", "owner"), "victim@example.org"), {"password": PASSWORD}
    )
    assert browser.get("/studies/trap/").status_code == 200
    return browser


@pytest.mark.parametrize(
    "command", ["member add study victim@example.org --role owner --token", "account admin victim@example.org"]
)
def test_an_account_that_an_owner_could_have_opened_is_secured_before_it_gains_access(squatter, command, monkeypatch):
    monkeypatch.setattr("config.commands.prepare", lambda: None)
    said = CliRunner().invoke(cli, command.split(), catch_exceptions=False).stderr
    assert squatter.get("/studies/study/export/").status_code == 302
    assert Client().post("/accounts/login/", {"login": "victim@example.org", "password": PASSWORD}).status_code == 200
    victim = Client()
    victim.post(re.search(r"http\S+", said)[0], {"password": PASSWORD[::-1]})
    assert victim.get("/studies/study/export/").status_code == 200


def test_the_operators_invitation_lets_the_right_person_take_such_an_account(admin, squatter):
    victim = Client()
    victim.post(link_for(admin, "victim@example.org", "owner"), {"password": PASSWORD[::-1]})
    assert [each.get("/studies/study/export/").status_code for each in (victim, squatter)] == [200, 302]


def test_a_confirmed_account_is_left_as_it_is(admin, squatter):
    on_account(admin, "confirm", "victim@example.org")
    assert "/join/" not in on_account(admin, "admin", "victim@example.org")
    assert squatter.get("/server/").status_code == 200
