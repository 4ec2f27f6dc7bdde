"""The owner's view of pairs: unblinded, with their history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from adjudication.effects import Effect, rehearse
from adjudication.history import Entry
from adjudication.judgements import Judgement
from adjudication.models import Ruling
from adjudication.rulings import is_acceptable, last_ruling
from annotation.adjudicating import check_version, rule_unblinded, undo_ruling, version_of
from annotation.finding import PairFilter
from annotation.forms import DecisionForm
from annotation.gold import effect_of_gold, set_gold
from annotation.notes import whole_history
from pairmark.confirming import Confirmation
from pairmark.errors import UserError, parsed_form
from pairmark.forms import page_of, query_of, valid
from pairmark.markdown.changes import Change
from rubrics.display import rubric_view
from rubrics.versions import content_of, current_rubric
from studies.access import OWNERS, action_for, page_for
from studies.display import html_for_owner, query_view, rendered_pair, with_text
from studies.models import Member, Pair, State, Study, Tally
from studies.narrowing import batch_names
from studies.outcomes import LENGTHS, OUTCOMES
from studies.sides import AS_IMPORTED, Sides

TITLE = 160
CHANGE_NAMES = {
    Change.CITATION: gettext_lazy("Citations restyled"),
    Change.REFERENCES: gettext_lazy("Reference lists moved"),
    Change.LINK: gettext_lazy("Links cleaned"),
    Change.DECORATION: gettext_lazy("Rules and ornaments dropped"),
    Change.IMAGE: gettext_lazy("Logos and icons dropped"),
    Change.MISSING: gettext_lazy("Figures that are missing"),
    Change.NOTES: gettext_lazy("Working notes left out"),
    Change.FOOTER: gettext_lazy("Footers dropped"),
    Change.NAME: gettext_lazy("Self-introductions masked"),
    Change.PATTERN: gettext_lazy("Your patterns masked"),
}


@page_for(OWNERS)
def pair_list(request: HttpRequest, member: Member) -> HttpResponse:
    # A link from the statistics carries their filters, some of which say nothing about which pairs are meant.
    wanted = parsed_form(PairFilter, query_of(request, without=["page", "dimension", "ensemble"]))
    page = page_of(request, wanted.matching(member.study).order_by("pk").values_list("pk", flat=True))
    tallies = Tally.objects.filter(pk__in=list(page)).select_related("pair__query").order_by("pk")
    shows = [*State.choices, ("voted", _("with votes")), ("disputed", _("disputed")), ("unanimous", _("unanimous"))]
    shows += [("majority", _("majority")), ("ruled", _("ruled")), ("queued", _("in the adjudicators' queue"))]
    shows += [("unready", _("waiting for a rubric"))]
    others = {name: value for name, value in query_of(request, without=["q", "show", "page"]).items() if value}
    context = {"page": page, "tallies": tallies, "shows": shows, "others": others}
    return render(request, "annotation/pairs.html", context | {"narrowed_by": _in_words(member.study, others)})


def _in_words(study: Study, filters: dict[str, str]) -> list[object]:
    """Such as "v12", "against v11", "won", "Completeness"."""
    words: dict[str, dict[str, object]] = {
        "outcome": {**OUTCOMES, "any": _("with votes")},
        "length": {**LENGTHS},
        "on": {each.key: _(each.name) for each in study.protocol.dimensions},
        "batch": {str(pk): name for pk, name in batch_names(study).items()},
        "against": {name: _("against %(system)s") % {"system": name} for name in study.systems},
    }
    return [words.get(name, {}).get(value, value) for name, value in filters.items()]


def _page_url(request: HttpRequest, member: Member, tally: Tally) -> str:
    return f"{reverse('pair', args=[member.study.slug, tally.pair.public_id])}?{request.GET.urlencode()}"


def _sides(request: HttpRequest) -> Sides:
    return Sides("b") if request.GET.get("left") == "b" else AS_IMPORTED


def _tallies(member: Member, public_id: str) -> list[Tally]:
    pair = get_object_or_404(member.study.pairs, public_id=public_id, batch__published=True)
    return list(pair.tallies.order_by("-main", "arm"))


def _in_view(request: HttpRequest, tallies: list[Tally]) -> Tally:
    return next((each for each in tallies if each.arm == request.GET.get("arm")), tallies[0])


def _decide(
    request: HttpRequest, member: Member, public_id: str, decide: Callable[[Tally, Judgement], HttpResponse]
) -> HttpResponse:
    """What the three actions share. A refusal shows the page again, with what was typed."""
    tally, form = _in_view(request, _tallies(member, public_id)), DecisionForm(request.POST)
    try:
        given = valid(form)
        with member.study.writing():
            check_version(tally, given["version"])
            return decide(tally, Judgement(_sides(request).stored(given["choice"]), reason=given["reason"]))
    except UserError as error:
        messages.error(request, str(error))
        return _page(request, member, public_id, form)


@action_for(OWNERS)
def rule(request: HttpRequest, member: Member, public_id: str, action: str) -> HttpResponse:
    return _decide(request, member, public_id, partial(_rule, request, member, action))


@action_for(OWNERS)
def give_gold(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    def give(tally: Tally, judgement: Judgement) -> HttpResponse:
        if not judgement.choice:
            raise UserError(_("Choose which report is better overall."))
        return _set_gold(request, member, tally, judgement)

    return _decide(request, member, public_id, give)


@action_for(OWNERS)
def retire_gold(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    return _decide(request, member, public_id, lambda tally, _typed: _set_gold(request, member, tally, Judgement()))


def _rule(request: HttpRequest, member: Member, action: str, tally: Tally, judgement: Judgement) -> HttpResponse:
    url, sides = _page_url(request, member, tally), _sides(request)

    def act() -> None:
        rule_unblinded(member, Tally.objects.get(pk=tally.pk), action, judgement, sides)

    effect = rehearse(member.study, Tally.objects.filter(pk=tally.pk), act)
    about = _("You can undo the ruling on the pair's page.")
    question = Confirmation(_("Rule on this pair?"), about, effect.facts(), _("Rule"), url)
    if effect.alters_labels and not question.confirmed_by(request):
        return question.page(request)
    act()
    return redirect(url)


def _gold_question(tally: Tally, answer: str, effect: Effect, url: str) -> Confirmation:
    if not tally.pair.gold:
        about = _("It gets no more votes, and is served to test annotators. Retire it to take that back.")
        return Confirmation(_("Make this a gold pair?"), about, effect.facts(), _("Make it gold"), url)
    about = _("Everyone who has met this pair is scored again. Its history keeps the answer that it has now.")
    if answer:
        return Confirmation(_("Change this gold answer?"), about, effect.facts(), _("Correct the gold answer"), url)
    about += " " + _("It becomes an ordinary pair, which is put to annotators.")
    return Confirmation(_("Retire this gold pair?"), about, effect.facts(), _("Retire it"), url)


def _set_gold(request: HttpRequest, member: Member, tally: Tally, judgement: Judgement) -> HttpResponse:
    url, answer = _page_url(request, member, tally), judgement.choice
    effect = effect_of_gold(tally.pair, member, answer)
    question = _gold_question(tally, answer, effect, url)
    matters = not answer or effect.alters_labels or effect.labels_gained or effect.standings_changed
    if matters and not question.confirmed_by(request):
        return question.page(request)
    set_gold(tally.pair, member, answer, _sides(request).stored_text(judgement.reason, tally.pair.wording))
    return redirect(url)


@action_for(OWNERS)
def undo(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    ruling = get_object_or_404(Ruling.objects.select_related("tally__pair"), pk=number, tally__study=member.study)
    url, act = _page_url(request, member, ruling.tally), partial(undo_ruling, member, ruling)
    if not ruling.withdrawn_at:
        effect = rehearse(member.study, Tally.objects.filter(pk=ruling.tally_id), act)
        about = _("The pair goes back to where it was. The ruling stays in its history.")
        question = Confirmation(_("Undo this ruling?"), about, effect.facts(), _("Undo"), url)
        if not question.confirmed_by(request):
            return question.page(request)
        act()
    return redirect(url)


@page_for(OWNERS)
def pair_detail(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    return _page(request, member, public_id, DecisionForm())


def _with_systems(entry: Entry, pair: Pair, sides: Sides) -> Entry:
    """Its verdicts name the systems. What people wrote keeps the numbers that the page gives the reports."""
    if not pair.system_a or not pair.system_b or pair.system_a == pair.system_b:
        return entry
    names = {sides.label(report): pair.name_of(report) for report in "ab"}
    dimensions = tuple((name, names.get(verdict, verdict)) for name, verdict in entry.dimensions)
    verdict = f"{names[entry.verdict]} · {entry.verdict}" if entry.verdict in names else entry.verdict
    return replace(entry, verdict=verdict, dimensions=dimensions)


def _page(request: HttpRequest, member: Member, public_id: str, form: DecisionForm) -> HttpResponse:
    study, sides, tallies = member.study, _sides(request), _tallies(member, public_id)
    tally = _in_view(request, tallies)
    pair = with_text(tally.pair_id)
    reports, rubric = rendered_pair(study, pair), current_rubric(study, pair, tally.arm)
    panes = [
        {"letter": letter, "report": stored, "html": html_for_owner(report, study)}
        | {"notes": report.changes.get(Change.NOTES)}
        | {"changes": [(CHANGE_NAMES[kind], len(found), found[:5]) for kind, found in report.changes.items() if found]}
        for letter, stored, report in sides.arrange(("a", pair.a, reports[0]), ("b", pair.b, reports[1]))
    ]
    context = {"pair": pair, "tally": tally, "tallies": tallies, "panes": panes, "stored": rubric, "sides": sides}
    context |= {
        "entries": [_with_systems(entry, pair, sides) for entry in whole_history(study, pair, sides)],
        "query_fits_title": len(pair.query.text) <= TITLE and not pair.query.messages,
        "title": Truncator(pair.query.text).chars(TITLE),
        "form": form,
        "address": _page_url(request, member, tally) if form.is_bound else "",
        "version": version_of(tally),
        "ruling": last_ruling(tally),
        "acceptable": is_acceptable(tally),
        "gold": sides.label(pair.gold),
    }
    context["gold_reason"] = pair.gold_reason_for(sides)
    context["rubric"] = rubric_view(study.protocol, tally.arm, content_of(rubric) if rubric else None, sides, reports)
    return render(request, "annotation/pair.html", context | query_view(pair.query))
