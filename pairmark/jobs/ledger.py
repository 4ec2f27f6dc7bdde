"""Writing calls into the ledger, and keeping the totals of their runs and accounts in step with it."""

from collections.abc import Iterable
from dataclasses import asdict, astuple

from django.db.models import QuerySet

from pairmark import db
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import LOCK
from pairmark.llm.messages import Completion
from pairmark.llm.models import Account, Call
from pairmark.llm.usage import Bill, Usage
from pairmark.saving import assign
from pairmark.text import storable


def in_flight() -> QuerySet[Call]:
    return Call.objects.filter(state=Call.SENT)


def _recount(call: Call, usage: Usage, bill: Bill) -> None:
    """Have the totals count this for the call. They leave out a call while it is in flight."""
    stored = Call.objects.filter(pk=call.pk).defer("text").first()
    counted = stored if stored and stored.state != Call.SENT else Call()
    more, more_billed = usage - counted.usage, bill - counted.bill
    if more == Usage():
        return
    name = (stored or call).model  # Its run may have moved to another name meanwhile.
    account = Account.objects.get_or_create(scope=call.scope, model=name)[0]
    assign(account, **asdict(account.usage + more), billed=asdict(account.bill + more_billed))
    for run in Run.objects.filter(pk=call.run_id or 0):
        tokens = run.tokens | {name: astuple(run.usage.get(name, Usage()) + more)}
        assign(run, tokens=tokens, billed=run.billed | {name: asdict(run.bill_for(name) + more_billed)})


def settle(call: Call, completion: Completion, bill: Bill) -> None:
    """Also for a reply that comes after its call was written off."""
    with db.writing(LOCK):
        _recount(call, completion.usage, bill)
        reply = {"text": storable(completion.text), "sources": completion.sources.stored}
        assign(call, state=completion.ending.value, **reply, **asdict(completion.usage), billed=asdict(bill))
        Run.objects.filter(pk=call.run_id or 0, state=Run.State.RUNNING).exclude(message="").update(message="")


def strike(call: Call) -> None:
    """For one that the server never got, or answered with an error."""
    with db.writing(LOCK):
        _recount(call, Usage(), Bill())
        Call.objects.filter(pk=call.pk).delete()


def write_off(calls: Iterable[Call]) -> None:
    """Nobody knows what these cost, so each counts as the most that it can have."""
    for call in calls:
        with db.writing(LOCK):
            if in_flight().filter(pk=call.pk).exists():
                _recount(call, call.usage, call.bill)
                assign(call, state=Call.LOST)


def write_off_orphans() -> None:
    """Those whose job was deleted under them."""
    write_off(in_flight().exclude(job__in=Job.objects.filter(state=Job.State.RUNNING).values("public_id")))
