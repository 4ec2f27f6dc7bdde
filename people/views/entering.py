"""A worker's way in and out."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from pairmark.confirming import Confirmation
from pairmark.errors import Stale
from pairmark.web import absolute
from people import entry, recruiting
from people.entry import Step
from people.forms import StepForm
from people.questions import Question
from studies.access import WORKERS, action_for, page_for
from studies.guidelines import guidelines_text
from studies.models import Member, Role


def _personal_link(request: HttpRequest, member: Member) -> str:
    return absolute(recruiting.personal_path(member), request) if member.vendor_id else ""


def _take(request: HttpRequest, member: Member, step: Step, form: StepForm) -> None:
    version = form.cleaned_data["version"]
    if step == Step.CONSENT:
        entry.give_consent(member, version)
    elif step == Step.QUESTIONS:
        entry.answer_questions(member, version, form.answers())
    else:
        entry.take_check(member, version, form.cleaned_data["attempt"], form.answers())
        if entry.next_step(member) == Step.CHECK:
            messages.error(request, _("Not all of those were right. Read the guidelines again: you have one more try."))


@page_for(WORKERS)
def entry_page(request: HttpRequest, member: Member) -> HttpResponse:
    study, step = member.study, None if member.is_owner else entry.next_step(member)
    if step == Step.SCREENED_OUT:
        return redirect("finish", study.slug)
    if step is None:
        entry.let_in_if_through(member)
        return redirect("adjudicate" if member.role == Role.ADJUDICATOR else "work", study.slug)
    terms, latest = entry.terms_of(study), entry.latest_entry(study)
    asked: dict[Step, Sequence[Question]] = {Step.QUESTIONS: entry.unanswered(member, terms), Step.CHECK: terms.checks}
    sent = request.POST if request.POST.get("step") == step else None  # A form for an earlier step is a repeat.
    attempt = entry.participant_of(member).failed_checks
    form = StepForm(asked.get(step, []), step == Step.QUESTIONS, sent, version=latest.version, attempt=attempt)
    if form.is_valid():
        try:
            _take(request, member, step, form)
        except Stale as error:
            messages.error(request, str(error))
        return redirect(request.path)
    context = {
        "step": step,
        "form": form,
        "consent": terms.consent,
        "has_changed": not member.withdrew and member.consents.exists(),
        "guidelines": guidelines_text(study),
        "personal_link": _personal_link(request, member),
    }
    return render(request, "people/entry.html", context)


@page_for(WORKERS)
def part_page(request: HttpRequest, member: Member) -> HttpResponse:
    """What they agreed to, and a recruit's way back in."""
    consent = member.consents.filter(withdrawn_at=None).select_related("entry").order_by("pk").last()
    return render(request, "people/part.html", {"consent": consent, "personal_link": _personal_link(request, member)})


@action_for(WORKERS, when_archived=True)
def withdraw(request: HttpRequest, member: Member) -> HttpResponse:
    """Its number is their own work alone: what becomes of labels would tell them of others' votes."""
    about = _("Your votes stop counting and are left out of all later exports. Agreeing again brings them back.")
    url, facts = reverse("taking-part", args=[member.study.slug]), [(_("Your votes"), member.done)]
    question = Confirmation(_("Withdraw your consent?"), about, facts, _("Withdraw"), url)
    if not question.confirmed_by(request):
        return question.page(request)
    entry.withdraw_consent(member)
    return redirect(url)


@page_for(WORKERS)
def finish_page(request: HttpRequest, member: Member) -> HttpResponse:
    if not member.vendor_id:
        return redirect("study", member.study.slug)
    outcome, link = recruiting.conclude(member), recruiting.link_of(member.study)
    code = link.done_code if outcome == recruiting.Outcome.DONE else link.screened_out_code
    context = {
        "outcome": outcome,
        "code": outcome and code,
        "return_url": entry.participant_of(member).from_prolific and recruiting.PROLIFIC_COMPLETION + code,
        "personal_link": _personal_link(request, member),
    }
    return render(request, "people/finish.html", context)
