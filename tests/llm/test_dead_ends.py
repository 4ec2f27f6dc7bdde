"""A run that cannot go on says why, and offers a way forward."""

from datetime import timedelta

import pytest
from django.utils import timezone

from pairmark.jobs import running
from pairmark.jobs.models import Job
from pairmark.llm.models import Call
from tests.support.providers import Provider
from tests.support.standin import part_of, sensible_reply
from tests.support.studies import Person, import_text, make_study, run_all_jobs


@pytest.mark.lengthy
def test_a_judge_that_gets_only_garbage_stops_says_why_and_spoils_nothing(serving, labelled):
    server, owner = serving(Provider), labelled(12)
    for name in ("one", "two"):
        owner.start("judges", name=name)
    kept, server.requests = owner.exported("judge-training"), []
    server.manners["m"] = lambda body: "Lorem ipsum."
    run = owner.start("judges", name="mute")
    assert (run["state"], run["failed"], len(server.requests)) == ("paused", 5, 20)
    assert "5 in a row failed" in run["message"] and "unusable" in run["message"] and "5 in a row" in owner.get().text
    stats = owner.send("get", "stats")
    assert stats["judges"][2]["agreement"]["value"] is None and stats["ensembles"][0]["members"] == ["one", "two"]
    assert owner.exported("judge-training") == kept != []

    server.manners.clear()
    run = owner.start("judges", name="mute")
    assert (run["done"], run["failed"], owner.send("get", "stats")["judges"][2]["no_verdict"]) == (12, 0, 0)


@pytest.mark.lengthy
def test_the_failures_that_paused_a_run_do_not_keep_it_from_the_rest(serving, labelled):
    server, owner, seen = serving(Provider), labelled(8), []

    def fails_the_first_five(body):
        seen.extend({part_of(body, "query")} - set(seen))
        return "No." if part_of(body, "query") in seen[:5] else sensible_reply(body)

    server.manners["m"] = fails_the_first_five
    assert owner.start("judges")["state"] == "paused"
    run = owner.start("judges")
    assert (run["done"], run["failed"]) == (3, 5) and "Retry" in owner.get("judges/").text
    assert "Failures in Judge m" in owner.get().text


def test_a_model_that_hangs_is_named_on_the_card_and_the_overview(serving, labelled):
    serving(Provider, concurrency=1)
    owner = labelled()
    first, second = (owner.send("post", "judges", name=name) for name in "xy")
    owner.send("post", f"runs/{first['id']}", action="start")
    job = running.claim_job("model:m")
    Call.objects.create(run=job.run, job=job.public_id, state=Call.SENT, at=timezone.now() - timedelta(minutes=3))
    assert all("has not answered for 3\xa0minutes" in owner.get(page).text for page in ("", "judges/"))
    owner.post("rubrics/test/", model="m")
    assert f"runs/{second['id']}/start/" in owner.get("judges/").text and "Start" in owner.get("judges/").text
    owner.send("post", f"runs/{second['id']}", action="start")
    assert "Waiting for its turn" in owner.send("get", f"runs/{second['id']}")["waiting_for"]
    Job.objects.filter(pk=job.pk).update(setback="HTTP 429: busy")
    assert "again, after: HTTP 429: busy" in owner.get().text


def test_a_run_goes_on_under_its_models_new_name_and_with_no_other_model(serving, labelled, tmp_path):
    serving(Provider)
    owner = labelled()
    run, toml = owner.send("post", "judges"), tmp_path / "models.toml"
    table = toml.read_text()
    toml.write_text(table.replace("[m]", "[other]").replace('"m"', '"another"'))
    assert "An admin can add it again" in owner.get("judges/").text
    assert owner.attempt("post", f"runs/{run['id']}", action="start", model="other").status_code == 400
    toml.write_text(table.replace("[m]", "[new]"))
    assert "choose its new name" in owner.get("judges/").text
    owner.post(f"runs/{run['id']}/start/", model="new")
    run_all_jobs()
    assert owner.send("get", f"runs/{run['id']}")["done"] == 2


def test_a_scorer_whose_generator_was_deleted_says_so_and_gets_it_back(serving, labelled):
    serving(Provider)
    owner = labelled()
    generator, scorer = owner.send("post", "scorers", settings={"source": "generator", "generator": "m"})["runs"]
    owner.send("post", f"runs/{scorer['id']}", action="start")
    owner.send("post", f"runs/{generator['id']}", action="delete")
    assert "was deleted. Start adds it again" in owner.get("judges/").text
    owner.post(f"runs/{scorer['id']}/start/")
    generator = owner.send("get", "runs")["results"][-1]
    owner.send("post", f"runs/{generator['id']}", action="start")
    run_all_jobs()
    assert owner.send("get", f"runs/{scorer['id']}")["done"] == 4


def test_a_changed_screen_runs_again_except_where_an_owner_overruled_it(serving):
    server, owner = serving(Provider), Person(make_study(0), "own", "owner")
    import_text(owner.study, "Tides?\nSteel?\nTrusts?\n", "queries.txt")
    server.script = [
        {"content": {"reason": "Terse.", "needs_report": True, "topic": "", "rewrite": "On tides, please."}}
    ]
    run = owner.start("screens", of="queries")
    owner.post(f"generate/{owner.study.queries.get(text='Steel?').pk}/use/", use="drop")
    owner.send("put", "prompts/screen_query", text="Keep them all as they are.")
    assert owner.send("get", f"runs/{run['id']}")["missing"] == 2
    assert owner.start("screens", of="queries")["missing"] == 0
    assert [each["screening"]["use"] for each in owner.send("get", "queries")["results"]] == [
        "original",
        "drop",
        "original",
    ]
    assert owner.study.queries.count() == 3

    for name in "xy":
        owner.start("systems", name=name)
    owner.start("screens", of="reports")
    owner.send("put", "prompts/screen_report", text="Be harsh.")
    server.manners["m"] = lambda body: {"reason": "No.", "evident_errors": True, "mere_aggregation": False, "rating": 1}
    assert owner.send("get", "stages")["pairs"] == 2
    owner.start("screens", of="reports")
    assert owner.send("get", "stages")["pairs"] == 0
