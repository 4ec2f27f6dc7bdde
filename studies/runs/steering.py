"""Adding, starting and stopping a run."""

from typing import Literal

from django.utils.translation import gettext as _

from pairmark.errors import Conflict, UserError
from pairmark.jobs import queue
from pairmark.jobs.models import Job, Run
from pairmark.llm import catalog
from studies.events import Code, record
from studies.models import Member, Study
from studies.runs.plans import AnyPlan, Options, plan_of

Action = Literal["start", "pause", "cancel", "delete"]
MOST_OF_A_KIND = 50


def add_run(study: Study, actor: Member | None, plan: type[AnyPlan], model: str, name: str, options: Options) -> Run:
    """It spends nothing until it is started. Adding the same again returns the one that is there."""
    found = catalog.find(model)
    model, name, stored = found.name, name.strip() or found.name, options.model_dump(mode="json")
    if len(name) > 200 or "," in name:
        raise UserError(_("A name has up to 200 characters and no comma."))
    with study.writing():
        if known := plan.runs(study).filter(name__iexact=name).first():
            if (known.name, known.model, plan(known, study).options.model_dump(mode="json")) != (name, model, stored):
                raise Conflict(_("“%(name)s” exists with other settings. Choose another name.") % {"name": name})
            return known
        if plan.runs(study).count() >= MOST_OF_A_KIND:
            raise UserError(_("A study can have up to %(n)d runs of one kind.") % {"n": MOST_OF_A_KIND})
        record(study, actor, Code.RUN_ADDED, f"{plan.kind.name}: {name}")
        about = {"name": name, "model": model, "served_as": found.model, "settings": stored}
        return Run.objects.create(scope=study.scope, kind=plan.kind.name, state=Run.State.NEW, **about)


def other_names(run: Run) -> list[str]:
    """The configured models that a run can go on with, once its own is gone. Any other would mix two models' work."""
    models = catalog.usable()
    if run.model in models or not run.name:
        return []
    return [name for name, model in models.items() if run.served_as in ("", model.model)]


def go_on_with(run: Run, model: str) -> None:
    if model != run.model:
        if model not in other_names(run):
            raise UserError(_("A run can move only to the same model under a new name. Add another run instead."))
        queue.move_run(run, model)


def steer(study: Study, actor: Member | None, run: Run, action: Action, budget: float | None = None) -> None:
    """Starting also resumes, and retries what failed. Deleting takes the run's verdicts, scores or probes with it."""
    plan = plan_of(run, study)
    if action == "start":
        catalog.find(run.model)
        plan.refuse_if_unready()
        plan.clear_obstacle(actor)
        # Or the failures that paused it would pause it again before it got to the rest.
        last = plan.failed() if run.state == Run.State.PAUSED else ()
        queue.resume_run(run, budget)
        waiting = plan.waiting()
        run.jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]).delete()
        plan.enqueue((subject for subject in plan.missing() if subject not in waiting), last)
        record(study, actor, Code.RUN_STARTED, plan.label)
    elif action == "pause":
        queue.pause_run(run)
    elif action in ("cancel", "delete"):
        queue.cancel_run(run)
        if action == "delete":
            with study.writing():
                Run.objects.filter(pk=run.pk).delete()
                record(study, actor, Code.RUN_DELETED, f"{run.kind}: {run.name}")
        plan.gave_up(None)
