"""Writing calls into the ledger, and keeping the totals of their runs and accounts in step with it."""

from collections.abc import Iterable
from dataclasses import asdict, astuple

from django.db.models import QuerySet

from pairmark import db
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import LOCK
from pairmark.llm.messages import Completion
from pairmark.llm.models import Account, Call
from pairmark.llm.usage import Usage
from pairmark.saving import assign
from pairmark.text import storable


def in_flight() -> QuerySet[Call]:
    return Call.objects.filter(state=Call.SENT)


def _recount(call: Call, usage: Usage) -> None:
    """Have the totals count `usage` for this call. They leave out a call while it is in flight."""
    stored = Call.objects.filter(pk=call.pk).defer("text").first()
    more = usage - stored.usage if stored and stored.state != Call.SENT else usage
    if more == Usage():
        return
    account = Account.objects.get_or_create(scope=call.scope, model=call.model)[0]
    assign(account, **asdict(account.usage + more))
    for run in Run.objects.filter(pk=call.run_id or 0):
        assign(run, tokens=run.tokens | {call.model: astuple(run.usage.get(call.model, Usage()) + more)})


def settle(call: Call, completion: Completion) -> None:
    """Also for a reply that comes after its call was written off."""
    with db.writing(LOCK):
        _recount(call, completion.usage)
        reply = {"text": storable(completion.text), "sources": completion.sources.stored}
        assign(call, state=completion.ending.value, **reply, **asdict(completion.usage))
        Run.objects.filter(pk=call.run_id or 0, state=Run.State.RUNNING).exclude(message="").update(message="")


def strike(call: Call) -> None:
    """For one that the server never got, or answered with an error."""
    with db.writing(LOCK):
        _recount(call, Usage())
        Call.objects.filter(pk=call.pk).delete()


def write_off(calls: Iterable[Call]) -> None:
    """Nobody knows what these cost, so each counts as the most that it can have."""
    for call in calls:
        with db.writing(LOCK):
            if in_flight().filter(pk=call.pk).exists():
                _recount(call, call.usage)
                assign(call, state=Call.LOST)


def write_off_orphans() -> None:
    """Those whose job was deleted under them."""
    write_off(in_flight().exclude(job__in=Job.objects.filter(state=Job.State.RUNNING).values("public_id")))
