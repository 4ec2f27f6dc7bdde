"""Turns an imported study into one that people worked on, with a judge and bare queries. Run inside its site."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone

from adjudication.models import Vote
from annotation.jobs import SUBTOTALS
from annotation.models import Assignment
from annotation.subtotals import request_subtotals
from judging.models import Verdict
from judging.pairwise import JudgeChoice, add_judge
from pairmark import db, ids, rows
from pairmark.jobs.running import drain
from studies.creation import find_study
from studies.models import Pair, Tally


def _spread_over_months(study):
    """Each person casts 30 votes a day, 12 minutes apart, and starts at an hour of their own between 6 and 17."""
    votes, changes = list(study.votes.order_by("-pk").only("member")), []
    midnight, later = timezone.now().replace(hour=0, minute=0), Counter()
    for vote in votes:
        days_ago, from_last = divmod(later[vote.member_id], 30)
        ends = midnight - timedelta(days=days_ago + 1) + timedelta(hours=12 + vote.member_id % 12)
        changes.append((vote, {"cast_at": ends - timedelta(minutes=12 * from_last + 1)}))
        later[vote.member_id] += 1
    rows.update_each(changes)
    rows.update(study, created_at=min((vote.cast_at for vote in votes), default=study.created_at))


def as_if_worked_on(slug):
    study = find_study(slug)
    with study.writing():
        for voter in study.members.filter(role="imported"):
            rows.update(voter, role="annotator", done=voter.votes.count())
        study.votes.update(purpose="label", batch=None, protocol_version=1, shown_left="a", active_seconds=600)
        _spread_over_months(study)
        columns = {"vote_id": "pk", "member_id": "member", "tally_id": "tally", "pair_id": "tally__pair"}
        columns |= {"query_key": "tally__query_key", "opened_at": "cast_at", "expires_at": "cast_at"}
        same = {"lane": "work", "purpose": "label", "state": "done", "shown_left": "a", "protocol_version": 1}
        votes = Vote.objects.values_list(*columns.values())
        rows.insert(
            Assignment, [same | dict(zip(columns, row, strict=True), public_id=ids.public_id()) for row in votes]
        )
        run = add_judge(study, None, "", "simulated", JudgeChoice(pairs="all"))
        keys = [*(each.key for each in study.protocol.dimensions), "overall"]
        reasons = [dict.fromkeys(keys, "A simulated verdict.")] * 2
        labels = study.tallies.values_list("pair", "label")
        said = {pair: label if label and pair % 5 else "a" for pair, label in labels}  # It is right 9 times in 10.
        verdicts = [
            {"run_id": run.pk, "pair_id": pair, "reasons": reasons, "choices": [dict.fromkeys(keys, choice)] * 2}
            for pair, choice in said.items()
        ]
        rows.insert(Verdict, verdicts)
    request_subtotals()
    drain(SUBTOTALS.name)
    if not db.on_sqlite():
        db.execute("VACUUM ANALYZE")


def _copy(model, last, **changed):
    columns = [field.column for field in model._meta.concrete_fields]
    values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
    names, table = ", ".join(f'"{column}"' for column in columns), model._meta.db_table
    db.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} WHERE id <= {last[model]}")


def multiply(copies):
    """Copies all pairs, votes and verdicts, onto new query keys. Reports are shared."""
    last = {model: model.objects.latest("pk").pk for model in (Pair, Tally, Vote, Verdict)}
    for copy in range(1, copies):
        pair, tally, vote, verdict = (f" + {copy * size}" for size in last.values())
        with db.unsynced(), db.writing("multiply"):
            named = {column: f"'{copy}-' || substr({column}, 1, 20)" for column in ("public_id", "key", "external_id")}
            _copy(Pair, last, id=f"id{pair}", **named)
            _copy(Tally, last, id=f"id{tally}", pair_id=f"pair_id{pair}", query_key=f"query_key / 2 + {copy}")
            _copy(Vote, last, id=f"id{vote}", tally_id=f"tally_id{tally}")
            _copy(Verdict, last, id=f"id{verdict}", pair_id=f"pair_id{pair}")
