"""Documents, passages, made queries and traces."""

import orjson
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from candidates import corpus, retrieval, searching
from candidates.models import Trace
from candidates.query_making import MakerOptions, add_query_maker
from candidates.research.steps import Traced
from exchange.uploads import waiting_upload
from pairmark.downloads import download_of
from pairmark.wire.base import JobOut, Out
from pairmark.wire.research import Corpus, PassagesWanted, Source
from pairmark.wire.runs import NewRun, RunStatus
from pairmark.wire.training import PassageRow
from studies.endpoints import call
from studies.models import Member
from studies.runs.api import run_status


class NewQueryMaker(NewRun):
    settings: MakerOptions = MakerOptions()


class TraceOut(Out):
    steps: list[Traced]
    passages: list[Source]
    dropped: int


@call("get")
def get_documents(member: Member) -> Corpus:
    """Count the documents that the study's searches go through"""
    return searching.corpus_of(member.study)


@call("get", costly=True)
def download_passages(member: Member) -> HttpResponseBase:
    """Download their passages, as JSON Lines"""
    rows = corpus.passages_in(member.study).order_by("pk").values_list("document__title", "text").iterator()
    return download_of(
        (orjson.dumps(PassageRow(title=title, text=text)) + b"\n" for title, text in rows), "passages.jsonl"
    )


@call("post", status=202, costly=True)
def add_documents(member: Member, key: str) -> JobOut:
    """Add uploaded files to those documents"""
    return JobOut.model_validate(corpus.queue_documents(member, waiting_upload(member.study, key)))


@call("delete", costly=True)
def remove_documents(member: Member) -> None:
    """Remove them all"""
    corpus.remove_documents(member.study, member.as_actor)


@call("put", PassagesWanted, status=202, costly=True)
def find_passages(member: Member, wanted: PassagesWanted) -> JobOut:
    """Give passages, by search, to the queries that have none and no report, now and from now on"""
    return JobOut.model_validate(retrieval.ask_for_passages(member.study, wanted))


@call("post", NewQueryMaker, status=201, costly=True)
def create_query_maker(member: Member, given: NewQueryMaker) -> RunStatus:
    """Add a run that makes multi-hop queries"""
    return run_status(add_query_maker(member.study, member, given.model, given.name, given.settings), member.study)


@call("get")
def get_trace(member: Member, number: int) -> TraceOut:
    """Read how a workflow came to a report"""
    return TraceOut.model_validate(get_object_or_404(Trace.of_report(member.study, number)))
