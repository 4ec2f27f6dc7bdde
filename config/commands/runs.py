"""What the commands that start runs share: the estimate, the budget and the outcome."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from config.commands import say
from pairmark.errors import UserError, parsed
from pairmark.llm.usage import amount

if TYPE_CHECKING:
    from pairmark.client import Study
    from pairmark.wire.runs import Outcome, Placed, RunStatus


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    budget = click.option(
        "--budget", type=click.FloatRange(0, 1e15), help="For each run: money if its model has prices, else tokens."
    )
    return budget(click.option("--dry-run", is_flag=True, help="Only print the estimate.")(command))


def carry_out(
    study: Study,
    runs: Sequence[Mapping[str, object]],
    budget: float | None,
    dry_run: bool,
    tell_more: Callable[[Outcome], None] = lambda outcome: None,
) -> None:
    """`runs` have the fields of `Ordered`."""
    from pairmark.wire.runs import Order, Outcome, Placed

    placed = study.call("POST", "orders/", Placed, parsed(Order, {"runs": runs, "budget": budget, "dry_run": dry_run}))
    _tell_estimates(placed, click.echo if dry_run else say)
    if placed.ticket is None:
        say("This was a dry run: nothing was added or spent.")
        return
    stopped = study.follow(placed.ticket)
    for run in placed.runs if stopped else []:
        study.send("POST", f"runs/{run.id}/", {"action": "pause"})
    outcome = study.call("GET", "orders/outcome/", Outcome, placed.ticket)
    causes = [stopped, *map(_tell_outcome, outcome.runs), outcome.held]
    tell_more(outcome)
    if cause := " ".join(dict.fromkeys(filter(None, causes))):
        raise UserError(f"{cause} What is done is kept, and will not be done again.")


def _tell_estimates(placed: Placed, tell: Callable[[str], None]) -> None:
    guesses = {f"{each.name}: {each.missing} to do,": each.estimate for each in placed.runs}
    for about, guess in (guesses | {"Their rubrics:": placed.rubrics}).items():
        if guess:
            cost = "" if guess.cost is None else f", costing about {amount(guess.cost)}"
            tell(f"{about} about {guess.tokens_in:,} tokens in and {guess.tokens_out:,} out{cost}.")


def _tell_outcome(run: RunStatus) -> str:
    """Returns what kept the run from finishing, if anything did."""
    click.echo(f"{run.name}: {run.done} done, {run.failed} failed, {run.missing or 0} to do")
    if run.why_idle:
        say(f"  {run.why_idle}")
    if run.budget is not None:
        spent, budget = (amount(each, run.in_money) for each in (run.spent, run.budget))
        say(f"  Spent {spent} of a budget of {budget}, which holds until --budget changes it.")
    if run.lost_calls:
        say(f"  Calls whose replies never came, counted at the most that they can cost: {run.lost_calls}")
    for failure in run.failures:
        say(f"  {' '.join(failure.about.split())[:60]}: {failure.error}")
    return (run.message if run.left else "") or ("Some failed." if run.has_failed else "")
