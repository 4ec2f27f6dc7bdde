"""Adding a model in the browser."""

import json

import pytest
from django.apps import apps
from django.core import serializers

from config.operations.people import make_admin
from pairmark.llm import catalog
from tests.support.providers import KEY, PROVIDERS, OpenRouter, Provider
from tests.support.standin import fields_asked
from tests.support.studies import Person, make_study, run_all_jobs


@pytest.fixture
def admin(db):
    make_admin((person := Person(make_study(1, rubric="context"), "admin", "owner")).user)
    return person.browser


def connect(admin, server, key=KEY):
    """The address of the page that lists the server's models."""
    page = admin.post("/server/models/", {"provider": server.provider, "address": server.url, "key": key}).url
    run_all_jobs()
    return page


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.lengthy
def test_a_pasted_key_and_a_listed_model_are_enough(provider, serving, admin):
    server = serving(provider, configured=False)
    assert 'href="/server/models/"' in admin.get("/studies/study/rubrics/").text
    listing = admin.get(page := connect(admin, server))
    (model,) = [each["model"] for each in listing.context["job"].result]
    admin.post(page, {"model": model})
    run_all_jobs()
    assert "It wrote a sample rubric" in admin.get("/server/models/").text
    assert (
        8 in [len(fields_asked(each)) for each in server.requests]
        and admin.get("/studies/study/rubrics/").context["page"]
    )
    assert catalog.find().output_price == (15 if provider is OpenRouter else 0)


def test_the_key_is_in_no_page_table_or_other_file_and_goes_with_its_model(serving, admin, tmp_path):
    page = connect(admin, serving(Provider, configured=False))
    seen = [admin.post("/server/models/", {"provider": "azure", "key": KEY}).text, admin.get(page).text]
    admin.post(page, {"model": "m", "name": "mine"})
    run_all_jobs()
    seen += [admin.get(each).text for each in ("/server/models/", "/server/models/settings/?name=mine")]
    seen += [serializers.serialize("json", model._base_manager.all()) for model in apps.get_models()]
    (holder,) = [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert KEY not in json.dumps(seen) and (holder.parent.name, holder.stat().st_mode & 0o77) == ("keys", 0)
    admin.post("/server/models/remove/", {"model": "mine"})
    assert not holder.exists() and not catalog.configured()


def test_a_wrong_key_is_named_and_can_be_replaced_but_never_sent_elsewhere(serving, admin):
    server = serving(Provider, configured=False)
    assert "refused the key" in admin.get(page := connect(admin, server, "sk-wrong")).text
    admin.post(page, {"model": "m"})
    admin.post("/server/models/settings/?name=m", {"key": KEY, "study_cap": 90_000, "base_url": "http://127.0.0.1:1"})
    run_all_jobs()
    assert (catalog.find().key, catalog.find().study_cap, catalog.find().base_url) == (KEY, 90_000, server.url)
    assert "exists with other settings" in admin.post(connect(admin, server), {"model": "other", "name": "m"}).text


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"provider": "openai"}, "OpenAI needs a key"),
        ({"provider": "compatible", "address": "localhost:8000"}, "beginning with https://"),
        ({"provider": "compatible", "address": "http://127.0.0.1:1/v1?key=x"}, "its own box"),
        ({"provider": "openai", "key": "“sk-1”"}, "characters that no key has"),
    ],
)
def test_a_slip_is_named(given, words, serving, admin):
    assert words in admin.post("/server/models/", given).text


@pytest.mark.parametrize(("before", "after"), [({}, {"input_price": 2}), ({"input_price": 2}, {})])
@pytest.mark.lengthy
def test_a_cap_never_changes_its_unit_unnoticed(before, after, serving, admin):
    admin.post(connect(admin, serving(Provider, configured=False)), {"model": "m", "cap": 500_000} | before)
    page = "/server/models/settings/?name=m"
    assert "change or clear each cap" in admin.post(page, {"cap": 500_000} | after).text
    assert catalog.find().priced == bool(before)
    admin.post(page, {"cap": 20} | after)
    assert (catalog.find().priced, catalog.find().cap) == (bool(after), 20)
