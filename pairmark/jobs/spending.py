"""What has been spent, and letting a call start only within its run's budget and the operator's caps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _

from pairmark.errors import StopRun
from pairmark.jobs.ledger import in_flight
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from pairmark.llm.catalog import Model
from pairmark.llm.models import Account, Call
from pairmark.llm.usage import Bill, Usage, amount


def in_money(run: Run) -> bool:
    """Its budget and spend are in money if its own model has or had prices, unless the budget was set before those."""
    model = catalog.usable().get(run.model)
    is_priced = bool(model and model.priced) or bool(run.bill_for(run.model).money)
    return is_priced and not (run.budget is not None and run.budget_in_tokens)


def _cost(money: bool, usage: Iterable[tuple[str, Usage]]) -> float:
    """Of usage by model, at present prices."""
    if not money:
        return sum(each.total for _name, each in usage)
    priced = {name: model for name, model in catalog.usable().items() if model.priced}
    return sum(priced[name].cost(each) for name, each in usage if name in priced)


def spent(run: Run) -> float:
    """At the prices of the time. What had none then counts at the present ones."""
    if not in_money(run):
        return _cost(False, run.usage.items())
    unbilled = [(name, usage - run.bill_for(name).usage) for name, usage in run.usage.items()]
    return sum(run.bill_for(name).money for name in run.billed) + _cost(True, unbilled)


def spent_on(model: Model, accounts: Sequence[Account]) -> float:
    usage = sum((account.usage for account in accounts), Usage())
    bill = sum((account.bill for account in accounts), Bill()) if model.priced else Bill()
    return bill.money + model.cost(usage - bill.usage)


class _Limit(NamedTuple):
    room: float
    in_money: bool
    calls: Q
    refusal: str


def _limits(model: Model, scope: str, run: Run | None) -> Iterator[_Limit]:
    def cap(most: float, is_money: bool, accounts: Sequence[Account], calls: Q, refusal: str) -> _Limit:
        if is_money and not model.priced:
            problem = _("This study's cap is in money, and model “%(name)s” has no prices. An admin can change it.")
            raise StopRun(problem % {"name": model.name})
        used = spent_on(model, accounts) if is_money else sum(account.usage.total for account in accounts)
        said = {"name": model.name, "spent": amount(used, is_money), "cap": amount(most, is_money)}
        return _Limit(most - used, is_money, calls & Q(model=model.name), refusal % said)

    accounts = Account.objects.filter(model=model.name)
    if model.cap is not None:
        refusal = _("The cap on model “%(name)s” does not cover another call. An admin can raise it.")
        yield cap(model.cap, model.priced, list(accounts), Q(), refusal)
    own = accounts.filter(scope=scope).first() or Account()
    if (most := model.study_cap if own.cap is None else own.cap) is not None:
        refusal = _(
            "This study's cap on model “%(name)s” does not cover another call: %(spent)s of %(cap)s is spent. "
            "An admin can raise it."
        )
        yield cap(most, own.is_capped_in_money(model.priced), [own], Q(scope=scope), refusal)
    if run and run.budget is not None:
        if in_money(run) and not model.priced:
            raise StopRun(_("The budget is in money, and model “%(name)s” has no prices.") % {"name": model.name})
        refusal = _("The budget does not cover another call. Raise it to go on.")
        yield _Limit(run.budget - spent(run), in_money(run), Q(run=run), refusal)


def has_room(call: Call, model: Model, run: Run | None) -> bool:
    """Whether every limit holds even if each call in flight costs the most that it can. Call inside the jobs' lock."""
    fits = True
    for limit in _limits(model, call.scope, run):
        needed = _cost(limit.in_money, [(call.model, call.usage)])
        if needed > limit.room:
            raise StopRun(limit.refusal)
        others = [(each.model, each.usage) for each in in_flight().filter(limit.calls)]
        fits &= needed + _cost(limit.in_money, others) <= limit.room
    return fits
