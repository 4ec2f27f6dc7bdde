from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from dashboards.filters import MENUS, Filters
from dashboards.panels import SECTIONS, section_panels
from dashboards.panels.files import panel_file, text_download
from dashboards.paper import appendix, methods, paper_files
from dashboards.report import render_report
from dashboards.schema import Figures
from dashboards.snapshots import fresh_figures, serve_figures
from dashboards.viewing import checked, choices_for
from pairmark.jobs.queue import worker_alive
from studies.access import READERS, page_for
from studies.finishing import finished_state
from studies.models import Member, Study
from studies.splits import SPLITS


def _filter_choices(member: Member, figures: Figures | None, chosen: dict[str, str]) -> list[dict[str, object]]:
    offered = choices_for(figures, member) if figures else {}
    offered["split"] = [[split, split] for split in SPLITS]
    offered["dimension"] = [[each.key, _(each.name)] for each in member.study.protocol.judged]
    return [
        {"name": name, "label": label, "options": offered.get(name, []), "value": chosen.get(name)}
        for name, label in MENUS.items()
        if len(offered.get(name, [])) > 1 or name in chosen
    ]


@page_for(READERS)
def statistics(request: HttpRequest, member: Member, section: str) -> HttpResponse:
    if section not in SECTIONS:
        raise Http404
    study, filters = member.study, checked(Filters.of(request), member)
    served = serve_figures(study, filters)
    context = {
        "served": served,
        "section": section,
        "sections": SECTIONS,
        "filters": filters,
        "worker_alive": worker_alive(),
    }
    context["choices"] = _filter_choices(member, served.data, filters.chosen())
    if served.data and section == "judges":
        context["judges"] = [each["name"] for each in served.data["judges"]]
        context["members"] = [name for each in served.data["ensembles"][:1] for name in each["members"]]
    context["panels"] = section_panels(study, served.data, section, member.is_viewer) if served.data else []
    return render(request, "dashboards/statistics.html", context)


@page_for(READERS)
def statistics_file(request: HttpRequest, member: Member, section: str, key: str, file_type: str) -> HttpResponse:
    if section not in SECTIONS:
        raise Http404
    study, figures = member.study, fresh_figures(member.study, checked(Filters.of(request), member))
    panels = section_panels(study, figures, section, public=member.is_viewer or file_type != "csv")
    return panel_file(study, panels, key, file_type)


@page_for(READERS)
def paper_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, served = member.study, serve_figures(member.study, Filters())
    context = {"served": served, "worker_alive": worker_alive(), "appendix": appendix(study)}
    return render(request, "dashboards/paper.html", context | {"methods": served.data and methods(study, served.data)})


def paper_download(study: Study) -> HttpResponse:
    with finished_state(study):
        return text_download(f"{study.slug}-paper.zip", paper_files(study, fresh_figures(study, Filters())))


@page_for(READERS)
def paper_zip(request: HttpRequest, member: Member) -> HttpResponse:
    return paper_download(member.study)


@page_for(READERS)
def study_report(request: HttpRequest, member: Member) -> HttpResponse:
    """One file that needs nothing else, and that names nobody."""
    study = member.study
    response = HttpResponse(render_report(study, fresh_figures(study, checked(Filters.of(request), member))))
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    if "download" in request.GET:
        response["Content-Disposition"] = f'attachment; filename="{study.slug}-report.html"'
    return response
