"""The demo study. Its votes are simulated, and go through the same functions as real ones."""

import random
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from adjudication.judgements import Judgement
from adjudication.models import Ruling
from adjudication.rulings import rule
from annotation.allocation import claim_pair
from annotation.models import Assignment, StandingChange
from annotation.standing import change_standing
from annotation.submissions import Submission
from annotation.threads import leave_note
from annotation.voting import cast_vote
from config.demo import samples
from config.demo.comparison import build_comparison
from config.demo.filling import import_samples, join
from config.demo.judges import add_judges
from exchange.releases import queue_release
from pairmark.accounts.links import issue_link
from pairmark.accounts.models import Link
from rubrics.content import General
from rubrics.models import Rubric
from rubrics.subjects import Subject
from rubrics.versions import add_version
from studies import blinding
from studies.creation import create_study
from studies.models import Review, Study

ARMS = ["context", "weighted"]
SETTINGS = {"arms": ARMS, "all_arms_share": 1, "min_seconds": 0, "audit_rate": 0.2, "seed_rate": 0.1}
STRENGTH = {"sample-thorough": 1.6, "sample-cautious": 0.3, "sample-brief": 0.0, "sample-fluent": -0.9}
NOISE = (0.4, 0.5, 0.6, 0.6, 0.7, 1.3)
FULL_LENGTH = ("sample-thorough", "sample-fluent")
CONTESTED = "heat-4"


def build_demo() -> dict[str, str]:
    """A sign-in path for each role."""
    join(build_comparison(), "owner", "owner")
    study = create_study("demo", "logic", SETTINGS, "Sample study")
    study.seed, study.created_at = "demo", timezone.now() - timedelta(days=4)  # Before its simulated votes.
    study.save()
    import_samples(study, "sample-reports.jsonl", samples.records())
    import_samples(study, "sample-gold.jsonl", samples.gold_records())
    for tally in study.tallies.filter(gold=True).select_related("pair"):
        add_version(
            study, Subject.for_pair(tally.arm, tally.pair_id, tally.pair.query_id), General(), Rubric.Origin.FALLBACK
        )

    people = {role: join(study, role, role) for role in ("owner", "annotator", "adjudicator")}
    people["new annotator"] = join(study, "newcomer", "annotator")
    change_standing(people["annotator"], StandingChange.Kind.ADMIT)
    _simulate(study)
    add_judges(study, STRENGTH)
    import_samples(study, "sample-queries.jsonl", ({"query": query} for query in samples.load("probes")["queries"]))
    blinding.request_check(study)
    queue_release(people["owner"], "sample", free_text=True)
    return {role: issue_link(Link.Kind.DEMO, member.name)[1] for role, member in people.items()}


def _simulate(study: Study) -> None:
    chance = random.Random(7)
    voters = [join(study, f"simulated-{number}", "annotator") for number in range(1, len(NOISE) + 1)]
    # The pairs of full-length reports are left for the visitor, with their context-aware rubrics first.
    for_visitor = study.tallies.filter(pair__system_a__in=FULL_LENGTH, pair__system_b__in=FULL_LENGTH)
    for at, voter in enumerate(voters):
        # Half of them work in each arm, since nobody may meet a query in both.
        study.tallies.filter(gold=False).update(ready=False)
        study.tallies.filter(arm=ARMS[at % 2]).exclude(pk__in=for_visitor).update(ready=True)
        while isinstance(assignment := claim_pair(voter), Assignment):
            _vote(assignment, chance, at)
    for_visitor.filter(arm="context").update(rank=F("order_draw"))
    study.tallies.update(ready=True)
    study.members.update(cursor=0)
    leave_note(voters[0].assignments.latest("pk"), "Simulated note: Report 1 seems to stop early.")
    adjudicator = join(study, "simulated-adjudicator", "adjudicator")
    for tally in study.tallies.filter(review=Review.AUDIT).order_by("rank")[:2]:
        rule(adjudicator, tally, Ruling.Action.LABEL, Judgement(tally.label, reason="Simulated ruling."))


def _vote(assignment: Assignment, chance: random.Random, voter: int) -> None:
    pair, sides, noise = assignment.pair, assignment.sides, NOISE[voter]
    lead = 2 if pair.gold else STRENGTH[pair.system_a] - STRENGTH[pair.system_b]

    def verdict(tie: str, spread: float) -> str:
        seen = chance.gauss(lead, spread)
        return tie if abs(seen) < 0.25 else sides.shown("a" if seen > 0 else "b")

    seconds = chance.gauss(620 if assignment.arm == "context" else 700, 90)
    Assignment.objects.filter(pk=assignment.pk).update(opened_at=F("opened_at") - timedelta(seconds=seconds))
    given = {"choice": verdict("tie", noise), "reason": "Simulated vote.", "active_seconds": seconds * 0.9}
    given["dimensions"] = {
        each.key: verdict("both_good", noise * 1.2) for each in assignment.member.study.protocol.judged
    }
    if pair.external_id == CONTESTED and assignment.tally.main:  # So that the adjudicator has something to rule on.
        given["choice"] = sides.shown(("a", "b", "tie")[voter // 2])
    vote = cast_vote(assignment, Submission.model_validate(given))
    vote.cast_at = timezone.now() - timedelta(days=max(0, 18 - assignment.member.done) // 6)
    vote.save(update_fields=["cast_at"])
