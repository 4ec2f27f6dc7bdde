"""Steering a run from the rubrics page."""

import re

import pytest

from annotation.rebuilding import change_protocol
from pairmark.jobs import running, scheduler
from pairmark.jobs.models import Job
from rubrics import runs
from rubrics.writing import failures
from tests.support.standin import weighted_reply
from tests.support.studies import Person, gold_records, import_records, pair_record, run_jobs

REFUSAL = {"refusal": "Not this one."}


def press(owner, action, **fields):
    return owner.post(
        f"rubrics/run/{action}/" if action in ("start", "pause", "cancel") else f"rubrics/{action}/", **fields
    ).text


def written(owner):
    return owner.study.rubrics.filter(current=True).count()


def topics_asked(model):
    return [int(re.search(r"topic (\d+)", each["messages"][-1]["content"])[1]) for each in model.requests]


@pytest.fixture
def second_model(model, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (tmp_path / "models.toml").write_text(f'[second]\nbase_url = "{model.url}"\nmodel = "other"\n')


def test_the_estimate_comes_before_any_call_and_so_does_the_missing_worker(owner_of, model, monkeypatch):
    monkeypatch.setenv("PAIRMARK_LLM_OUTPUT_PRICE", "1000")
    owner = owner_of(3, auto_rubrics=False)
    run_jobs()
    page = owner.get("rubrics/").text
    assert "≈ 3.00" in page and "No worker" in page and model.requests == []
    scheduler.heartbeat()
    assert "No worker" not in press(owner, "start")


def test_without_a_model_the_page_says_how_to_get_one(owner_of):
    assert "PAIRMARK_LLM_BASE_URL" in owner_of().get("rubrics/").text


def test_the_connection_test_reports_either_outcome(owner_of, model):
    owner, model.script = owner_of(0), [{"status": 401}]
    for words in ("Check PAIRMARK_LLM_API_KEY", "It wrote a sample"):
        press(owner, "test", model="default")
        run_jobs()
        assert words in owner.get("rubrics/").text


def test_gold_pairs_go_first_and_the_rest_in_the_order_that_they_will_be_served(owner_of, model):
    owner = owner_of(6)
    scheduler.sweep()
    import_records(owner.study, gold_records(1))
    owner.study.tallies.filter(pair__external_id="p4").update(rank=0)
    run_jobs()
    in_queue = owner.study.tallies.filter(gold=False).order_by("rank").values_list("pair__external_id", flat=True)
    assert topics_asked(model) == [1000, *(int(name[1:]) for name in in_queue)]


def test_a_pause_holds_later_batches_too_and_a_cancelled_run_stays_cancelled(owner_of, model):
    owner = owner_of(2)
    scheduler.sweep()
    press(owner, "pause")
    import_records(owner.study, [pair_record(7)])
    run_jobs()
    assert "Resume" in owner.get("rubrics/").text and model.requests == []
    press(owner, "cancel")
    import_records(owner.study, [pair_record(8)])
    run_jobs()
    assert topics_asked(model) == [8]
    press(owner, "start")
    run_jobs()
    assert written(owner) == len(model.requests) == 4


def test_a_cancelled_run_makes_no_further_call_for_a_job_in_hand(owner_of, model):
    owner = owner_of()
    scheduler.sweep()
    job = running.claim_job("model:default")
    press(owner, "cancel")
    running.run_job(job)
    assert model.requests == [] and Job.objects.get(pk=job.pk).state == "cancelled"


def test_a_budget_is_never_passed_and_raising_it_resumes(owner_of, model):
    owner = owner_of(8, auto_rubrics=False)
    press(owner, "start", budget="9000")
    run_jobs()
    assert 0 < written(owner) < 8 and runs.rubric_status(owner.study).spent <= 9000
    assert "budget does not cover" in owner.get("rubrics/").text
    press(owner, "start", budget="")
    run_jobs()
    assert written(owner) == len(model.requests) == 8


def test_prices_added_in_mid_run_do_not_count_tokens_as_money(owner_of, model, monkeypatch):
    owner = owner_of()
    run_jobs()
    monkeypatch.setenv("PAIRMARK_LLM_INPUT_PRICE", "1")
    press(owner, "start", budget="5")
    import_records(owner.study, [pair_record(7)])
    run_jobs()
    assert written(owner) == 2


def test_an_import_after_a_cancelled_run_does_not_escape_its_budget(owner_of, model):
    owner = owner_of()
    press(owner, "start", budget="10")
    press(owner, "cancel")
    import_records(owner.study, [pair_record(7)])
    run_jobs()
    assert model.requests == [] and "last run had a budget" in owner.get("rubrics/").text


def test_a_bad_key_stops_the_run_with_one_message_and_fails_no_pair(owner_of, model):
    owner, model.script = owner_of(3), [{"status": 401, "body": {"error": "sk-planted is wrong"}}]
    run_jobs()
    page = owner.get("rubrics/").text
    assert (page.count("refused the key"), len(model.requests)) == (1, 1) and "that failed" not in page
    press(owner, "start")
    run_jobs()
    assert written(owner) == 3


def test_a_failed_pair_is_held_until_it_is_retried_or_given_the_general_rubric(owner_of, model):
    owner, model.script = owner_of(2), [REFUSAL] * 2
    person = Person(owner.study, "ann")
    run_jobs()
    run_jobs()
    assert owner.get("rubrics/").text.count("Not this one.") == 2 and person.next() is None
    press(owner, "general", job=failures(owner.study).first().public_id)
    assert person.vote()["rubric"]["kind"] == "general"
    press(owner, "retry")
    run_jobs()
    assert person.vote()["rubric"]["kind"] == "context" and "that failed" not in owner.get("rubrics/").text


def test_a_failure_goes_once_its_rubric_is_imported(owner_of, model):
    owner, model.script = owner_of(rubric="weighted"), [REFUSAL]
    run_jobs()
    import_records(owner.study, [{"query": "What of topic 0?"} | weighted_reply()])
    assert written(owner) == 1 and not failures(owner.study)


def test_changing_to_the_general_rubric_withdraws_jobs_and_failures(owner_of, model):
    owner, model.script = owner_of(3), [REFUSAL, {"status": 401}]
    run_jobs()
    change_protocol(owner.study, None, {"rubric": "general"})
    run_jobs()
    assert not runs.jobs_of(owner.study).exists() and len(model.requests) == 2


def test_changing_the_model_hands_it_the_waiting_jobs(owner_of, second_model):
    owner = owner_of(3)
    scheduler.sweep()
    change_protocol(owner.study, None, {"rubric_model": "second"})
    run_jobs()
    assert list(owner.study.rubrics.values_list("model", flat=True)) == ["other"] * 3
