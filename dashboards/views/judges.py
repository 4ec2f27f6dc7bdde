from django.http import HttpRequest, HttpResponse

from dashboards.filters import Filters
from dashboards.panels import papers
from dashboards.panels.building import Builder
from dashboards.snapshots import is_small, serve_figures
from judging.pairwise import labelled
from judging.verdicts import has_judging_runs
from judging.views import render_runs
from studies.access import OWNERS, page_for
from studies.models import Member


@page_for(OWNERS)
def judges_page(request: HttpRequest, member: Member) -> HttpResponse:
    """The runs, under the papers' tables. By default those are on the test split, once it has a label."""
    study = member.study
    if not has_judging_runs(study):
        return render_runs(request, study)
    usual = "test" if labelled(study).filter(pair__query__split="test").exists() else "all"
    split = "" if request.GET.get("split", usual) == "all" else "test"
    served = serve_figures(study, Filters.parse({"split": split}))
    tables = papers.panels(Builder(study, served.data, public=False)) if served.data else []
    return render_runs(request, study, cards_follow=not is_small(study), served=served, tables=tables, split=split)
