"""Whatever happens, in whatever order, live state equals state rebuilt from the facts."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from adjudication.judgements import Judgement
from adjudication.models import Vote
from adjudication.rulings import last_ruling, rule
from annotation import queue, standing
from annotation.adjudicating import submit_ruling, undo_ruling
from annotation.allocation import claim_pair
from annotation.gold import set_gold, start_pilot
from annotation.leases import expire_leases
from annotation.models import Assignment, Cause
from annotation.rebuilding import change_protocol, rebuild
from annotation.skipping import skip_pair
from annotation.stranded import bulk_ruling, stranded
from annotation.submissions import Decision, Submission
from annotation.voting import cast_vote
from pairmark.errors import UserError
from studies.membership import set_scope
from studies.models import Study, Tally
from tests.support.studies import Person, gold_records, import_records, make_study, people

ACTIONS = ["vote"] * 8 + ["open", "open", "skip", "expire", "pause", "reinstate", "correct", "rule", "regold", "quota"]
ACTIONS += ["hold", "undo decision", "undo ruling", "accept all", "owner votes", "adjudicate"]
STEP = st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3), st.integers(0, 11))
TALLY = "state wanted label decided_by confidence review votes_a votes_b votes_tie dimensions".split()  # noqa: SIM905


def perform(action, member, owner, number):
    study, choice = member.study, ("a", "b", "a", "tie")[number % 4]
    if action in ("open", "vote", "skip") and isinstance(assignment := claim_pair(member), Assignment):
        if action == "vote":
            cast_vote(
                assignment, Submission(choice=assignment.sides.shown(choice), confidence="low" if number > 9 else None)
            )
        elif action == "skip":
            skip_pair(assignment, Cause.BROKEN if number > 8 else Cause.EXPERTISE)
    elif action == "expire":
        member.assignments.update(expires_at=timezone.now() - timedelta(seconds=1))
        expire_leases()
    elif action == "pause":
        standing.pause_annotator(member, owner)
    elif action == "reinstate":
        standing.reinstate(member, owner)
    elif action == "correct" and (last := member.assignments.exclude(vote=None).order_by("vote").last()):
        cast_vote(last, Submission(choice=last.sides.shown(choice), reason=str(number), corrects=last.vote.public_id))
    elif action == "rule":
        tally = study.tallies.order_by("pk")[number % 4]
        rule(
            owner,
            tally,
            ("label", "discard", "redo", "accept", "dismiss")[number % 5],
            Judgement("b", reason="Because."),
        )
    elif action == "hold":
        standing.pause_annotator(member, owner, keep_votes=True)
    elif action == "undo decision" and (last := standing.undoable(member)):
        standing.undo_decision(member, owner, last.pk)
    elif action == "undo ruling" and (last := last_ruling(study.tallies.order_by("pk")[number % 4])):
        undo_ruling(owner, last)
    elif action == "accept all":
        bulk_ruling(owner, "accept", list(stranded(study)), "bulk").carry_out()
    elif action == "owner votes":
        perform("vote", owner, None, number)
    elif action == "adjudicate" and isinstance(assignment := claim_pair(owner, "ruling"), Assignment):
        if number % 2:
            submit_ruling(assignment, Decision(choice="left", reason="Because."))
        elif number % 4:
            skip_pair(assignment, Cause.EXPERTISE)
    elif action == "regold":
        set_gold(study.pairs.order_by("pk")[number], owner, ("a", "b", "")[number % 3], "")
    elif action == "quota":
        change_protocol(study, owner, {"votes_per_pair": number % 3 + 1})


def derived(study):
    return (
        list(study.tallies.order_by("pk").values_list(*TALLY)),
        list(study.votes.order_by("pk").values_list("excluded_because", "in_agreement", "doubted")),
        [
            (each.standing, round(each.suspicion, 9), round(each.doubt, 9), each.debriefed)
            for each in study.members.order_by("pk")
        ],
    )


@pytest.mark.django_db
@settings(max_examples=8, phases=[Phase.generate])  # Shrinking a failure would take minutes.
@given(st.sampled_from(["full", "settled", "confident"]), st.lists(STEP, min_size=25, max_size=60))
def test_live_state_equals_rebuilt_state_and_no_pair_is_over_served(stopping, steps):
    with transaction.atomic():
        study = make_study(4, gold=8, seed_rate=0.4, stopping=stopping, extra_vote=True, audit_rate=0.3)
        team, owner = people(study, 4), Person(study, "own", "owner")
        for action, who, number in steps:
            before = dict(study.tallies.values_list("pk", "leased"))
            with suppress(UserError):
                perform(action, team[who].member, owner.member, number)
            for tally in study.tallies.all():
                assert tally.leased == tally.assignments.filter(holds_slot=True, lane="work").count()
                assert tally.leased <= max(before[tally.pk], tally.wanted)

        study = Study.objects.get()
        for member in (person.member for person in team):
            with_cursor, member.cursor = queue.next_prospect(member), 0
            assert with_cursor == queue.next_prospect(member)

        live = derived(study)
        Tally.objects.update(state="open", wanted=9, label="x", review="", votes_a=9, votes_b=9)
        Vote.objects.update(excluded_because="x", in_agreement=False, doubted=False)
        study.members.filter(done__gt=0).update(standing="failed", suspicion=9, doubt=9)
        rebuild(study)
        for rebuilt, was in zip(derived(study), live, strict=True):
            assert rebuilt == was
        transaction.set_rollback(True)


def exhaust(team, adjudicators):
    """Everyone does all that they can, and comes back until nobody has anything left."""
    busy = True
    while busy:
        busy = False
        for person in team:
            while isinstance(assignment := claim_pair(person.member), Assignment):
                cast_vote(assignment, Submission(choice=assignment.sides.shown("a")))
                busy = True
        for person in adjudicators:
            while isinstance(assignment := claim_pair(person.member, "ruling"), Assignment):
                submit_ruling(assignment, Decision(choice="left", reason="Because."))
                busy = True


@pytest.mark.django_db
@pytest.mark.lengthy
@settings(max_examples=12, phases=[Phase.generate])
@given(
    st.fixed_dictionaries(
        {
            "calibration_pairs": st.sampled_from([0, 3]),
            "vote_budget": st.sampled_from([0, 0, 25]),
            "arms": st.sampled_from([[], [], ["none", "general"], ["general", "imported"]]),
            "stopping": st.sampled_from(["full", "settled"]),
        }
    ),
    st.lists(st.sampled_from([[], [], ["zh"]]), min_size=4, max_size=4),
    st.booleans(),
    st.lists(STEP, max_size=40),
)
def test_from_any_state_the_team_can_finish_or_every_stuck_pair_is_listed(protocol, languages, pilot, steps):
    with transaction.atomic():
        study = make_study(4, gold=8, seed_rate=0.2, audit_rate=0.3, all_arms_share=0.5, **protocol)
        shares_a_report = [
            record | {"id": f"live-{record['id']}", "gold": None, "report_b": "Beta anew."}
            for record in gold_records(2)
        ]
        import_records(study, shares_a_report)
        team, owner = people(study, 4), Person(study, "own", "owner")
        for person, spoken in zip(team, languages, strict=True):
            set_scope(person.member, spoken, [], None)
        if pilot:
            start_pilot(study, owner.member, 1)
        for action, who, number in steps:
            with suppress(UserError):
                perform(action, team[who].member, owner.member, number)

        exhaust(team, [owner])
        study.refresh_from_db()
        unfinished = study.tallies.filter(Q(state="open") | ~Q(review=""))
        listed = stranded(study)
        waits_for_gold = (
            any(person.member.standing == "calibrating" for person in team) and "no_rubric" in listed.values()
        )
        assert waits_for_gold or set(unfinished.values_list("pk", flat=True)) <= listed.keys()
        assert not study.tallies.filter(pk__in=listed, gold=False).exclude(pk__in=unfinished).exists()
        transaction.set_rollback(True)
