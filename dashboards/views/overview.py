from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.views.own_work import own_page
from dashboards.next_steps import needs, steps
from dashboards.panels.cells import KAPPA, estimate
from dashboards.panels.charts import day_bars, state_bar
from dashboards.progress import may_be_alone, why_no_labels
from dashboards.schema import Progress
from dashboards.snapshots import serve_progress, serve_results
from dashboards.views.match_ups import Told
from pairmark.jobs.queue import worker_alive
from studies.access import page_for
from studies.membership import team
from studies.models import Member, Role, Standing, Study, Tally

ANSWERS_SHOWN = 6


def _results(study: Study, progress: Progress) -> dict[str, object]:
    results = serve_results(study).data if progress["total"] else None
    answers = results["answers"] if results else []
    standings = [each.shown_standing for each in team(study).filter(role=Role.ANNOTATOR)]
    return {
        "answers": [Told(study, each) for each in answers[:ANSWERS_SHOWN]],
        "match_ups": len(answers),
        "lacks_match_ups": results is not None and not answers,
        "kappa": results and results["kappa"] and estimate(results["kappa"], KAPPA),
        "active": standings.count(Standing.ACTIVE),
        "annotators": len(standings),
        "ruled": Tally.objects.of(study).filter(reviewed=True, decided_by="ruling").count(),
    }


@page_for(Member.ROLES)
def study_home(request: HttpRequest, member: Member) -> HttpResponse:
    if member.is_viewer and member.study.protocol.compares:
        return redirect("match-ups", member.study.slug)
    if member.is_viewer:
        return redirect("statistics", member.study.slug, "agreement")
    if not member.manages:
        return own_page(request, member)
    study, served = member.study, serve_progress(member.study)
    context: dict[str, object] = {"served": served, "worker_alive": worker_alive()}
    if progress := served.data:
        path, has_votes = steps(study, progress), progress["votes_cast"] or progress["votes_imported"]
        context |= {"progress": progress, "steps": path, "next_step": next(step for step in path if not step.done)}
        context |= {"needs": needs(study, progress), "states": state_bar(progress), "days": day_bars(progress)}
        context |= _results(study, progress) | {"has_votes": has_votes}
        if progress["votes_cast"] and not progress["states"]["decided"] and not study.protocol.compares:
            context |= {"why": why_no_labels(study), "may_be_alone": may_be_alone(study)}
    return render(request, "dashboards/overview.html", context)
