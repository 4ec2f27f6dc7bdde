"""What the overview tells the owner to do next."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.notes import unread_by_owners, unread_page
from dashboards.schema import Progress
from pairmark.jobs import queue
from pairmark.jobs.models import Job, Run
from pairmark.jobs.waiting import Wait, wait_of
from pairmark.llm import catalog
from rubrics.models import Rubric
from rubrics.writing import failures
from studies.blinding import unseen_findings
from studies.membership import team
from studies.models import Role, Standing, Study
from studies.runs.plans import plan_of


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    advice: str
    url: str


def steps(study: Study, progress: Progress) -> list[Step]:
    def step(title: str, done: object, advice: str, page: str) -> Step:
        return Step(title, bool(done), advice, reverse(page, args=[study.slug]))

    model = _("Have the model write the rubrics that pairs are waiting for.")
    if not catalog.usable():
        model = _("This study's rubrics need a model. Configure one, import rubrics, or use the general rubric.")
    prepared = progress["total"] > progress["waiting_for_rubric"]
    invited = team(study).exclude(role__in=[Role.OWNER, Role.VIEWER]).exists() or study.protocol.votes_per_pair == 1
    compares = study.protocol.compares
    decided = progress["states"]["decided"]
    to_import = _("Import pairs, one file of reports for each system, or queries.")
    if compares:
        to_import = _("Import one file of reports for each system that you want to compare.")
    first = step(_("Import"), progress["total"], to_import, "import")
    if not progress["total"] and study.queries.filter(batch__published=True).exists():
        first = step(
            _("Generate"), False, _("Have models write reports for the queries, or import more reports."), "generate"
        )
    last = step(_("Export"), False, _("Download the labels, at any time."), "export")
    voted = decided and not (progress["votes_wanted"] or progress["states"]["split"])
    if compares:
        last = step(
            _("Answer"), False, _("Read the answer and the reasons for it, or import the next system."), "match-ups"
        )
        voted = progress["total"] and not progress["votes_wanted"]
    advice, page = _("Annotators vote in the workspace. You can vote too."), "work"
    if progress["backlog"] and not progress["votes_wanted"]:
        advice, page = _("The votes are in. An adjudicator, or you, can now rule."), "adjudicate"
    return [
        first,
        *([step(_("Model"), prepared, model, "rubrics")] if study.protocol.needs_model else []),
        step(
            _("Invite"), invited or decided, _("Invite annotators. Each gets a link; no mail server is needed."), "team"
        ),
        step(_("Label"), voted, advice, page),
        last,
    ]


Need = tuple[str, int | None, str]
"""A sentence, a count if it has one, and where to go."""


def _run_needs(study: Study) -> Iterator[Need]:
    """Runs that are stopped, stuck or have failures. The rubric writer's failures are counted apart."""
    troubled = Job.objects.filter(run=OuterRef("pk"), state__in=[*Job.UNFINISHED, Job.State.FAILED])
    for run in Run.objects.filter(Exists(troubled), scope=study.scope).exclude(state=Run.State.CANCELLED):
        plan = plan_of(run, study)
        title, progress = f"{plan.title} {run.name}".strip(), queue.progress(run)
        wait = wait_of(run, plan.is_slow) if progress.left and run.state == Run.State.RUNNING else Wait()
        cause = run.message or (wait.cause if wait.is_long else "")
        yield f"{title}: {cause}", bool(cause and progress.left), plan.page
        if run.name:
            yield _("Failures in %(run)s") % {"run": title}, progress.failed, plan.page


def needs(study: Study, progress: Progress, with_runs: bool = True) -> list[Need]:
    standings = dict(team(study).values_list("standing").annotate(Count("pk")))
    held = Rubric.objects.of(study).filter(current=True).exclude(status=Rubric.Status.READY)
    statuses = dict(held.values_list("status").annotate(Count("pk")))
    jobs_wait = Job.objects.filter(scope=study.scope, state=Job.State.QUEUED).exists() or study.rubrics_due
    no_worker = jobs_wait and progress["waiting_for_rubric"] and not queue.worker_alive()
    unseen, without_a_rubric = unseen_findings(study), progress["stranded_for_a_rubric"]
    found: list[Need] = [
        (_("No worker is running, so jobs are waiting. Start “pairmark worker”."), bool(no_worker), "rubrics"),
        *(_run_needs(study) if with_runs else []),
        (_("Signs that could give a system away"), len(unseen.giveaways), "blinding"),
        *(
            (_("Figures of %(system)s that show as missing") % {"system": system}, count, "blinding")
            for system, count in unseen.missing_figures.items()
        ),
        (_("Rubrics that failed"), failures(study).count(), "rubrics"),
        (_("Rubrics to approve"), statuses.get(Rubric.Status.UNAPPROVED), "rubrics"),
        (_("Rubrics that annotators sent back"), statuses.get(Rubric.Status.SENT_BACK), "rubrics"),
        (_("Paused annotators"), standings.get(Standing.PAUSED), "team"),
        (_("Calibration near misses to decide"), standings.get(Standing.REVIEW), "team"),
        (_("Annotators who did not pass calibration"), standings.get(Standing.FAILED), "team"),
        (_("Pairs waiting for an adjudicator"), progress["backlog"], "adjudicate"),
        (_("Pairs that wait for a rubric which nothing is writing"), without_a_rubric, "rubrics"),
        (_("Pairs that nobody in the team can advance"), progress["stranded"] - without_a_rubric, "stranded"),
        (_("Annotators who are running out of seeds"), progress["short_of_seeds"], "gold"),
        (_("Gold pairs that most good annotators miss"), progress["doubtful_gold"], "gold"),
    ]
    linked = [(text, count, reverse(page, args=[study.slug])) for text, count, page in found]
    unread = unread_by_owners(study).count()
    linked.append((_("Notes and disputes from annotators"), unread, unread_page(study)))
    return [(text, None if count is True else count, url) for text, count, url in linked if count]
