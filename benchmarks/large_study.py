"""Turns an imported study into one that people worked on, with a judge and bare queries. Run inside its site."""

from adjudication.models import Vote
from annotation.models import Assignment
from judging.models import Verdict
from judging.pairwise import JudgeChoice, add_judge
from pairmark import db, ids, rows
from studies.creation import find_study
from studies.models import Pair, Tally


def as_if_worked_on(slug):
    study = find_study(slug)
    with study.writing():
        study.members.filter(role="imported").update(role="annotator", done=5000)
        study.votes.update(purpose="label", batch=None, protocol_version=1, shown_left="a", active_seconds=600)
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
        verdicts = [
            {"run_id": run.pk, "pair_id": pair, "reasons": reasons, "choices": [dict.fromkeys(keys, label or "a")] * 2}
            for pair, label in study.tallies.values_list("pair", "label")
        ]
        rows.insert(Verdict, verdicts)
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
