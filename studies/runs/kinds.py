from dataclasses import dataclass

from pairmark.jobs.kinds import Kind, Payload

_HANDLERS = ("subject_job", "subject_failed", "run_finished", "run_halted")


@dataclass(frozen=True)
class RunKind(Kind[Payload]):
    """Its jobs are a plan's subjects, one each."""

    plan: str = ""


def declare_plan(name: str, plan: str, *traits: str) -> RunKind:
    """`plan` is the path of a `Plan`, whose `kind` is `name`."""
    handler, after_failure, after_run, after_halt = (f"studies.runs.plans.{each}" for each in _HANDLERS)
    return RunKind(name, handler, Payload, traits, after_failure, after_run, after_halt, plan)
