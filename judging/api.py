"""Adding judges, scorers and probes, and reading their work."""

from itertools import islice

from django.shortcuts import get_object_or_404
from pydantic import Field

from judging import probes
from judging.differences import Difference, Where, differing, explained
from judging.held_out import forget_trained, note_trained
from judging.models import Probe
from judging.pairwise import JudgeChoice, add_judge
from judging.scoring import ScorerOptions, add_scorer
from judging.verdicts import find_source
from pairmark.text import Text
from pairmark.wire.base import In, Out, Page, PublicId
from pairmark.wire.runs import NewRun, RunStatus
from studies.access import ADJUDICATORS
from studies.endpoints import Paging, call, paged
from studies.models import Member
from studies.runs.api import run_status


class NewJudge(NewRun):
    settings: JudgeChoice = JudgeChoice()


class NewScorer(NewRun):
    settings: ScorerOptions = ScorerOptions()


class NewProbeWriter(NewRun):
    settings: probes.ProbeOptions = probes.ProbeOptions()


class Runs(Out):
    runs: list[RunStatus]


class Differing(Paging, Where):
    pass


class ProbeOut(Out):
    id: PublicId
    kind: str
    status: str
    note: str
    original: str
    altered: str


class Screened(In):
    status: Probe.Status


@call("post", NewJudge, status=201, costly=True)
def create_judge(member: Member, given: NewJudge) -> RunStatus:
    """Add a pairwise judge

    The reply holds its estimate. Nothing is spent until the run is started."""
    return run_status(add_judge(member.study, member, given.model, given.name, given.settings), member.study)


@call("post", NewScorer, status=201, costly=True)
def create_scorer(member: Member, given: NewScorer) -> Runs:
    """Add a scorer, and the run that writes its rubrics if it has a generator"""
    runs = add_scorer(member.study, member, given.model, given.name, given.settings)
    return Runs(runs=[run_status(run, member.study) for run in runs])


@call("post", NewProbeWriter, status=201, costly=True)
def create_probe_writer(member: Member, given: NewProbeWriter) -> RunStatus:
    """Add a run that writes robustness probes"""
    return run_status(
        probes.add_probe_writer(member.study, member, given.model, given.name, given.settings), member.study
    )


@call("get", Differing, costly=True)
def list_differences(member: Member, given: Differing, public_id: str) -> Page[Difference]:
    """List the pairs on which a judge and people differ, with its reasons

    A judge's id is its `page` in the statistics."""
    source = find_source(member.study, public_id)
    rest = list(islice(differing(member.study, source, given, given.after), given.limit + 1))
    following = rest[given.limit - 1] if len(rest) > given.limit else None
    return Page(results=explained(source, rest[: given.limit], given), next=following)


@call("get", Paging, roles=ADJUDICATORS)
def list_probes(member: Member, paging: Paging) -> Page[ProbeOut]:
    """List probes"""
    return paged(member.study.probes.all(), paging, ProbeOut.model_validate)


@call("put", Screened, roles=ADJUDICATORS)
def screen_probe(member: Member, given: Screened, public_id: str) -> ProbeOut:
    """Accept or reject a probe"""
    probes.screen_probe(member, probe := get_object_or_404(member.study.probes, public_id=public_id), given.status)
    return ProbeOut.model_validate(probe)


class Trained(In):
    name: Text = Field(min_length=1, max_length=200, description="That it is, or will be, configured or served under.")


@call("post", Trained, when_archived=True)
def note_trained_model(member: Member, given: Trained) -> None:
    """Note that a model was trained on the train split, so that its figures leave those pairs out"""
    note_trained(member.study, member.as_actor, given.name)


@call("delete", Trained, when_archived=True)
def forget_trained_model(member: Member, given: Trained) -> None:
    """Take back the note that a model was trained"""
    forget_trained(member.study, member.as_actor, given.name)
