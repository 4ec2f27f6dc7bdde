from itertools import islice

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from judging import probes
from judging.differences import Difference, Where, differing, explained
from judging.forms import JudgeForm, ProbeWriterForm, ScorerForm, ScreeningForm
from judging.models import Probe
from judging.pairwise import Judge, JudgeChoice, add_judge, labelled
from judging.questions import OVERALL
from judging.scoring import SOURCE_NAMES, Generator, Scorer, ScorerOptions, add_scorer
from judging.training import distil, teachers_named
from judging.verdicts import find_source, sources
from pairmark.errors import UserError, parsed_form
from pairmark.forms import page_of, posted, valid
from pairmark.llm.framing import prompt
from studies.access import ADJUDICATORS, OWNERS, action_for, page_for
from studies.models import Member, Study, Tally
from studies.runs.views import model_choices, statuses
from studies.sides import AS_IMPORTED

DIFFERENCES_A_PAGE, DIFFERENCES_AHEAD = 20, 200
"""They are counted only so far past the page in view. The scorecard has the total."""


@action_for(OWNERS)
def new_judge(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        given = valid(JudgeForm(request.POST))
        model, name = given.pop("model"), given.pop("name")
        add_judge(member.study, member, model, name, parsed_form(JudgeChoice, given))
    except UserError as error:
        messages.error(request, str(error))
        return render_runs(request, member.study)  # With the instructions that were typed.
    return redirect("judges", member.study.slug)


@action_for(OWNERS)
def new_scorer(request: HttpRequest, member: Member) -> HttpResponse:
    given = valid(ScorerForm(request.POST))
    source, _colon, generator = given["source"].partition(":")
    options = parsed_form(ScorerOptions, {"source": source, "generator": generator})
    add_scorer(member.study, member, given["model"], given["name"], options)
    return redirect("judges", member.study.slug)


@action_for(OWNERS)
def new_probe_writer(request: HttpRequest, member: Member) -> HttpResponse:
    given = valid(ProbeWriterForm(request.POST))
    options = parsed_form(probes.ProbeOptions, {"reports": given["reports"]})
    probes.add_probe_writer(member.study, member, given["model"], given["name"], options)
    return redirect("judges", member.study.slug)


def render_runs(request: HttpRequest, study: Study, cards_follow: bool = False, **more: object) -> HttpResponse:
    """If `cards_follow`, the page does not wait for its runs' cards, but asks for each once it is shown."""
    context = model_choices() | {
        "card": "parts/run_to_come.html" if cards_follow else "parts/run.html",
        "judges": statuses(study, Judge, count=not cards_follow),
        "scorers": statuses(study, Generator, Scorer, count=not cards_follow),
        "writers": statuses(study, probes.ProbeWriter, count=not cards_follow),
        "imported": [each for each in sources(study) if each.member],
        "labels": labelled(study).count(),
        "sources": SOURCE_NAMES,
        "instructions": posted(request, "instructions") or prompt("judge"),
        "probes": probes.probe_counts(study),
        "address": reverse("judges", args=[study.slug]) if request.method == "POST" else "",
    }
    return render(request, "judging/page.html", context | more)


@page_for(OWNERS)
def training_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, names = member.study, ",".join(request.GET.getlist("teacher"))
    teachers = [each.run.name for each in teachers_named(study, names)]
    if "counts" in request.GET:  # They take a large study a second, so the page does not wait for them.
        distilled = distil(study, Tally.objects.of(study), names)
        return render(request, "judging/distilled.html", {"teachers": teachers, "distilled": distilled})
    context = {"judges": Judge.runs(study), "teachers": teachers, "trainable": ("judge", "rubrics", "writer")}
    return render(request, "judging/training.html", context)


def _in_words(difference: Difference, names: dict[str, str], key: str) -> dict[str, object]:
    verdicts = [
        {
            "shown_first": each.shown_first,
            "said": AS_IMPORTED.label(each.choice or ""),
            "reason": each.reasons.get(key) or each.reasons.get(OVERALL),
            "others": [
                (name, AS_IMPORTED.label(each.choices[other]), each.reasons.get(other, ""))
                for other, name in names.items()
                if other in each.choices and other != key
            ],
        }
        for each in difference.verdicts
    ]
    return dict(difference) | {"people": AS_IMPORTED.label(difference.label), "verdicts": verdicts}


@page_for(OWNERS)
def differences_page(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    source, where = find_source(member.study, public_id), parsed_form(Where, request.GET)
    number = request.GET.get("page", "")
    most = DIFFERENCES_AHEAD + DIFFERENCES_A_PAGE * (int(number[:7]) - 1 if number.isdecimal() else 0)
    found = list(islice(differing(member.study, source, where), most + 1))
    page = Paginator(found[:most], DIFFERENCES_A_PAGE).get_page(number)
    names = {each.key: _(each.name) for each in member.study.protocol.dimensions}
    pairs = [_in_words(each, names, where.dimension or OVERALL) for each in explained(source, list(page), where)]
    context = {"source": source, "page": page, "pairs": pairs, "where": [where.topic, names.get(where.dimension)]}
    return render(request, "judging/differences.html", context | {"has_more": len(found) > most})


@page_for(ADJUDICATORS)
def probes_page(request: HttpRequest, member: Member) -> HttpResponse:
    """It shows no system and no judge's verdict, so adjudicators may screen too."""
    study = member.study
    if request.method == "POST":
        given = valid(ScreeningForm(request.POST))
        probes.screen_probe(member, get_object_or_404(study.probes, public_id=given["probe"]), given["status"])
        return redirect(request.get_full_path())
    status, kind = request.GET.get("status", Probe.Status.PROPOSED), request.GET.get("kind")
    chosen = study.probes.filter(**({"kind": kind} if kind in probes.KINDS else {}))
    if status in Probe.Status:
        chosen = chosen.filter(status=status)
    else:
        chosen = chosen.exclude(status__in=[Probe.Status.PROPOSED, Probe.Status.ACCEPTED])
    page = page_of(request, chosen.select_related("report__query").defer("report__text").order_by("pk"), 10)
    shown = [
        (
            each,
            _(probes.KINDS[each.kind]),
            _(probes.AIMS[each.kind]),
            each.kind in probes.BIAS,
            list(probes.differences(each)),
        )
        for each in page
    ]
    context = {"page": page, "probes": shown, "status": status, "counts": probes.probe_counts(study)}
    return render(request, "judging/probes.html", context | {"causes": Probe.Status.choices[2:]})
