"""A new study with another's protocol, guidelines, prompts, gold and team."""

import shutil
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _

from exchange.publishing import hidden_batch, mark_ready, publish
from exchange.records import PairRecord
from exchange.storing.draft import DraftBatch
from exchange.storing.pairs import NewPair, store_pairs
from exchange.storing.queries import QueryStore
from exchange.storing.reports import Piece
from exchange.storing.votes import VoteStore
from pairmark.accounts.models import User
from pairmark.saving import assign
from pairmark.web import absolute
from pairmark.wire.studies import Wanted
from people.entry import copy_entry
from people.rates import copy_rates
from rubrics.models import Rubric
from studies import attachments, creation, membership, pool, prompts
from studies.guidelines import edit_guidelines
from studies.inviting import Invitation, mailed
from studies.models import Member, Pair, Role, Study
from studies.models.content import Extras


class Copied(NamedTuple):
    study: Study
    invitations: list[Invitation]
    """For those who need a link after all."""


def copy_study(source: Study, owner: User | None, wanted: Wanted) -> Copied:
    """Without `owner` it is the operator's."""
    study = creation.create_study(wanted.slug, settings=source.protocol.model_dump(), name=wanted.name)
    actor = membership.join_as_owner(study, owner) if owner else None
    with study.writing():
        _copy_wording(source, study, actor)
        copy_entry(source, study, actor)
        copy_rates(source, study, actor)
    if wanted.gold and source.has_gold:
        _copy_gold(source, study, actor)
    return Copied(study, _copy_team(source, study, actor) if wanted.team else [])


def _copy_wording(source: Study, study: Study, actor: Member | None) -> None:
    assign(
        study, mask_patterns=source.mask_patterns, keep_notes=source.keep_notes, former_systems=source.former_systems
    )
    guidelines = source.guidelines.get(version=source.guidelines_version)
    if not guidelines.protocol_version:
        edit_guidelines(study, actor, guidelines.text)
    for prompt in source.prompts.filter(chosen=True):
        prompts.choose_prompt(study, actor, prompt.kind, prompt.text)


def _copy_files(source: Study, study: Study, extras: Extras | None) -> None:
    for name in attachments.names_in(extras):
        attachments.folder_of(study).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(attachments.folder_of(source) / name, attachments.folder_of(study) / name)


def _record_of(pair: Pair) -> PairRecord:
    query = pair.query
    about = {"query": query.messages or query.text, "topic": query.topic, "language": query.language}
    answer = {"gold": pair.gold, "gold_reason": pair.gold_reason, "metadata": pair.metadata}
    return PairRecord.model_validate(
        about | answer | {"id": f"gold-{pair.digest[:16]}", "context": query.context, "report_a": "", "report_b": ""}
    )


def _copy_gold(source: Study, study: Study, actor: Member | None) -> None:
    """Under new ids, so that the study's own files can use the old ones."""
    gold = source.pairs.filter(batch__published=True).exclude(gold="").select_related("query", "a", "b").order_by("pk")
    with hidden_batch(study, _("Gold from %(study)s") % {"study": source.name}) as batch:
        draft = DraftBatch(study, batch)
        queries, votes = QueryStore(draft), VoteStore(draft)
        for pair in gold.iterator(20):
            record, reports = _record_of(pair), (pair.a, pair.b)
            for report in reports:
                _copy_files(source, study, report.extras)
            with draft.writing():
                (query,) = queries.resolve([record])
                a, b = (Piece.of(each.system, each.text, each.extras)(query) for each in reports)
                store_pairs(draft, [NewPair(a, b, record)], votes)
                _copy_rubrics(pair, study.pairs.get(external_id=record.id))
        mark_ready(batch)
        publish(draft, actor)


def _copy_rubrics(old: Pair, new: Pair) -> None:
    in_use = Rubric.objects.filter(query=old.query_id, current=True, status=Rubric.Status.READY)
    for rubric in in_use.filter(Q(pair=old) | Q(pair=None)):
        kept = {name: getattr(rubric, name) for name in ("kind", "status", "origin", "model", "content")}
        subject = {"query_id": new.query_id, "pair": new if rubric.pair_id else None, "arm": rubric.arm}
        new.study.rubrics.get_or_create(**subject, defaults=kept | {"version": 1, "batch_id": new.batch_id})


def _copy_team(source: Study, study: Study, actor: Member | None) -> list[Invitation]:
    people = membership.team(source).filter(through_admin=False, vendor_id="", withdrew=False).select_related("user")
    owner_ids, invitations = [each.user_id for each in people if each.role == Role.OWNER], []
    for old in people.exclude(name=actor.name if actor else ""):
        with study.writing():
            new = membership.add_member(study, old.name, old.role, actor)
            assign(new, **{name: getattr(old, name) for name in ("full_name", "languages", "topics", "quota")})
            if old.user and pool.is_known_to(old.user, owner_ids):
                assign(new, user=old.user, vouched_by_id=old.vouched_by_id)
            else:
                invitations.append(Invitation(new.name, member=new, link=absolute(membership.invite(new, actor))))
    return mailed(invitations)
