"""Match-ups, their answers and the reasons behind them."""

from functools import partial

from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field

from comparisons.answers import answer_of, answers_of, match_up_between, stranded_pairs
from comparisons.findings import match_ups_of
from comparisons.reasons import Reason, ReasonFilter, for_reading, reason_of
from comparisons.steering import ask_for_more, set_stopped
from comparisons.themes import add_theme_finder, themes_of
from pairmark.strict import Strict
from pairmark.text import Text
from pairmark.web import absolute
from pairmark.wire.base import In, Page
from pairmark.wire.comparing import Answer, MatchUpOut, MatchUpSteering
from pairmark.wire.runs import RunStatus
from studies.access import READERS
from studies.endpoints import Paging, call, paged, rows_of_page
from studies.finishing import finished_state
from studies.models import MatchUp, Member, Study
from studies.naming_people import anonymiser_for
from studies.runs.api import run_status


class Systems(Strict):
    x: Text
    y: Text


class ReasonQuery(ReasonFilter, Paging):
    pass


class NewThemeFinder(In):
    model: Text = Field("", description="Default: the first that is configured.")


def find_match_up(member: Member, public_id: str) -> MatchUp:
    return get_object_or_404(match_ups_of(member.study), public_id=public_id)


@call("get", Systems, roles=READERS)
def compare(member: Member, given: Systems) -> Answer:
    """Read whether system x beats system y, as `pairmark compare --json` prints it"""
    with finished_state(member.study):
        return answer_of(member.study, match_up_between(member.study, given.x, given.y), given.x)


@call("get", Paging, roles=READERS, costly=True)
def list_match_ups(member: Member, paging: Paging) -> Page[Answer]:
    """List match-ups, each for the system that is ahead"""
    with finished_state(member.study):
        found, following = rows_of_page(match_ups_of(member.study), paging)
        return Page(results=answers_of(member.study, found), next=following)


@call("get", roles=READERS)
def get_match_up(member: Member, public_id: str) -> MatchUpOut:
    """Read a match-up's answer and themes"""
    with finished_state(study := member.study):
        match_up = find_match_up(member, public_id)
        return MatchUpOut(
            answer=answer_of(study, match_up),
            themes=themes_of(study, match_up, anonymiser_for(member)),
            stranded=stranded_pairs(study, match_up),
            is_archived=study.status == Study.Status.ARCHIVED,
            url=absolute(reverse("match-up", args=[study.slug, public_id])),
        )


@call("post", MatchUpSteering)
def steer_match_up(member: Member, given: MatchUpSteering, public_id: str) -> Answer:
    """Ask for more precision, or stop or resume a match-up"""
    match_up = find_match_up(member, public_id)
    if given.action == "more":
        ask_for_more(member.study, member.as_actor, match_up, given.step)
    else:
        set_stopped(member.study, member.as_actor, match_up, given.action == "stop")
    return answer_of(member.study, match_up)


@call("get", ReasonQuery, roles=READERS)
def list_reasons(member: Member, given: ReasonQuery) -> Page[Reason]:
    """List or search reasons and evidence, with systems' names"""
    return paged(for_reading(given.matching(member.study)), given, partial(reason_of, shown=anonymiser_for(member)))


@call("post", NewThemeFinder, status=201)
def create_theme_finder(member: Member, given: NewThemeFinder) -> RunStatus:
    """Add a run that finds themes in each match-up's reasons"""
    return run_status(add_theme_finder(member.study, member, given.model), member.study)
