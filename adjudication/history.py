"""How a pair came by its label, for people to read."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from django.utils.translation import gettext as _

from adjudication.models import KNOWN_ANSWER, Purpose, Ruling, Vote
from studies.models import Pair, Study
from studies.sides import AS_IMPORTED, Sides, from_file


class Quoted(TypedDict):
    report: str
    quote: str
    note: str


class _Judged(TypedDict):
    verdict: str
    reason: str
    reversed_order: bool
    dimensions: tuple[tuple[str, str], ...]
    evidence: tuple[Quoted, ...]


@dataclass(frozen=True)
class Entry:
    at: datetime
    who: str
    what: str
    verdict: str = ""
    remark: str = ""
    reason: str = ""
    reversed_order: bool = False
    """They saw the reports the other way round, so their "left" and "first" mean the other report."""
    dimensions: tuple[tuple[str, str], ...] = ()
    evidence: tuple[Quoted, ...] = ()
    struck: bool = False


def _is_overruled(ruling: Ruling, rulings: list[Ruling]) -> bool:
    deciding = [each for each in rulings if not each.withdrawn_at and each.action != Ruling.Action.DISMISS]
    return ruling.action == Ruling.Action.LABEL and ruling in deciding[:-1]


def history(study: Study, pair: Pair, sides: Sides, for_owner: bool = True) -> list[Entry]:
    """Oldest first, voters under pseudonyms, with every "Report 1" and "Report 2" as `sides` numbers them.

    For anyone but an owner, systems' names are masked: a reason that came in a file may well use them.
    """
    names = {dimension.key: _(dimension.name) for dimension in study.protocol.dimensions}

    wording = pair.wording

    def retold(text: str, written: Sides, imported: bool = False) -> str:
        text = sides.shown_text(from_file(text, wording)) if imported else sides.retold(text, written, wording)
        return text if for_owner else study.without_systems(text, pair.query.text)

    def judged(act: Vote | Ruling, written: Sides) -> _Judged:
        imported = isinstance(act, Vote) and act.purpose == Purpose.IMPORTED
        evidence: list[Quoted] = [
            {"report": sides.label(each["report"]), "quote": each["quote"], "note": retold(each["note"], written)}
            for each in act.evidence
        ]
        return {
            "verdict": sides.label(act.choice),
            "reason": retold(act.reason, written, imported),
            "reversed_order": written != sides and bool(act.reason),
            "dimensions": tuple((names.get(key, key), sides.label(value)) for key, value in act.dimensions.items()),
            "evidence": tuple(evidence),
        }

    events = pair.events.logged().select_related("actor") if for_owner else []
    entries = [
        Entry(event.at, str(event.actor or ""), event.title, reason=retold(event.detail, AS_IMPORTED))
        for event in events
    ]
    hidden = [] if for_owner else [Purpose.MODEL, Purpose.PRACTICE, *KNOWN_ANSWER]
    for tally in pair.tallies.all():
        votes = tally.votes.exclude(batch__published=False).exclude(purpose__in=hidden)
        for vote in (votes if for_owner else votes.exclude(member__withdrew=True)).select_related("member"):
            remarks = [tally.arm, _("imported") if vote.purpose == Purpose.IMPORTED else ""]
            remarks.append(_("low confidence") if vote.confidence == "low" else "")
            remarks.append(_("had seen one of these reports in a debrief") if vote.met_report else "")
            if vote.excluded_because:
                remarks.append(_("not counted: %(why)s") % {"why": vote.get_excluded_because_display()})
            remark, struck = " · ".join(filter(None, remarks)), bool(vote.excluded_because)
            what = _("corrected their vote") if vote.original else _("voted")
            entry = Entry(
                vote.cast_at, vote.member.pseudonym, what, remark=remark, struck=struck, **judged(vote, vote.sides)
            )
            entries.append(entry)
        rulings = list(tally.rulings.select_related("member").order_by("pk"))
        for ruling in rulings:
            if ruling.action == Ruling.Action.GOLD and not for_owner:
                continue
            struck, what = bool(ruling.withdrawn_at), ruling.get_action_display()
            remarks = [tally.arm, _("also voted on this pair") if ruling.also_voted else ""]
            remarks.append(_("withdrawn") if struck else "")
            remarks.append(_("overruled") if _is_overruled(ruling, rulings) else "")
            remark, details = " · ".join(filter(None, remarks)), judged(ruling, ruling.sides)
            who = str(ruling.member) if for_owner else ruling.member.pseudonym
            entries.append(Entry(ruling.at, who, what, remark=remark, struck=struck, **details))
        for flag in tally.flags.select_related("member"):
            note = retold(flag.note, Sides(flag.shown_left))
            entries.append(Entry(flag.at, flag.member.pseudonym, _("flagged a broken report"), reason=note))
    return sorted(entries, key=lambda entry: entry.at)
