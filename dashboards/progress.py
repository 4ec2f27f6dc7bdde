"""Where a study stands, what it will still take, and what needs its owner."""

from collections import Counter
from datetime import date, timedelta

from django.db.models import Count, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from adjudication.models import Purpose, Vote
from annotation.gold import gold_pairs, short_of_seeds
from annotation.models import Task
from annotation.periods import ALWAYS, Period, Span
from annotation.stranded import Stuck, stranded
from annotation.work_totals import work_done
from annotation.workload import TYPICAL_SECONDS, median_seconds
from dashboards.schema import Progress
from studies.finishing import finished_state
from studies.models import Review, State, Study, Tally

DAYS_SHOWN = 30


def _votes_cast(study: Study, span: Span, by_day: bool = False) -> Counter[date]:
    cast: Counter[date] = Counter()
    for each in work_done(study, span, by_day=by_day):
        if each.task in (Task.VOTE, Task.CALIBRATION):
            cast[each.day] += each.work.done
    return +cast  # Without the days on which people only skipped.


def compute_progress(study: Study) -> Progress:
    with finished_state(study):
        return _progress(study)


def _progress(study: Study) -> Progress:
    tallies, now = Tally.objects.of(study), timezone.localtime()
    states: Counter[str] = Counter()
    waiting = backlog = wanted = started = 0
    groups = tallies.values("state", "ready", "main", "review").annotate(
        pairs=Count("pk"), wanting=Sum("wanted"), voted=Count("turn")
    )
    for group in groups:
        state, pairs = group["state"], group["pairs"]
        wanted += group["wanting"]
        if group["main"]:
            states[state] += pairs
        if not group["ready"] and state in (State.OPEN, State.GOLD):
            waiting += pairs
        if group["review"] in Review.values:
            backlog += pairs
        if state == State.OPEN:
            started += group["voted"]

    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    by_day = _votes_cast(study, Period(since=days[0]).span, by_day=True)
    # By member, an index has them.
    imported = Vote.objects.filter(member__in=study.members.all(), purpose=Purpose.IMPORTED, original=None)
    last_week = [day for day in days[-7:] if by_day and day >= min(by_day)]
    pace = sum(by_day[day] for day in last_week) / max(1, len(last_week))
    measured = median_seconds(study)
    seconds = measured or TYPICAL_SECONDS
    to_cast = wanted * (1 + study.protocol.seed_rate * study.has_gold)
    audits = backlog + states[State.OPEN] * study.protocol.audit_rate
    stuck = stranded(study)
    will_finish = pace and wanted and len(stuck) < states[State.OPEN]
    return {
        "computed_at": now.isoformat(),
        "total": states.total(),
        "states": {state: states[state] for state in State.values},
        "started": started,
        "waiting_for_rubric": waiting,
        "backlog": backlog,
        "votes_wanted": wanted,
        "votes_cast": _votes_cast(study, ALWAYS).total(),
        "votes_imported": imported.exclude(batch__published=False).count(),
        "votes_by_day": [(str(day), by_day[day]) for day in days],
        "votes_a_day": pace,
        "finish": str(now.date() + timedelta(days=min(36500, to_cast / pace))) if will_finish else None,
        "seconds_a_vote": seconds,
        "seconds_measured": bool(measured),
        "vote_hours": to_cast * seconds / 3600,
        "audit_hours": audits * seconds / 3600,
        "stranded": len(stuck),
        "stranded_for_a_rubric": list(stuck.values()).count(Stuck.NO_RUBRIC),
        "short_of_seeds": len(short_of_seeds(study)),
        "doubtful_gold": gold_pairs(study).filter(doubtful=True).count() if study.has_gold else 0,
    }


def may_be_alone(study: Study) -> bool:
    """Whether settings that are meant for a team may be keeping one person from getting labels."""
    for_a_team = study.protocol.votes_per_pair > 1 or study.protocol.min_seconds > 0
    return for_a_team and study.members.filter(done__gt=0).count() <= 1


def why_no_labels(study: Study) -> str:
    """Empty if there are labels."""
    tallies, wanted = Tally.objects.of(study), study.protocol.votes_per_pair
    if tallies.filter(state=State.DECIDED).exists():
        return ""
    if not tallies.exists():
        return _("There are no labels, because no pairs have been imported.")
    if study.votes.filter(excluded_because="").exists():
        if not tallies.filter(state__in=[State.OPEN, State.SPLIT]).exists():
            return _("There are no labels: every pair was discarded or is a gold pair.")
        if tallies.filter(state=State.SPLIT).exists():
            return _("There are no labels yet: the pairs with enough votes are waiting for an adjudicator.")
        return _("There are no labels yet: a pair needs votes from %(n)d different people, and none has them.") % {
            "n": wanted
        }
    if study.votes.filter(too_fast=True, purpose=Purpose.LABEL).exists():
        return _("There are no labels yet: every vote so far was faster than the study's minimum, so none counts.")
    return _("There are no labels yet, because no vote that counts has been cast.")
