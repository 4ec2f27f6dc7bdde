"""The pairs that nobody in the team can advance, and deciding them."""

from collections import Counter
from typing import NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from adjudication.models import Ruling
from annotation.forms import StrandedForm
from annotation.stranded import bulk_ruling, bulk_undo, recent_decisions, stranded
from pairmark import ids
from pairmark.confirming import Confirmation
from pairmark.errors import UserError
from studies.access import OWNERS, action_for, page_for
from studies.models import Member, Tally


class Words(NamedTuple):
    title: str
    about: str
    button: str
    done: str


@page_for(OWNERS)
def stranded_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, stuck = member.study, stranded(member.study)
    cause = request.GET.get("cause", "")
    page = Paginator([pk for pk in stuck if cause in ("", stuck[pk])], 50).get_page(request.GET.get("page"))
    tallies = Tally.objects.filter(pk__in=list(page)).select_related("pair__query").order_by("pk")
    context = {
        "causes": Counter(stuck.values()).most_common(),
        "cause": cause,
        "page": page,
        "stranded": [(tally, stuck[tally.pk].label) for tally in tallies],
        "decisions": recent_decisions(study),
    }
    return render(request, "annotation/stranded.html", context)


def _decide_stranded(request: HttpRequest, member: Member, action: str, words: Words) -> HttpResponse:
    url = reverse("stranded", args=[member.study.slug])
    chosen = StrandedForm(request.POST).among(stranded(member.study))
    bulk = bulk_ruling(member, action, chosen, ids.public_id())
    effect = bulk.effect()
    if not (decided := effect.labels_gained + effect.pairs_discarded):
        gone = _("These pairs are no longer stranded.")
        raise UserError(_("None of these pairs has a majority to accept.") if chosen else gone)
    facts = effect.facts()
    if left := len(chosen) - decided:
        facts.append((_("Pairs left as they are"), left))
    question = Confirmation(words.title, words.about, facts, words.button, url)
    if not question.confirmed_by(request):
        return question.page(request)
    messages.success(request, words.done % {"n": bulk.carry_out()})
    return redirect(url)


@action_for(OWNERS)
def accept(request: HttpRequest, member: Member) -> HttpResponse:
    about = _(
        "A pair whose votes have a majority gets that label, for as long as those votes count. The others stay listed, "
        "for you to rule on or discard."
    )
    done = _("Pairs labelled: %(n)d. You can undo this below.")
    words = Words(_("Label these pairs with the votes so far?"), about, _("Accept the votes"), done)
    return _decide_stranded(request, member, Ruling.Action.ACCEPT, words)


@action_for(OWNERS)
def discard(request: HttpRequest, member: Member) -> HttpResponse:
    about = _("They get no label and no more votes. Their votes so far are kept, and you can undo this.")
    done = _("Pairs discarded: %(n)d. You can undo this below.")
    words = Words(_("Discard these pairs?"), about, _("Discard"), done)
    return _decide_stranded(request, member, Ruling.Action.DISCARD, words)


@action_for(OWNERS)
def undo(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    url, bulk = reverse("stranded", args=[member.study.slug]), bulk_undo(member, public_id)
    if not bulk.chunks:
        raise UserError(_("This decision has been undone already."))
    about = _("The pairs go back to where they were, except any that have been ruled on again since.")
    question = Confirmation(_("Undo this decision?"), about, bulk.effect().facts(), _("Undo"), url)
    if not question.confirmed_by(request):
        return question.page(request)
    messages.success(request, _("Pairs that are back where they were: %(n)d.") % {"n": bulk.carry_out()})
    return redirect(url)
