"""The team, and one person's page."""

from django.contrib import messages
from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from adjudication.models import KNOWN_ANSWER, Exclusion
from annotation import standing
from annotation.forms import InvitationForm, MemberForm
from annotation.models import Note
from annotation.monitoring import PAUSE_AT
from annotation.periods import Period
from annotation.team_table import PEOPLE_A_PAGE, people_of, team_rows
from annotation.work_totals import work_report_rows
from pairmark.errors import UserError, parsed_form
from pairmark.forms import is_repeat, page_of, query_of, show_once, take_secret
from pairmark.spreadsheets import csv_download
from studies import membership
from studies.access import OWNERS, page_for
from studies.inviting import Invitation, invite_people
from studies.models import Member, Study
from studies.pool import pool_of

MOST_AT_ONCE = 200
"""Further addresses stay in the box."""


def load_person(actor: Member, public_id: str) -> Member:
    person = get_object_or_404(people_of(actor.study), public_id=public_id)
    person.study = actor.study
    return person


@page_for(OWNERS)
def team_page(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        return redirect(request.path) if is_repeat(request) else _invite(request, member, form)
    invited = take_secret(request) or {}
    if not form.is_bound:
        form.initial = {"emails": "\n".join(invited.get("refused", [])), "role": invited.get("role")}
    links = invited.get("links", [])
    context = {
        "page": page_of(request, team_rows(member.study), PEOPLE_A_PAGE),
        "pool": pool_of(member),
        "form": form,
        "links": links,
        "all_mailed": all(link["mailed"] for link in links),
    }
    return render(request, "annotation/team.html", context)


def show_links(request: HttpRequest, study: Study, invitations: list[Invitation], **more: object) -> HttpResponse:
    links = [{"name": each.email, "url": each.link, "mailed": each.mailed} for each in invitations if each.link]
    return show_once(request, reverse("team", args=[study.slug]), {"links": links, **more})


def _invite(request: HttpRequest, actor: Member, form: InvitationForm) -> HttpResponse:
    wanted, role = form.invitations(), form.cleaned_data["role"]
    if not wanted:
        raise UserError(_("Give an address, or tick somebody."))
    invitations = invite_people(actor, wanted[:MOST_AT_ONCE], role, request)
    for each in invitations:
        if each.error:
            messages.error(request, str(each.error))
        elif each.member and not each.link and not each.direct:
            known = {"name": each.member, "role": each.member.get_role_display()}
            messages.success(request, _("%(name)s is already in the study as: %(role)s.") % known)
    if added := [str(each.member) for each in invitations if each.direct and each.member and not each.link]:
        messages.success(request, _("Added, with no link needed: %(names)s.") % {"names": ", ".join(added)})
    refused = [each.email for each in invitations if each.error] + [each.email for each in wanted[MOST_AT_ONCE:]]
    return show_links(request, actor.study, invitations, refused=refused, role=role)


@page_for(OWNERS)
def member_page(request: HttpRequest, member: Member, public_id: str) -> HttpResponse:
    person = load_person(member, public_id)
    form = MemberForm(person, request.POST)
    if form.is_valid():
        bring_back = {"role": form.cleaned_data["role"]} if "bring_back" in request.POST else {}
        try:
            if person.removed and not bring_back:
                raise UserError(_("%(name)s was removed. Bring them back from their page.") % {"name": person})
            membership.edit_member(person, member, **form.changes | bring_back)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("Saved."))
            return redirect(request.path)
    record = standing.record_of(person)
    known = person.votes.filter(purpose__in=KNOWN_ANSWER, tally__gold=True)
    recent = (
        known.exclude(excluded_because=Exclusion.CORRECTED).select_related("tally__pair__query").order_by("-pk")[:50]
    )
    pilot = person.votes.filter(tally__pilot_votes__gt=0, tally__gold=True, excluded_because="")
    skips = member.study.notes.filter(assignment__member=person)
    context = {
        "person": person,
        "form": form,
        "exam": record.exam and record.exam_score,
        "pilot": pilot.aggregate(all=Count("pk"), right=Count("pk", filter=Q(choice=F("tally__pair__gold")))),
        "pause_at": PAUSE_AT,
        "known": recent,
        "known_right": sum(vote.choice == vote.tally.pair.gold for vote in recent),
        "set_aside": standing.set_aside(person).count(),
        "changes": person.standing_changes.select_related("by__user").order_by("-pk"),
        "undoable": standing.undoable(person),
        "notes": skips.exclude(kind=Note.Kind.REPLY).count(),
    }
    return render(request, "annotation/member.html", context)


@page_for(OWNERS)
def work_report(request: HttpRequest, member: Member) -> HttpResponse:
    period = parsed_form(Period, query_of(request))
    return csv_download(f"{member.study.slug}-work", work_report_rows(member.study, period))
