"""Whole runs against each provider's stand-in."""

import pytest

from pairmark.jobs.models import Run
from pairmark.llm.models import Call
from tests.support import providers
from tests.support.providers import PROVIDERS
from tests.support.studies import import_records, pair_record, run_all_jobs


def in_the_ledger():
    return sorted(Call.objects.values_list("tokens_in", "tokens_out", "cache_read"))


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.lengthy
def test_rubrics_a_judge_and_reports_finish_through_its_errors_and_the_ledger_equals_its_log(
    provider, serving, labelled
):
    server, owner = serving(provider), labelled(rubric="context")
    import_records(owner.study, [pair_record(9)])
    import_records(owner.study, [{"query": "Tides?"}], "queries.jsonl")

    server.script = [dict(each) for each in server.troubles]
    run_all_jobs()
    assert "p9" in [each["pair_id"] for each in owner.exported("rubrics")]
    for path in ("judges", "systems"):
        server.script = [dict(each) for each in server.troubles]
        run = owner.start(path)
        assert (run["failed"], run["missing"], server.script) == (0, 0, [])
    assert owner.study.queries.get(text="Tides?").reports.get().text.startswith("# On Tides?")
    assert all(each["choice"] for each in owner.exported("verdicts"))
    assert in_the_ledger() == sorted(server.billed)
    assert sum(run.tokens_in + run.tokens_out for run in Run.objects.all()) == sum(
        sum(each[:2]) for each in server.billed
    )


@pytest.mark.parametrize("provider", PROVIDERS[:-1])
@pytest.mark.lengthy
def test_an_account_without_credit_pauses_the_run_and_fails_nothing(provider, serving, labelled):
    server, owner = serving(provider), labelled()
    server.script = [server.out_of_credit]
    run = owner.start("judges")
    assert (run["state"], run["failed"]) == ("paused", 0) and "no quota left" in run["message"]
    assert owner.start("judges")["done"] == 2


@pytest.mark.parametrize("provider", [providers.OpenRouter, providers.Azure])
def test_a_moderated_prompt_fails_alone_and_is_no_verdict_of_the_judges(provider, serving, labelled):
    server, owner = serving(provider), labelled()
    server.script = [server.moderated]
    run = owner.start("judges")
    assert (run["done"], run["failed"]) == (1, 1) and "moderation" in run["failures"][0]["error"]
    assert len(owner.exported("verdicts")) == 2, "One pair, in both orders"


@pytest.mark.parametrize("provider", PROVIDERS[:-1])
@pytest.mark.lengthy
def test_scorers_read_a_report_from_the_cache_and_pay_less_for_it(provider, serving, labelled):
    server, owner = serving(provider, input_price=1e6, cached_input_price=1e5), labelled()
    for source in ("none", "general"):
        (run,) = owner.send("post", "scorers", settings={"source": source})["runs"]
        owner.send("post", f"runs/{run['id']}", action="start")
    run_all_jobs()
    assert sorted(cached > 1900 for _sent, _made, cached in server.billed) == [False] * 4 + [True] * 4
    assert in_the_ledger() == sorted(server.billed)
    sent, cached = (sum(each[at] for each in server.billed) for at in (0, 2))
    fee = server.cache_written / 4
    spent = sum(owner.send("get", f"runs/{run.public_id}")["spent"] for run in Run.objects.all())
    assert spent == pytest.approx(sent - 0.9 * cached + fee) and bool(fee) == (provider is providers.Anthropic)


def test_a_scorer_that_runs_alone_pays_no_fee_for_caching(serving, labelled):
    serving(providers.Anthropic)
    assert labelled().start("scorers")["done"] == 4
    assert not Call.objects.filter(cache_written__gt=0).exists()
