"""Changing the protocol mid-study, and rebuilding everything that is derived."""

from collections.abc import Mapping

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from adjudication.deciding import Case, decide
from adjudication.effects import Effect, Result
from adjudication.models import Vote
from adjudication.settling import foresee, settle_all
from annotation.jobs import REBUILD, Rebuild
from annotation.models import Assignment
from annotation.standing import restand
from pairmark.chunks import in_chunks
from pairmark.errors import Stale
from pairmark.jobs.models import Job
from pairmark.saving import assign
from rubrics.versions import refresh_readiness
from studies.events import Code, record
from studies.finishing import catch_up, done_once
from studies.guidelines import follow_protocol
from studies.membership import team
from studies.models import Member, Study, Tally
from studies.protocol import Protocol
from studies.tallies import arms_of

AT_ONCE = 2000
"""Up to this many pairs are rebuilt before the reply; a larger study is left to the job."""
_NO_BEARING_ON_VOTES = {"rubric", "rubric_model", "auto_rubrics", "approve_rubrics", "arms", "all_arms_share", "reason"}
_NO_BEARING_ON_VOTES |= {"confidence", "vote_budget", "calibration_pairs", "pass_mark", "seed_rate", "min_seconds"}
_NO_BEARING_ON_VOTES |= {"pairs_per_day", "hours_at_a_stretch", "margin"}
"""Changing only these leaves what the votes so far amount to, so a large study need not be gone through."""
_NO_BEARING_ON_LABELS = _NO_BEARING_ON_VOTES | {"audit_rate", "audit_low_confidence"}


def _differences(old: Protocol, new: Protocol) -> list[str]:
    return [name for name in Protocol.model_fields if getattr(old, name) != getattr(new, name)]


def preview_change(study: Study, protocol: Protocol) -> Effect:
    if _NO_BEARING_ON_LABELS.issuperset(_differences(study.protocol, protocol)):
        return Effect(labels_kept=Tally.objects.of(study).exclude(label="").count())
    effect, on_unvoted, tallies = Effect(), 0, Tally.objects.of(study)
    for tally, outcome in foresee(protocol, tallies.exclude(turn=None)):
        if outcome.exclusions:
            counted = outcome.votes_a + outcome.votes_b + outcome.votes_tie
            before = Result(tally.state, tally.label, tally.counted, tally.wanted)
            effect.count(before, Result(outcome.state, outcome.label, counted, outcome.wanted))
        else:
            on_unvoted += outcome.wanted - tally.wanted
    # Pairs without votes are no reason to ask, but belong in the cost. Where match-ups steer, that is not known yet.
    if effect.matters and not protocol.compares:
        unstarted = foresee(protocol, tallies.filter(turn=None))
        effect.votes_wanted += on_unvoted + sum(outcome.wanted - tally.wanted for tally, outcome in unstarted)
    return effect


def change_protocol(
    study: Study, actor: Member | None, changes: Mapping[str, object], made_from: int | None = None
) -> None:
    with study.writing():
        study.refresh_rules()
        old = study.protocol
        new = old.changed(changes)
        if new == old:
            return
        if made_from not in (None, study.protocol_version):
            raise Stale(_("The protocol has been changed since that version. Read it again first."))
        assign(study, protocol_json=new.model_dump_json(), protocol_version=study.protocol_version + 1)
        study.protocols.create(version=study.protocol_version, settings=study.protocol_json)
        follow_protocol(study)
        changed = _differences(old, new)
        recount = not _NO_BEARING_ON_VOTES.issuperset(changed)
        detail = [
            name if name == "dimensions" else f"{name}: {getattr(old, name)} → {getattr(new, name)}" for name in changed
        ]
        record(study, actor, Code.PROTOCOL_CHANGED, ", ".join(detail))
        # Queued in the same transaction, so that a crash in the middle of the rebuild cannot leave old labels.
        REBUILD.enqueue(study.scope, f"protocol {study.protocol_version}", Rebuild(standings=False, recount=recount))
    if study.tallies.count() <= AT_ONCE:
        catch_up(study)


def rebuild(study: Study, standings: bool = True, recount: bool = True) -> None:
    """Standings rest on votes and gold answers alone, so a new protocol leaves them as they are."""
    _deal_arms(study)
    if standings:
        for member in team(study).filter(done__gt=0):
            restand(member)
    if recount:
        settle_all(study, study.tallies.all())
    refresh_readiness(study, study.tallies.all())


@done_once
def rebuild_job(study: Study, job: Job) -> None:
    told = REBUILD.told(job)
    rebuild(study, told.standings, told.recount)


def _deal_arms(study: Study) -> None:
    """Pairs that anyone has opened or voted on keep their arms. The rest follow the protocol."""
    touched = Exists(Assignment.objects.filter(pair=OuterRef("pair"))) | Exists(
        Vote.objects.filter(tally__pair=OuterRef("pair"))
    )
    untouched = Tally.objects.filter(main=True, reviewed=False).exclude(touched)
    if not study.protocol.arms:
        untouched = untouched.exclude(arm="")
    for chunk in in_chunks(untouched.filter(study=study), 200):
        with study.writing():
            study.refresh_rules()
            for tally in untouched.filter(pk__in=chunk):  # By id alone, or SQLite goes through the study each time.
                main, *others = arms_of(study, study.protocol, tally.query_key)
                Tally.objects.filter(pair=tally.pair_id, main=False).delete()
                assign(tally, arm=main, ready=False)
                for arm in [] if tally.gold else others:
                    tally.pk, tally.arm, tally.main, tally.pilot_votes = None, arm, False, 0
                    unvoted = decide(study.protocol, Case(asked=tally.asked if tally.match_up_id else None))
                    tally.state, tally.wanted = unvoted.state, unvoted.wanted
                    tally.save()
