from django.http import HttpResponse, HttpResponseBase

from dashboards.filters import Filters
from dashboards.panels import all_panels
from dashboards.panels.text import as_text
from dashboards.paper import methods
from dashboards.progress import compute_progress
from dashboards.report import render_report
from dashboards.schema import Figures, Progress
from dashboards.snapshots import fresh_figures
from dashboards.viewing import checked, choices_for
from dashboards.views.statistics import paper_download
from pairmark.wire.base import Words
from studies.access import READERS
from studies.endpoints import call
from studies.finishing import finished_state
from studies.models import Member


@call("get", Filters, roles=READERS, costly=True)
def get_statistics(member: Member, filters: Filters) -> Figures:
    """Read every statistic, as `pairmark stats --json` prints it"""
    figures = fresh_figures(member.study, checked(filters, member))
    figures["choices"] = choices_for(figures, member)
    return figures


@call("get")
def get_progress(member: Member) -> Progress:
    """Read the overview's counts and estimates"""
    return compute_progress(member.study)


@call("get", Filters, roles=READERS, costly=True)
def download_report(member: Member, filters: Filters) -> HttpResponseBase:
    """Download the study report, one HTML file"""
    page = render_report(member.study, fresh_figures(member.study, checked(filters, member)))
    return HttpResponse(page, content_type="application/octet-stream")


@call("get", roles=READERS, costly=True)
def download_paper(member: Member) -> HttpResponseBase:
    """Download a zip of the methods paragraph, the guidelines, and every table and chart"""
    return paper_download(member.study)


@call("get", Filters, roles=READERS, costly=True)
def describe_statistics(member: Member, filters: Filters) -> Words:
    """Read the statistics as plain tables, as `pairmark stats` prints them"""
    figures = fresh_figures(member.study, checked(filters, member))
    return Words(text=as_text(all_panels(member.study, figures, public=member.is_viewer)))


@call("get", roles=READERS, costly=True)
def get_methods(member: Member) -> Words:
    """Read the methods paragraph, which is empty until a vote counts"""
    with finished_state(member.study):
        return Words(text=methods(member.study, fresh_figures(member.study, Filters())))
