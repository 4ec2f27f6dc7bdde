"""An owner's tabs, and the pages under each."""

from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class Entry(NamedTuple):
    label: object
    page: str
    covers: str = ""
    """The other pages that count as being here."""
    args: tuple[str, ...] = ()


class Link(NamedTuple):
    label: object
    url: str
    current: bool


_DECISIONS = "pause hold reinstate retrain count-again undo-decision remove pause-many reinstate-many remove-many"
RESULTS = [
    Entry(_("Match-ups"), "match-ups", "match-up choose-match-ups"),
    Entry(_("Reasons"), "reasons"),
    Entry(_("Statistics"), "statistics", "differences", ("agreement",)),
    Entry(_("For a paper"), "paper"),
]
VIEWERS_TABS = [(entry.label, [entry]) for entry in RESULTS]
TABS = [
    (_("Overview"), [Entry("", "study")]),
    (_("Results"), [*RESULTS, Entry(_("Export"), "export")]),
    (
        _("Data"),
        [
            Entry(_("Import"), "import", "preview undo-batch"),
            Entry(_("Pairs"), "pairs", "pair undo-ruling rule give-gold retire-gold"),
            Entry(_("Stranded"), "stranded", "accept-stranded discard-stranded undo-stranded"),
            Entry(_("Names"), "names"),
            Entry(_("Sources"), "sources"),
            Entry(_("Generate"), "generate", "query candidate-trace"),
            Entry(_("Rubrics"), "rubrics", "rubric prompt"),
        ],
    ),
    (
        _("Team"),
        [
            Entry(_("People"), "team", f"member member-reasons erase-member {_DECISIONS}"),
            Entry(_("Recruit"), "recruiting"),
            Entry(_("Gold"), "gold"),
            Entry(_("Notes"), "notes", "thread"),
            Entry(_("Pay"), "pay"),
        ],
    ),
    (
        _("Judges"),
        [Entry(_("Runs"), "judges"), Entry(_("Screen probes"), "probes"), Entry(_("Training sets"), "training")],
    ),
    (
        _("Settings"),
        [
            Entry(_("Protocol"), "protocol", "set-protocol"),
            Entry(_("Guidelines"), "edit-guidelines"),
            Entry(_("Blinding"), "blinding"),
            Entry(_("Log"), "log"),
            Entry(_("Webhooks"), "study-webhooks"),
            Entry(_("Copy"), "copy-study"),
            Entry(_("Pause or delete"), "lifecycle"),
        ],
    ),
]


def menus(request: HttpRequest) -> dict[str, list[Link]]:
    member = getattr(request, "member", None)
    if member is None or not (member.manages or member.is_viewer) or request.resolver_match is None:
        return {}
    here, tabs, below = request.resolver_match.url_name, [], []

    def link(entry: Entry) -> Link:
        url = reverse(entry.page, args=[member.study.slug, *entry.args])
        return Link(entry.label, url, here in (entry.page, *entry.covers.split()))

    for label, entries in TABS if member.manages else VIEWERS_TABS:
        current = any(here in (entry.page, *entry.covers.split()) for entry in entries)
        tabs.append(Link(label, link(entries[0]).url, current))
        if current and len(entries) > 1:
            below = list(map(link, entries))
    return {"tabs": tabs, "subtabs": below}
