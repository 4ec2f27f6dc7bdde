"""From bare queries to pairs."""

from typing import Literal

from django.shortcuts import get_object_or_404
from pydantic import BaseModel, Field

from candidates import eligibility, screening
from candidates.composing import SystemOptions
from candidates.stages import Listed, Which, queries_by_batch, stage_counts, with_reports
from candidates.writing import add_system
from pairmark.text import Text
from pairmark.wire.base import In, Out, Page
from pairmark.wire.files import Origin
from pairmark.wire.research import Making
from pairmark.wire.runs import NewRun, RunStatus, Stages
from studies.endpoints import Paging, call, rows_of_page
from studies.models import Member
from studies.runs.api import run_status


class NewSystem(NewRun):
    settings: SystemOptions = SystemOptions()


class NewScreen(In):
    of: Literal["queries", "reports"]
    model: Text = ""


class OneBatch(BaseModel):
    batch: int | None = Field(None, ge=0, lt=2**63)


class Listing(Paging, Which):
    pass


class QueryScreeningOut(Out):
    proposed: str
    use: str
    reason: str


class ReportScreeningOut(Out):
    rating: int
    flaws: list[str]
    reason: str
    ruling: str
    passed: bool


class CandidateOut(Out):
    id: int
    system: str
    text: str
    origin: Origin | None = Field(description="How it was written. Null if it was imported.")
    screening: ReportScreeningOut | None = None


class QueryOut(Out):
    id: int
    query: str
    rewrite: str | None
    topic: str
    context: list[str]
    made: Making | None = Field(description="Its path and sources, if a model made it.")
    screening: QueryScreeningOut | None
    reports: list[CandidateOut]
    pairs: list[str]


class QueryRuling(In):
    use: Literal["original", "rewrite", "drop"]


class ReportRuling(In):
    ruling: Literal["keep", "reject", ""]


@call("post", NewSystem, status=201, costly=True)
def create_system(member: Member, given: NewSystem) -> RunStatus:
    """Add a system that writes reports

    The reply holds its estimate. Nothing is spent until the run is started."""
    return run_status(add_system(member.study, member, given.model, given.name, given.settings), member.study)


@call("post", NewScreen, status=201, costly=True)
def create_screen(member: Member, given: NewScreen) -> RunStatus:
    """Add a screen of queries or of reports"""
    return run_status(screening.add_screen(member.study, member, given.of, given.model), member.study)


@call("get", OneBatch)
def get_stages(member: Member, given: OneBatch) -> Stages:
    """Count the queries, reports and pairs at each stage"""
    return stage_counts(member.study, given.batch, queries_by_batch(member.study))


@call("get", Listing)
def list_queries(member: Member, given: Listing) -> Page[QueryOut]:
    """List queries with their screening, reports and pairs"""
    queries, following = rows_of_page(given.queries(member.study).select_related("screening__rewrite", "made"), given)
    return Page(results=list(map(_shown, with_reports(member.study, queries, text=True))), next=following)


def _shown(listed: Listed) -> QueryOut:
    rewrite = listed.screening.rewrite if listed.screening else None
    return QueryOut(
        id=listed.query.pk,
        query=listed.query.text,
        rewrite=rewrite.text if rewrite else None,
        topic=listed.query.topic,
        context=listed.query.context,
        made=getattr(listed.query, "made", None),
        screening=QueryScreeningOut.model_validate(listed.screening) if listed.screening else None,
        reports=map(CandidateOut.model_validate, listed.reports),
        pairs=[pair.external_id for pair in listed.pairs],
    )


@call("put", QueryRuling)
def overrule_query(member: Member, given: QueryRuling, number: int) -> None:
    """Keep a query, drop it or use its rewrite"""
    screening.overrule_query(member, get_object_or_404(eligibility.originals(member.study), pk=number), given.use)


@call("put", ReportRuling)
def overrule_report(member: Member, given: ReportRuling, number: int) -> None:
    """Choose or reject a report, or leave it to the screen"""
    screening.overrule_report(member, get_object_or_404(eligibility.candidates(member.study), pk=number), given.ruling)
