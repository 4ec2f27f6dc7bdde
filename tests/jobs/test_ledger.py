"""Every call is in the ledger, whichever model and step it was for, and none is paid for twice."""

import pytest
from pydantic import BaseModel

from pairmark.errors import StopRun
from pairmark.jobs import ledger, spending
from pairmark.jobs.calling import Caller
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import move_run
from pairmark.llm import catalog
from pairmark.llm.asking import Question
from pairmark.llm.models import Account, Call
from tests.support.studies import Person, make_study, run_jobs

pytestmark = pytest.mark.django_db
ESSAY = [{"role": "user", "content": "Write."}]


class Ping(BaseModel):
    ok: bool


def ping(edition=""):
    return Question("JSON only.", 'Say {"ok": true}', Ping, edition=edition)


def job_of(run, key="one"):
    return Job.objects.create(scope=run.scope, run=run, kind="judge", key=key, channel=f"model:{run.model}")


def write_models(settings, model, **prices):
    tables = (
        f'[{name}]\nbase_url = "{model.url}"\nmodel = "{name}"\ninput_price = {price}\n'
        for name, price in prices.items()
    )
    (settings.DATA_DIR / "models.toml").write_text("".join(tables))


@pytest.fixture
def run(model, models):
    models()
    return Run.objects.create(scope="test", kind="judge", model="default")


def test_a_valid_reply_is_paid_for_once_unless_a_new_edition_is_asked_for(run, model):
    assert Caller(job_of(run)).ask(ping()) == Caller(job_of(run, "two")).ask(ping()) and len(model.requests) == 1
    Caller(job_of(run, "three")).ask(ping("2"))
    assert len(model.requests) == 2


def test_a_reply_that_needed_repair_is_in_the_ledger_too(run, model):
    model.script = [{"content": "No JSON."}]
    Caller(job_of(run)).ask(ping(), "check")
    run.refresh_from_db()
    calls = list(run.calls.order_by("pk"))
    assert [(each.step, each.text, bool(each.question_hash)) for each in calls] == [
        ("check", "No JSON.", False),
        ("check", '{"ok":true}', True),
    ]
    assert run.tokens_in == sum(each.tokens_in for each in calls) > 0


def test_a_job_that_is_tried_again_keeps_its_prose_and_another_job_gets_its_own(run, model):
    model.script = [{"content": "First."}, {"content": "Second."}]
    job = job_of(run)
    written = [Caller(each).write(ESSAY, None).value for each in (job, job, job_of(run, "two"))]
    assert written == ["First.", "First.", "Second."] and Call.objects.count() == 2


def test_a_run_that_uses_two_models_pays_each_at_its_own_price(run, model, settings):
    write_models(settings, model, cheap=1e6, dear=5e6, free=0)
    Run.objects.update(model="cheap", budget=1e9)
    caller = Caller(job_of(Run.objects.get()))
    cheap, dear = caller.ask(ping()), caller.ask(ping(), "second opinion", catalog.find("dear"))
    assert spending.spent(Run.objects.get()) == cheap.usage.tokens_in + 5 * dear.usage.tokens_in
    with pytest.raises(StopRun, match="has no prices"):
        caller.ask(ping(), model=catalog.find("free"))


def test_what_was_spent_stays_when_a_price_changes_or_a_model_is_removed(run, model, settings):
    write_models(settings, model, cheap=1e6, dear=5e6)
    Run.objects.update(model="cheap")
    caller = Caller(job_of(Run.objects.get()))
    tokens = caller.ask(ping()).usage.tokens_in
    caller.ask(ping(), "second opinion", catalog.find("dear"))
    write_models(settings, model, cheap=2e6)
    Caller(job_of(Run.objects.get(), "two")).ask(ping("again"))
    assert spending.spent(Run.objects.get()) == (1 + 5 + 2) * tokens
    assert spending.spent_on(catalog.find("cheap"), Account.objects.filter(model="cheap")) == (1 + 2) * tokens
    write_models(settings, model)
    assert spending.spent(Run.objects.get()) == (1 + 5 + 2) * tokens


@pytest.mark.parametrize("written_off", [False, True])
def test_a_call_keeps_its_price_if_its_model_is_renamed_and_repriced_in_flight(
    run, model, settings, monkeypatch, written_off
):
    write_models(settings, model, old=1e6)
    Run.objects.update(model="old")
    settle = ledger.settle

    def late(*reply):
        if written_off:
            ledger.write_off(ledger.in_flight())
        write_models(settings, model, new=7e6)
        move_run(Run.objects.get(), "new")
        settle(*reply)

    monkeypatch.setattr(ledger, "settle", late)
    tokens = Caller(job_of(Run.objects.get())).ask(ping()).usage.tokens_in
    assert (
        spending.spent(Run.objects.get()) == spending.spent_on(catalog.find("new"), [Account.objects.get()]) == tokens
    )


def test_the_page_and_the_api_agree_on_the_spend_after_prices_change(model, monkeypatch):
    owner = Person(make_study(2, rubric="context"), "own", "owner")
    run_jobs()
    monkeypatch.setenv("PAIRMARK_LLM_INPUT_PRICE", "1000000")
    run = owner.send("get", "rubric-run")["run"]
    assert run["spent"] == run["tokens_in"] == owner.get("rubrics/").context["status"].spent > 0
