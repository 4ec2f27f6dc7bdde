"""Several runs, of any package's kinds, that are added, started and followed together, as the commands do."""

from collections.abc import Callable
from typing import Literal

from django.db.models import Max, Q
from django.utils.translation import gettext as _

from candidates import eligibility
from candidates.composing import SystemOptions
from candidates.jobs import ADVANCE, QUERY_SCREEN, REPORT_SCREEN
from candidates.query_making import MakerOptions, add_query_maker
from candidates.screening import add_screen
from candidates.stages import rubrics_to_come
from candidates.writing import active_writers, add_system
from comparisons.themes import add_theme_finder
from judging.pairwise import JudgeChoice, add_judge
from judging.probes import ProbeOptions, add_probe_writer
from judging.scoring import ScorerOptions, add_scorer
from pairmark import db
from pairmark.errors import UserError, parsed, with_flags
from pairmark.jobs.foreground import pace_of
from pairmark.jobs.kinds import with_trait
from pairmark.jobs.models import Job, Run
from pairmark.llm import catalog
from pairmark.wire.base import In
from pairmark.wire.runs import Order, Ordered, Outcome, Pace, Placed, Ticket
from rubrics.jobs import RUBRIC
from rubrics.runs import steer_writer
from studies.jobs import Trait
from studies.models import Member, Study
from studies.runs.api import run_status
from studies.runs.plans import named_runs, plan_of
from studies.runs.steering import steer


class _Screened(In):
    of: Literal["queries", "reports"]


def _add(study: Study, actor: Member | None, run: Ordered) -> list[Run]:
    named = (study, actor, run.model, run.name)
    adders: dict[str, Callable[[], list[Run]]] = {
        "judge": lambda: [add_judge(*named, parsed(JudgeChoice, run.settings))],
        "scorer": lambda: list(add_scorer(*named, parsed(ScorerOptions, run.settings))),
        "probe-writer": lambda: [add_probe_writer(*named, parsed(ProbeOptions, run.settings))],
        "system": lambda: [add_system(*named, parsed(SystemOptions, run.settings))],
        "screen": lambda: [add_screen(study, actor, parsed(_Screened, run.settings).of, run.model)],
        "query-maker": lambda: [add_query_maker(*named, parsed(MakerOptions, run.settings))],
        "theme-finder": lambda: [add_theme_finder(study, actor, run.model)],
    }
    return adders[run.kind]()


def _add_all(study: Study, actor: Member | None, order: Order) -> list[Run]:
    runs = [run for each in order.runs for run in _add(study, actor, each)]
    if _make_pairs(runs):
        if not eligibility.originals(study).exists():
            problem = _("The study has no queries outside files of pairs. Import some.")
            raise UserError(with_flags(problem, f"pairmark import {study.slug} FILE"))
        # A screen that was added earlier still stands between the queries and their pairs.
        first, last = (eligibility.active(study, kind) for kind in (QUERY_SCREEN, REPORT_SCREEN))
        runs = [*first, *(run for run in runs if run not in last), *last]
    return list(dict.fromkeys(runs))


def _make_pairs(runs: list[Run]) -> bool:
    return any(run.kind in with_trait(Trait.MAKES_PAIRS) for run in runs)


def _lead_to_rubrics(study: Study, runs: list[Run]) -> bool:
    return _make_pairs(runs) and study.protocol.needs_model and study.protocol.auto_rubrics


def _estimated(study: Study, runs: list[Run]) -> Placed:
    rubrics = rubrics_to_come(study) if _lead_to_rubrics(study, runs) else None
    return Placed(runs=[run_status(run, study) for run in runs], rubrics=rubrics, ticket=None)


def place_order(study: Study, actor: Member | None, order: Order) -> Placed:
    """All of the runs are added, or none."""
    if order.dry_run:
        with study.rehearsing():
            return _estimated(study, _add_all(study, actor, order))
    with study.writing():
        runs = _add_all(study, actor, order)
        for run in runs:
            plan_of(run, study).refuse_if_unready()
    placed, last_pair = _estimated(study, runs), study.pairs.aggregate(pk=Max("pk", default=0))["pk"]
    placed.ticket = Ticket(runs=",".join(run.public_id for run in runs), last_pair=last_pair, pairs=study.pairs.count())
    if order.budget is not None and _lead_to_rubrics(study, runs):
        steer_writer(study, actor, "start", order.budget)
    for run in runs:
        steer(study, actor, run, "start", run.budget if order.budget is None else order.budget)
    return placed


class Work:
    """The jobs of an order, with what follows from new reports: pairing, and the rubrics."""

    def __init__(self, study: Study, ticket: Ticket) -> None:
        self.study, self.ticket, wanted = study, ticket, ticket.runs.split(",")
        self.runs = sorted(named_runs(study).filter(public_id__in=wanted), key=lambda run: wanted.index(run.public_id))
        self.to_rubrics = _lead_to_rubrics(study, self.runs)
        kinds = [kind.name for kind, due in ((ADVANCE, _make_pairs(self.runs)), (RUBRIC, self.to_rubrics)) if due]
        self.following = Q(scope=study.scope, kind__in=kinds)
        self.jobs = Q(run__in=self.runs) | self.following

    def pace(self) -> Pace:
        with db.snapshot():
            pace = pace_of(self.jobs)
            is_due = self.to_rubrics and Study.objects.filter(pk=self.study.pk, rubrics_due=True).exists()
        pace.is_busy |= is_due and self.study.protocol.rubric_model in ("", *catalog.usable())
        return pace

    def outcome(self) -> Outcome:
        study, systems = self.study, active_writers(self.study)
        held = Run.objects.filter(self.following, jobs__state=Job.State.HELD).values_list("message", flat=True)
        return Outcome(
            runs=[run_status(run, study) for run in self.runs],
            held=held.first() or "",
            pairs_withdrawn=self.ticket.pairs - study.pairs.filter(pk__lte=self.ticket.last_pair).count(),
            behind=[each.run.name for each in systems if each.lacking().exists()],
            has_systems=bool(systems),
        )
