"""Rulings and gold answers that are made in the workspace or on a pair's page, and taking them back."""

from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication.judgements import Judgement
from adjudication.models import Ruling
from adjudication.rulings import IS_GOLD, last_ruling, rule, says, withdraw
from annotation.correcting import correctable_until
from annotation.efforts import note_effort
from annotation.gold import promote, set_gold
from annotation.models import Assignment, Effort, Lane, Task
from annotation.submissions import Decision, check_open, check_verdicts, judgement_of
from pairmark import ids
from pairmark.errors import Conflict, Stale, UserError
from pairmark.saving import assign
from studies.models import Member, Tally
from studies.sides import Sides

Action = Ruling.Action


def version_of(tally: Tally) -> str:
    """It changes whenever someone rules on the pair, undoes a ruling or changes its gold answer."""
    last = last_ruling(tally)
    return ids.digest(last and last.pk, tally.pair.gold, tally.pair.gold_reason)[:12]


def check_version(tally: Tally, made_from: str | None) -> None:
    """Call inside `writing`."""
    tally.refresh_from_db()
    if made_from and made_from != version_of(tally):
        raise Stale(
            _("This pair was decided on after you opened it. See its history, and decide again if you still want to.")
        )


def _makes_gold(tally: Tally, action: str) -> bool:
    return action == Action.GOLD or (action == Action.LABEL and bool(tally.pilot_votes))


def rule_on(member: Member, tally: Tally, action: str, judgement: Judgement, sides: Sides) -> Ruling:
    """A pilot pair that is given a label becomes gold."""
    check_verdicts(member.study.protocol, judgement)
    with member.study.writing():
        ruling = rule(member, tally, action, judgement, sides)
        if _makes_gold(tally, action):
            promote(ruling, member)
    return ruling


def rule_unblinded(owner: Member, tally: Tally, action: str, judgement: Judgement, sides: Sides) -> None:
    """From a pair's page or the owner's API, where nobody measures the time."""
    with owner.study.writing():
        if action != Action.ACCEPT and not tally.rulings.filter(member=owner).exists():
            owner.efforts.create(task=Task.RULING, kind=Effort.Kind.DECISION)
        rule_on(owner, tally, action, judgement, sides)


def undo_ruling(actor: Member, ruling: Ruling) -> None:
    """With the gold answer that it gave, if it gave one."""
    with actor.study.writing():
        tally = Tally.objects.select_related("pair").get(pk=ruling.tally_id)
        if ruling != last_ruling(tally):
            raise Stale(_("Only the latest ruling on a pair can be undone, and this is no longer it."))
        if _makes_gold(tally, ruling.action):
            set_gold(tally.pair, actor, "", "")
        if not withdraw(actor, Ruling.objects.filter(pk=ruling.pk)):
            raise UserError(_(IS_GOLD))


def submit_ruling(assignment: Assignment, decision: Decision) -> Ruling:
    """Durable on return. The same decision again changes nothing; another must name the one that it corrects."""
    if not assignment.ends_in_a_ruling:
        raise UserError(_("This pair is open for a vote, not for a ruling."))
    action = Action.GOLD if assignment.lane == Lane.GOLD else decision.action
    judgement = judgement_of(assignment, decision)
    with assignment.study.writing():
        assignment.refresh_under_lock()
        if earlier := Ruling.objects.filter(pk=assignment.ruling_id or 0).first():
            if says(earlier, action, judgement):
                return earlier
            _take_back(assignment, earlier, decision.corrects)
        else:
            check_open(assignment, decision.revision)
            if assignment.tally.rulings.standing().filter(at__gte=assignment.opened_at).exists():
                raise Conflict(_("This pair has been ruled on meanwhile."))
        kind = Effort.Kind.CORRECTION if earlier else Effort.Kind.DECISION
        note_effort(assignment, kind, earlier.at if earlier else assignment.opened_at, decision.active_seconds)
        ruling = rule_on(assignment.member, assignment.tally, action, judgement, assignment.sides)
        done = {"state": Assignment.State.DONE, "holds_slot": False, "draft": None}
        assign(assignment, ruling_id=ruling.pk, submitted_at=assignment.submitted_at or timezone.now(), **done)
    return ruling


def _take_back(assignment: Assignment, earlier: Ruling, corrects: str | None) -> None:
    if corrects != earlier.public_id:
        raise Conflict(_("You have already ruled on this pair. To change that ruling, name it in “corrects”."))
    if not correctable_until(assignment):
        raise Conflict(_("Only your last ruling can be corrected, within ten minutes and while it still stands."))
    undo_ruling(assignment.member, earlier)
