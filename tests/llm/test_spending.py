"""Budgets and caps hold, and nothing is paid for twice, whatever interrupts a run."""

import json
import os
import signal

import pytest

from config.operations.model_setup import cap_study
from config.operations.removal import request_deletion
from pairmark.jobs import ledger
from pairmark.jobs.models import Run
from pairmark.jobs.queue import pause_run
from pairmark.llm.models import Call
from pairmark.llm.usage import amount
from studies.lifecycle import set_status
from tests.support.providers import KEY, Gemini, Provider
from tests.support.services import wait_until
from tests.support.site import stop
from tests.support.studies import pair_record, run_all_jobs


def billed(server):
    return sum(sent + made for sent, made, _cached in server.billed)


def start(owner, run, **budget):
    owner.send("post", f"runs/{run['id']}", action="start", **budget)
    run_all_jobs()
    return owner.send("get", f"runs/{run['id']}")


@pytest.mark.lengthy
def test_calls_that_time_out_count_against_the_budget(serving, labelled):
    server, owner = serving(Provider, timeout=0.2, max_output_tokens=500), labelled(6)
    server.latency = 5
    run = start(owner, owner.send("post", "judges"), budget=40_000)
    assert run["state"] == "paused" and 0 < billed(server) <= run["spent"] <= 40_000
    assert run["lost_calls"] == len(server.billed) and "never came" in owner.get("judges/").text


def test_a_pause_before_a_repair_does_not_pay_for_the_first_reply_again(serving, labelled, monkeypatch):
    server, owner, settle = serving(Provider), labelled(1), ledger.settle
    server.script = [{"content": "No JSON."}]
    with monkeypatch.context() as pausing:
        pausing.setattr(ledger, "settle", lambda *call: (settle(*call), pause_run(Run.objects.get())))
        run = owner.start("judges")
    assert start(owner, run)["done"] == 1
    assert [len(each["messages"]) for each in server.requests] == [2, 4, 2]


def test_a_budget_in_tokens_does_not_become_money_when_prices_are_added(serving, labelled, tmp_path):
    server, owner = serving(Provider), labelled(6)
    run = start(owner, owner.send("post", "judges"), budget=25_000)
    server.configure(tmp_path, input_price=1)
    assert start(owner, run)["state"] == "paused" and billed(server) <= 25_000


def test_start_in_a_stale_tab_does_not_lift_the_budget(serving, labelled):
    server, owner = serving(Provider), labelled(6)
    run = start(owner, owner.send("post", "judges"), budget=25_000)
    owner.post(f"runs/{run['id']}/start/", budget="", shown="")
    assert Run.objects.get().budget == 25_000
    owner.post(f"runs/{run['id']}/start/", budget="", shown="25000")
    assert Run.objects.get().budget is None and billed(server) <= 25_000


@pytest.mark.lengthy
def test_a_study_stops_at_its_cap_until_an_admin_raises_it(serving, labelled):
    server, owner, other = serving(Gemini, study_cap=25_000), labelled(4), labelled(1, "other")
    run = owner.start("judges")
    assert "study's cap" in run["message"] and 0 < billed(server) <= 25_000
    assert "study's cap" in owner.start("judges", name="again")["message"] and "cap on model" in owner.get().text
    assert other.start("judges")["done"] == 1
    cap_study(owner.study, "m", 1e6, in_money=False)
    assert start(owner, run)["done"] == 4


@pytest.mark.parametrize(
    ("prices", "in_money", "refusal"), [({"input_price": 2}, False, "0 of 100 is"), ({}, True, "has no prices")]
)
def test_a_studys_own_cap_holds_when_prices_come_or_go(prices, in_money, refusal, serving, labelled):
    server, owner = serving(Gemini, **prices), labelled(1)
    cap_study(owner.study, "m", 100, in_money)
    assert refusal in owner.start("judges")["message"] and not billed(server)


def test_deleting_a_study_frees_none_of_a_models_cap(serving, labelled):
    server, owner = serving(Provider, cap=25_000), labelled(4)
    owner.start("judges")
    set_status(owner.study, None, "archived")
    request_deletion(owner.study, "study")
    run_all_jobs()
    assert not Call.objects.exists()
    assert "The cap on model" in labelled(4, "next").start("judges")["message"] and billed(server) <= 25_000


@pytest.mark.parametrize(
    ("value", "words"), [(0, "0.00"), (0.00042, "0.00042"), (0.0567, "0.057"), (1234.5, "1,234.50")]
)
def test_a_small_sum_shows(value, words):
    assert amount(value) == words


@pytest.mark.processes
def test_a_stopped_server_keeps_its_calls_and_a_killed_one_stays_within_the_budget(site):
    def calls():
        listed = "list(Call.objects.values_list('state', 'tokens_in', 'tokens_out'))"
        return json.loads(
            site.python(f"import json; from pairmark.llm.models import Call; print(json.dumps({listed}))")
        )

    with Provider() as server:
        server.configure(site.folder / "data", concurrency=2)
        site.env |= {"STAND_IN_KEY": KEY, "PAIRMARK_JOB_LEASE_SECONDS": "2"}
        site.run("study", "create", "s", "--preset", "quick", "--set", "rubric=weighted", "--set", "auto_rubrics=false")
        site.import_records("s", map(pair_record, range(40)))
        (owner,), server.script = site.callers("s", 1, "owner"), [{"delay": 3}] * 2
        stopped = site.serve("--workers", 1)
        owner.post("studies/s/rubric-run/", {"action": "start", "budget": 24_000})
        wait_until(lambda: len(server.requests) == 2, 30)
        os.kill(stopped.pid, signal.SIGTERM)
        stopped.wait(30)
        assert sorted(calls()) == sorted(["whole", *each[:2]] for each in server.billed)

        server.script = [{"delay": 30}] * 2
        killed = site.serve("--workers", 1)
        wait_until(lambda: len(server.requests) == 4, 30)
        stop(killed, signal.SIGKILL)
        site.serve("--workers", 1)
        owner.connection.close()
        wait_until(lambda: json.loads(owner.send("GET", "studies/s/rubric-run/"))["run"]["state"] == "paused", 40)
        states = [state for state, *_tokens in calls()]
    assert (len(states), states.count("lost")) == (len(server.billed), 2) and billed(server) <= 24_000
    assert len(site.export("s", "rubrics")) == len(states) - 2 > 2
