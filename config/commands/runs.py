"""What the commands that start runs share: the estimate, the budget and the outcome."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from config.commands import say
from pairmark.errors import UserError
from pairmark.llm.usage import amount

if TYPE_CHECKING:
    from pairmark.jobs.models import Run
    from studies.models import Study
    from studies.runs.status import Status


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    budget = click.option(
        "--budget", type=click.FloatRange(0, 1e15), help="For each run: money if its model has prices, else tokens."
    )
    return budget(click.option("--dry-run", is_flag=True, help="Only print the estimate.")(command))


def carry_out(
    study: "Study", add_runs: Callable[[], Sequence["Run"]], budget: float | None, dry_run: bool, to_pairs: bool = False
) -> None:
    """`to_pairs` also does what follows from new reports: pairing, and the rubrics."""
    from django.db import transaction
    from django.db.models import Q

    from candidates.jobs import ADVANCE
    from pairmark.jobs.foreground import work_through
    from pairmark.jobs.models import Job, Run
    from pairmark.jobs.queue import pause_run
    from rubrics.jobs import RUBRIC
    from rubrics.runs import start_due_runs, steer_writer
    from studies.runs.status import status_of
    from studies.runs.steering import steer

    to_rubrics = to_pairs and study.protocol.needs_model and study.protocol.auto_rubrics
    if dry_run:
        with study.writing():
            _tell_estimates(study, add_runs(), to_rubrics, click.echo)
            transaction.set_rollback(True)
        say("This was a dry run: nothing was added or spent.")
        return
    _tell_estimates(study, runs := add_runs(), to_rubrics, say)
    if to_rubrics and budget is not None:
        steer_writer(study, None, "start", budget)
    for run in runs:
        steer(study, None, run, "start", run.budget if budget is None else budget)
    kinds = [kind.name for kind, wanted in ((ADVANCE, to_pairs), (RUBRIC, to_rubrics)) if wanted]
    following = Q(scope=study.scope, kind__in=kinds)
    stopped = work_through(Q(run__in=runs) | following, start_due_runs if to_rubrics else lambda: None, say)
    for run in runs if stopped else []:
        pause_run(run)
    causes = [stopped, *(_tell_outcome(status_of(Run.objects.get(pk=run.pk), study)) for run in runs)]
    causes += Run.objects.filter(following, jobs__state=Job.State.HELD).values_list("message", flat=True)[:1]
    if cause := " ".join(dict.fromkeys(filter(None, causes))):
        raise UserError(f"{cause} What is done is kept, and will not be done again.")


def _tell_estimates(study: "Study", runs: Sequence["Run"], of_rubrics: bool, tell: Callable[[str], None]) -> None:
    from candidates.stages import rubrics_to_come
    from studies.runs.status import status_of

    statuses = [status_of(run, study) for run in runs]
    guesses = {f"{each.run.name}: {each.missing} to do,": each.estimate for each in statuses}
    for about, guess in (guesses | {"Their rubrics:": rubrics_to_come(study) if of_rubrics else None}).items():
        if guess:
            cost = "" if guess.cost is None else f", costing about {amount(guess.cost)}"
            tell(f"{about} about {guess.tokens_in:,} tokens in and {guess.tokens_out:,} out{cost}.")


def _tell_outcome(status: "Status") -> str:
    """Returns what kept the run from finishing, if anything did."""
    run, progress = status.run, status.progress
    click.echo(f"{run.name}: {progress.done} done, {progress.failed} failed, {status.missing or 0} to do")
    if status.why_idle:
        say(f"  {status.why_idle}")
    if run.budget is not None:
        spent, budget = (amount(each, status.in_money) for each in (status.spent, run.budget))
        say(f"  Spent {spent} of a budget of {budget}, which holds until --budget changes it.")
    if status.lost_calls:
        say(f"  Calls whose replies never came, counted at the most that they can cost: {status.lost_calls}")
    for failure in status.failures:
        say(f"  {' '.join(failure.about.split())[:60]}: {failure.error}")
    # A judge's or scorer's odd unusable reply is a result.
    failed = progress.failed > (status.plan.unanswered() if progress.done else 0)
    return (run.message if progress.left else "") or ("Some failed." if failed else "")
