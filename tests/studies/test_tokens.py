"""Limited tokens, and calls that are sent twice."""

from base64 import b64decode
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client

from config.operations.people import make_admin
from pairmark.accounts.models import Link, Token
from tests.support.studies import Person, make_study

pytestmark = pytest.mark.django_db


def owner_with(**limits):
    """Of "study" and "other"."""
    owner, _same = (Person(make_study(2, slug=slug), "own", "owner") for slug in ("study", "other"))
    token = owner.call("tokens", name="ci", **limits).json()["token"]
    owner.api = Client(headers={"Authorization": f"Bearer {token}"})
    return owner


@pytest.mark.parametrize("is_admin", [False, True])
def test_a_token_for_one_study_reaches_no_other_and_cannot_widen_itself(is_admin):
    owner = owner_with(study="study")
    elsewhere = Person(owner.study.__class__.objects.get(slug="other"), "own", "owner").next()
    if is_admin:
        make_admin(owner.user)
    assert [each["slug"] for each in owner.api.get("/api/v1/studies/").json()["results"]] == ["study"]
    hidden = [
        owner.api.get("/api/v1/studies/other/"),
        owner.act(elsewhere, "vote", choice="left"),
        owner.attempt("get", "pay/table", also="other"),
    ]
    refused = [
        owner.call("tokens", name="wider"),
        owner.call("studies", slug="new"),
        owner.attempt("post", "copies", slug="new"),
        owner.attempt("post", "members", email="me@example.org", role="owner"),
        owner.attempt("post", "members", email="me@example.org", direct=True),
        owner.attempt("get", "pay", studies="all"),
    ]
    assert ([each.status_code for each in hidden], [each.status_code for each in refused]) == ([404] * 3, [403] * 6)
    assert owner.call("webhooks", url="http://127.0.0.1/").status_code == (403 if is_admin else 404)
    assert owner.send("post", "members", email="ann@example.org")["link"] and not Link.objects.get().from_operator


def test_a_token_that_only_reads_changes_nothing_and_is_not_told_the_open_link():
    owner = owner_with(read_only=True)
    owner.post("recruit/link/", **owner.form("recruit/", "link_form") | {"is_on": True})
    assert owner.exported("pairs") and owner.send("get", "open-link")["is_on"]
    assert owner.send("get", "open-link")["url"] is None
    assert owner.attempt("post", "next").json()["error"]["message"] == "This token can only read."


def test_a_token_ends_on_time_and_leaves_no_other_token_behind():
    owner = owner_with(days=2)
    assert owner.attempt("post", "members", email="bot@example.org", token={"days": 1}).status_code == 403
    Token.objects.update(expires_at=F("expires_at") - timedelta(days=2))
    assert owner.api.get("/api/v1/studies/").json()["error"]["message"] == "This token has expired."


def test_an_owner_gets_no_token_for_somebody_elses_account():
    owner = owner_with()
    Person(make_study(0, slug="third"), "ann")
    assert "has an account" in owner.attempt("post", "members", email="Ann@example.org", token={}).text
    assert not owner.study.members.filter(name="ann@example.org").exists()
    assert all(owner.send("post", "members", email="bot@example.org", token={})["token"] for _again in range(2))


def test_the_account_page_makes_a_limited_token():
    owner = owner_with()
    given = {"name": "gate", "study": "other", "days": 3, "read_only": "on"}
    assert "only reads" in owner.browser.post("/account/tokens/", given, follow=True).text
    listed = owner.api.get("/api/v1/tokens/").json()["results"][-1]
    assert (listed["study"], listed["read_only"], bool(listed["expires_at"])) == ("other", True, True)


def test_a_call_with_the_same_key_is_done_once_and_its_secret_is_not_stored_in_the_clear():
    def make_token(name):
        return owner.api.post("/api/v1/tokens/", {"name": name}, "application/json", headers={"Idempotency-Key": "k"})

    owner = owner_with()
    first, again = make_token("twice"), make_token("twice")
    assert (again.status_code, again.json(), Token.objects.filter(name="twice").count()) == (201, first.json(), 1)
    assert make_token("another").status_code == 409
    with connection.cursor() as cursor:
        cursor.execute("SELECT value FROM cache")
        assert not any(first.json()["token"].encode() in b64decode(value) for (value,) in cursor.fetchall())
