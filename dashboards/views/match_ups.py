"""Which system won, on what, and why."""

from dataclasses import dataclass

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from comparisons.answers import answer_of, stranded_pairs
from comparisons.api import find_match_up
from comparisons.precision import cost_of, hours_a_vote
from comparisons.reasons import ReasonFilter, for_reading, reason_of
from comparisons.steering import ask_for_more, set_stopped
from comparisons.themes import ThemeFinder, add_theme_finder, themes_of
from dashboards.filters import Filters
from dashboards.panels import match_ups
from dashboards.panels.breakdown import Breakdown
from dashboards.panels.building import Panel
from dashboards.panels.cells import WIN_RATE, Cell, estimate
from dashboards.panels.files import panel_file
from dashboards.results import compute_results
from dashboards.snapshots import serve_results
from pairmark.errors import parsed_form
from pairmark.forms import page_of, query_of, valid
from pairmark.jobs.queue import worker_alive
from pairmark.wire.comparing import Answer, sentence
from studies.access import OWNERS, READERS, action_for, back, page_for
from studies.finishing import finished_state
from studies.models import MatchUp, Member, Study
from studies.naming_people import anonymiser_for
from studies.narrowing import refuse_unknown, values_in_use
from studies.outcomes import OUTCOMES
from studies.runs.views import NewRunForm, model_choices, statuses

REASONS_SHOWN, REASONS_A_PAGE = 4, 30


@dataclass(frozen=True)
class Told:
    """An answer, with what a page says about it."""

    study: Study
    answer: Answer

    @property
    def sentence(self) -> str:
        return sentence(self.answer)

    @property
    def url(self) -> str:
        return match_ups.page_of(self.study, self.answer)

    @property
    def rate(self) -> Cell:
        return estimate(self.answer["win_rate"], WIN_RATE, drawn=True)

    @property
    def is_open(self) -> bool:
        return self.answer["state"] == MatchUp.State.COLLECTING

    @property
    def state(self) -> str:
        if self.is_open:
            return _("Collecting votes")
        if self.answer["winner"]:
            return _("Answered")
        return _("Stopped") if self.answer["stopped"] else _("Ended")

    @property
    def full_count(self) -> int:
        return self.answer["queries"] * self.study.protocol.votes_per_pair

    @property
    def votes_saved(self) -> int:
        ended_by_itself = self.study.protocol.compares and not self.is_open and not self.answer["stopped"]
        voted_here = self.answer["votes"] > self.answer["votes_imported"]
        return max(0, self.full_count - self.answer["votes"]) if ended_by_itself and voted_here else 0


def _list_panels(request: HttpRequest, study: Study, answers: list[Answer]) -> list[Panel]:
    if not answers:
        return []
    refuse_unknown(_("System"), baseline := request.GET.get("baseline", ""), study.systems)
    trend = match_ups.trend(study, answers, baseline or match_ups.usual_baseline(answers))
    return [match_ups.answers(study, answers), *([trend] if trend.chart or baseline else [])]


@page_for(READERS)
def match_up_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, served = member.study, serve_results(member.study, request.GET.get("baseline", ""))
    panels = _list_panels(request, study, answers := served.data["answers"] if served.data else [])
    baseline = request.GET.get("baseline") or (panels[1:] and match_ups.usual_baseline(answers))
    context = {"served": served, "panels": panels, "baseline": baseline, "worker_alive": worker_alive()}
    return render(request, "dashboards/match_ups.html", context)


@page_for(READERS)
def list_file(request: HttpRequest, member: Member, key: str, file_type: str) -> HttpResponse:
    study, filters = member.study, Filters.parse({"system": request.GET.get("baseline", "")})
    return panel_file(study, _list_panels(request, study, compute_results(study, filters)["answers"]), key, file_type)


@page_for(READERS)
def match_up_page(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    with finished_state(study := member.study):
        match_up = find_match_up(member, public_id)
        told = Told(study, answer := answer_of(study, match_up))
        breakdown, hours = Breakdown(study, answer, member.is_viewer), hours_a_vote(study)
        reasons = ReasonFilter(system=match_up.first, against=match_up.second).matching(study)
        shown = anonymiser_for(member)
        context = (model_choices() if member.manages else {}) | {
            "told": told,
            "answer": answer,
            "outcomes": [(name, answer.get(key), breakdown.link(outcome=key)) for key, name in OUTCOMES.items()],
            "pairs_url": breakdown.link(outcome="any"),
            "reasons_url": Breakdown(study, answer).link("reasons"),
            "hours_saved": told.votes_saved * hours,
            "more_hours": answer["more"] and answer["more"]["votes"] * hours,
            "stranded": told.is_open and member.manages and stranded_pairs(study, match_up),
            "held": told.is_open and match_up.tallies.filter(wanted__gt=0, batch__held=True).exists(),
            "cost": cost_of(study, answer["queries"]),
            "panels": breakdown.panels(),
            "reason_count": reasons.count(),
            "reasons": [reason_of(each, shown) for each in for_reading(reasons).order_by("-pk")[:REASONS_SHOWN]],
            "themes": themes_of(study, match_up, shown),
            "theme_finders": statuses(study, ThemeFinder),
        }
        return render(request, "dashboards/match_up.html", context)


@page_for(READERS)
def breakdown_file(request: HttpRequest, member: Member, public_id: str, key: str, file_type: str) -> HttpResponse:
    with finished_state(study := member.study):
        panels = Breakdown(study, answer_of(study, find_match_up(member, public_id))).panels()
    return panel_file(study, panels, key, file_type)


class MoreForm(forms.Form):
    step = forms.IntegerField(min_value=1)


@action_for(OWNERS)
def more(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    ask_for_more(member.study, member, find_match_up(member, public_id), **valid(MoreForm(request.POST)))
    return redirect("match-up", member.study.slug, public_id)


@action_for(OWNERS)
def stop(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    set_stopped(member.study, member, find_match_up(member, public_id), True)
    return redirect("match-up", member.study.slug, public_id)


@action_for(OWNERS)
def resume(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    set_stopped(member.study, member, find_match_up(member, public_id), False)
    return redirect("match-up", member.study.slug, public_id)


@action_for(OWNERS)
def new_theme_finder(request: HttpRequest, member: Member) -> HttpResponse:
    add_theme_finder(member.study, member, valid(NewRunForm(request.POST))["model"])
    return back(request, member)


@page_for(READERS)
def reasons_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, wanted = member.study, parsed_form(ReasonFilter, query_of(request, without=["page"]))
    if not wanted.system:  # The menu for it stays set when the system is cleared.
        wanted = wanted.model_copy(update={"outcome": "tied" if wanted.outcome == "tied" else ""})
    page = page_of(request, for_reading(wanted.matching(study)).order_by("-pk"), REASONS_A_PAGE)
    shown = anonymiser_for(member)
    context = {
        "page": page,
        "reasons": [reason_of(each, shown) for each in page],
        "wanted": wanted,
        "outcomes": OUTCOMES,
    }
    return render(request, "dashboards/reasons.html", context | {"topics": values_in_use(study).topics})
