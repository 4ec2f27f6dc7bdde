"""Files in and out."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from comparisons.answers import answer_of
from exchange.copying import copy_study
from exchange.exporting import ExportQuery
from exchange.matching import add_match_ups, chosen_opponents, opponents_of
from exchange.preview import preview
from exchange.releases import queue_release
from exchange.renaming import rename_batch, rename_system
from exchange.undoing import Undoing, undo_batch
from exchange.uploads import keep_files, queue_import, waiting_upload
from exchange.views.exports import export_file, release_file
from exchange.views.imports import rejects_file
from pairmark.strict import Strict
from pairmark.text import Text
from pairmark.wire.base import In, JobOut, Page
from pairmark.wire.comparing import AddedMatchUps, NewMatchUps, Opponents
from pairmark.wire.files import BatchOut, NewRelease, Preview, ReleaseOut, Undone, Uploaded
from pairmark.wire.options import Options
from pairmark.wire.studies import CopyOut, Link, Wanted
from studies.endpoints import Paging, call, paged
from studies.models import Batch, Member
from studies.tallies import steer_batch
from studies.tokens import refuse_if_for_one_study

PATHS = "For a folder's files: a JSON list of their paths, in order. The client sends objects, with the path as `name`."
FILES = {
    "type": "object",
    "properties": {
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
        "paths": {"type": "string", "description": PATHS},
    },
    "required": ["files"],
}


class BatchChange(In):
    held: bool = False
    urgent: bool = False


@call("post", status=201, form=FILES, costly=True)
def upload_files(member: Member, request: Request) -> Uploaded:
    """Upload files

    They are kept for a week, to be previewed and imported."""
    return Uploaded.model_validate(keep_files(member.study, request._request))


@call("post", form=FILES)
def upload_more(member: Member, request: Request, key: str) -> Uploaded:
    """Add files to an upload

    One call takes up to 900."""
    return Uploaded.model_validate(keep_files(member.study, request._request, waiting_upload(member.study, key)))


@call("post", Options, costly=True)
def preview_upload(member: Member, options: Options, key: str) -> Preview:
    """See each file's layout and mapping, and the first pair"""
    return preview(member.study, waiting_upload(member.study, key).sources, options)


@call("post", Options, status=202, costly=True)
def import_upload(member: Member, options: Options, key: str) -> JobOut:
    """Import uploaded files

    The job's result is the summary."""
    return JobOut.model_validate(queue_import(member, waiting_upload(member.study, key), options))


@call("get")
def download_rejected(member: Member, key: str) -> HttpResponseBase:
    """Download the records that an import with `skip_bad` left out"""
    return rejects_file(member.study, key)


def _batch(member: Member, number: int) -> Batch:
    return get_object_or_404(member.study.batches, pk=number, published=True)


@call("get", Paging)
def list_batches(member: Member, paging: Paging) -> Page[BatchOut]:
    """List batches"""
    return paged(member.study.batches.filter(published=True), paging, BatchOut.model_validate)


@call("put", BatchChange)
def change_batch(member: Member, given: BatchChange, number: int) -> BatchOut:
    """Hold a batch, or put it first"""
    steer_batch(batch := _batch(member, number), held=given.held, urgent=given.urgent)
    return BatchOut.model_validate(batch)


class NewName(In):
    name: Text


class NewSystemName(NewName):
    system: Text


class OneSystem(Strict):
    system: Text


@call("put", NewName)
def name_batch(member: Member, given: NewName, number: int) -> BatchOut:
    """Rename a batch"""
    rename_batch(batch := _batch(member, number), member.as_actor, given.name)
    return BatchOut.model_validate(batch)


@call("put", NewSystemName, costly=True)
def name_system(member: Member, given: NewSystemName) -> None:
    """Rename a system"""
    rename_system(member.study, member.as_actor, given.system, given.name)


@call("get", OneSystem, costly=True)
def list_opponents(member: Member, given: OneSystem) -> Opponents:
    """See what a system could be compared with, and what each match-up could cost in votes"""
    return Opponents(results=opponents_of(member.study, given.system))


@call("post", NewMatchUps, status=201, costly=True)
def create_match_ups(member: Member, given: NewMatchUps) -> AddedMatchUps:
    """Pair a system's reports with those of others that the study has"""
    study = member.study
    opponents, before = chosen_opponents(study, given.system, given.against), study.pairs.count()
    added = [] if given.dry_run else add_match_ups(study, member.as_actor, given.system, given.against)
    answers = [answer_of(study, each, given.system) for each in added]
    return AddedMatchUps(results=answers, opponents=opponents, pairs_added=study.pairs.count() - before)


class Consent(Strict):
    confirm: bool = Field(False, description="Needed if the labels or votes of pairs that stay would change.")


@call("get", costly=True)
def rehearse_undoing(member: Member, number: int) -> Undone:
    """See what undoing a batch would do"""
    undoing = Undoing(_batch(member, number))
    undoing.refuse_if_worked_on()
    return Undone(facts=dict(undoing.facts()))


@call("delete", Consent)
def delete_batch(member: Member, given: Consent, number: int) -> None:
    """Undo a batch that nobody has voted on"""
    undoing = Undoing(_batch(member, number))
    undoing.refuse_if_worked_on()
    undoing.effect().require_consent(given.confirm)
    undo_batch(undoing.batch, member.as_actor)


@call("get", ExportQuery, costly=True)
def download_export(member: Member, given: ExportQuery, name: str) -> HttpResponseBase:
    """Download an export

    The names are gold, votes, pairs, rubrics, dpo, dpo-messages, openai, verdicts, scores, judge-training,
    judge-labels, rubric-training, writer-training and key. The headers Pairmark-Ties-Left-Out,
    Pairmark-Test-Split-Left-Out and
    Pairmark-Filter-Counts count what a training format leaves out. Pairmark-Notes is a JSON list of
    the same in words, and says why there are no labels if there are none."""
    return export_file(member.study, name, given.type, given)


@call("get", Paging)
def list_releases(member: Member, paging: Paging) -> Page[ReleaseOut]:
    """List releases"""
    return paged(member.study.releases.all(), paging, ReleaseOut.model_validate)


@call("post", NewRelease, status=202, costly=True, when_archived=True)
def create_release(member: Member, given: NewRelease) -> JobOut:
    """Make a release"""
    return JobOut.model_validate(queue_release(member, given.name, given.free_text))


@call("get", costly=True)
def download_release(member: Member, name: str) -> HttpResponseBase:
    """Download a release as a zip file"""
    return release_file(member.study, name)


@call("post", Wanted, status=201, costly=True, when_archived=True)
def make_copy(member: Member, wanted: Wanted) -> CopyOut:
    """Create a study with this one's protocol, guidelines, prompts, gold and team"""
    refuse_if_for_one_study(member.user)
    copied = copy_study(member.study, member.user, wanted)
    return CopyOut(slug=copied.study.slug, invitations=list(map(Link.model_validate, copied.invitations)))
