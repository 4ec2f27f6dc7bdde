"""Every address has a stated rule, and the rule holds."""

import io
import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from adjudication.judgements import Judgement
from adjudication.rulings import rule
from candidates.models import Trace
from config.operations.model_setup import connect
from config.operations.people import make_admin
from exchange.releases import make_release
from exchange.uploads import add_to_upload, begin_upload
from judging.pairwise import JudgeChoice, add_judge
from pairmark.wire.files import Sent
from pairmark.wire.webhooks import NewHook
from rubrics.content import General
from rubrics.subjects import Subject
from rubrics.versions import add_version
from studies.attachments import keep
from studies.blinding import request_check
from studies.models import Report
from tests.support.studies import Person, Recruit, import_records, make_study
from webhooks.hooks import add_hook, queue_test

OWNER = {"owner", "admin"}
READERS = OWNER | {"viewer"}
TEAM = OWNER | {"adjudicator", "annotator", "recruit"}
SIGNED_IN = TEAM | {"viewer", "outsider"}
WITH_AN_ACCOUNT = SIGNED_IN - {"recruit"}
ANYONE = SIGNED_IN | {"stranger"}
OPEN_TO = [
    (TEAM | READERS, "study"),
    (TEAM, "work guidelines my-work my-work-report debrief api-next entry taking-part withdraw finish"),
    (READERS, "statistics panel-file report paper paper-zip match-ups match-ups-file match-up match-up-file reasons"),
    (READERS, "api-stats api-report api-paper api-comparison api-match-ups api-match-up api-reasons"),
    (OWNER, "recruiting save-link replace-link save-terms pay pay-table bonuses thread member-reasons erase-member"),
    (OWNER, "pause-many reinstate-many remove-many quota-many links-many copy-study api-copies api-replies"),
    (OWNER, "api-member-votes api-member-erasure api-open-link api-entry api-rates api-pay api-bonuses"),
    (OWNER, "api-upload api-batch-undoing api-orders api-pace api-outcome api-pay-table drop-rates"),
    (READERS, "api-stats-text api-methods"),
    (OWNER, "sources add-documents remove-documents find-passages new-query-maker candidate-trace api-documents"),
    (OWNER, "api-add-documents api-passages api-query-makers api-candidate-trace api-trained-models"),
    (OWNER, "more-tries study-webhooks steer-own-webhook"),
    (
        {"admin"},
        "webhooks steer-webhook api-webhooks api-webhook api-webhook-test api-webhook-log api-webhook-delivery",
    ),
    (OWNER | {"adjudicator"}, "adjudicate"),
    (OWNER, "practice stranded pairs pair gold label-gold team work-report member rubrics prompt rubric import"),
    (
        OWNER,
        "preview rejects export download release protocol edit-guidelines blinding log",
    ),
    (
        OWNER,
        "api-study api-protocol api-events api-job api-blinding api-members api-member api-work-report api-uploads",
    ),
    (
        OWNER,
        "api-preview api-import api-rejects api-batches api-batch api-pairs api-pair api-pair-ruling api-pair-gold",
    ),
    (OWNER, "api-gold api-stranded api-notes api-rubrics api-rubric api-rubric-run api-prompt api-model-test"),
    (OWNER, "api-progress api-export api-releases api-release api-token"),
    (
        OWNER,
        "generate query api-systems api-screens api-stages api-queries api-query api-candidate run api-runs api-run",
    ),
    (OWNER, "judges training differences api-judges api-differences api-scorers api-probe-writers"),
    (OWNER, "lifecycle api-status api-deletion"),
    (OWNER, "accept-stranded discard-stranded undo-stranded notes read-notes undo-ruling api-undo-rulings undo-batch"),
    (OWNER, "pause hold reinstate retrain count-again undo-decision remove set-protocol"),
    (OWNER, "pilot promote give-gold retire-gold rule place-batch delete-study steer-run steer-writer rubric-run"),
    (OWNER, "retry-rubrics use-general approve-rubrics test-model try-prompt approve-rubric regenerate"),
    (OWNER, "new-system new-screen save-prompt choose-wording rule-on-report new-judge new-scorer new-probe-writer"),
    (OWNER, "choose-match-ups add-match-ups"),
    (OWNER, "match-up-more match-up-stop match-up-resume new-theme-finder names rename-system rename-batch"),
    (OWNER, "api-batch-name api-system-name api-opponents"),
    (OWNER, "api-theme-finders see-signs show-notes figure original"),
    ({"admin"}, "status people reset-password confirm-account make-admin revoke-admin erase"),
    ({"admin"}, "models choose-model model test-server-model remove-model cap-study"),
    (WITH_AN_ACCOUNT, "create-token revoke-token"),
    (OWNER | {"adjudicator"}, "probes api-probes api-probe"),
    ({"annotator"}, "api-assignment api-vote api-skip api-draft api-activity api-note api-ruling api-figure my-pair"),
    (OWNER | {"outsider"}, "new-study"),
    (SIGNED_IN, "home answer-invitation"),
    (WITH_AN_ACCOUNT, "account account_change_password account_set_password api-tokens api-studies"),
    (ANYONE, "account_login account_logout account_inactive account_signup set_language health api-schema api-docs"),
    (ANYONE, "forgot"),
    (set(), "join api-unknown arrive way-back no-digests"),
]
RULES = {name: who for who, names in OPEN_TO for name in names.split()}


def addresses(patterns, prefix=""):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from addresses(each.url_patterns, prefix + str(each.pattern))
        else:
            yield each.name, re.findall(r"<\w+:(\w+)>", prefix + str(each.pattern)), methods_of(each.callback)


def methods_of(view):
    """An API resource answers 405 to any other. Those that change most come last."""
    calls = getattr(getattr(view, "cls", None), "calls", ("get", "post"))
    return [method for method in ("get", "put", "patch", "delete", "post") if method in calls]


@pytest.mark.django_db
@pytest.mark.parametrize(
    "who", ["admin", *(pytest.param(who, marks=pytest.mark.lengthy) for who in sorted(ANYONE - {"admin"}))]
)
def test_every_address_is_open_to_exactly_those_whom_its_rule_names(who, model):
    study = make_study(3, votes_per_pair=1)
    team = {role: Person(study, role, role) for role in ("owner", "adjudicator", "annotator", "viewer")}
    team["recruit"] = Recruit(study)
    team["admin"] = Person(make_study(0, slug="third"), "admin")
    make_admin(team["admin"].user)
    team["outsider"] = Person(make_study(0, slug="other"), "outsider", "owner")
    team["annotator"].vote()
    pair, assignment = study.pairs.first(), team["annotator"].next()
    upload = add_to_upload(begin_upload(study), [(Sent(name="empty.jsonl"), io.BytesIO())])
    upload.rejects.touch()
    make_release(study, "gold", free_text=False)
    import_records(study, [{"query": "Alone?", "report": "Yes.", "system": "x"}])
    run = add_judge(study, None, "", "", JudgeChoice())
    objects = {
        "run": run.public_id,
        "differences": run.public_id,
        "probe": study.probes.create(run=run, report=pair.a, kind="length", edits=[]).public_id,
        "query": study.queries.latest("pk").pk,
        "candidate": study.queries.latest("pk").reports.get().pk,
        "pair": pair.public_id,
        "member": Person(study, "spare").member.public_id,
        "rubric": add_version(study, Subject("weighted", pair.query_id), General(), "fallback").public_id,
        "job": request_check(study).public_id,
        "batch": pair.batch_id,
        "match": study.match_ups.get().public_id,
        "token": team["admin" if who == "admin" else "owner"].user.tokens.get().pk,
    }
    Trace.objects.create(report_id=objects["candidate"], steps=[], passages=[], dropped=0)
    figure = keep(study, b"A picture.", "webp")
    Report.objects.update(extras={"figures": {"chart.png": [figure, 99, 99]}, "original": [figure, "1.md"]})
    objects |= dict.fromkeys(["original", "show"], pair.a_id)
    ruling = rule(team["owner"].member, study.tallies.filter(label="").last(), "discard", Judgement(reason="Because."))
    objects |= dict.fromkeys(["pause", "hold", "reinstate", "retrain", "count", "remove"], objects["member"])
    by_name = {"undo-ruling": ruling.pk, "api-undo-rulings": ruling.public_id, "undo-batch": pair.batch_id}
    by_name |= {"undo-decision": objects["member"], "revoke-token": 0, "rename-batch": pair.batch_id}
    by_name["choose-model"] = connect("compatible", model.url, "").public_id
    by_name |= dict.fromkeys(["more-tries", "erase-member", "api-member-erasure"], objects["member"])
    keys = {"panel-file": "agreement", "match-ups-file": "match-ups", "match-up-file": "length"}
    values = {"slug": "study", "kind": "context", "name": "gold", "section": "agreement", "secret": "x"}
    client = team[who].browser if who in team else Client()

    for name, parameters, methods in addresses(get_resolver().url_patterns):
        about = by_name.get(name, objects.get(name.removeprefix("api-").split("-")[0], assignment["id"]))
        number = about if isinstance(about, int) else 0
        if "webhook" in name:
            hook = add_hook(NewHook(url="http://127.0.0.1/"))
            about, keys[name] = hook.public_id, queue_test(hook).public_id
        given = values | {"public_id": about, "number": number, "key": keys.get(name, upload.key), "file_type": "csv"}
        given |= {"name": figure} if name.endswith("figure") else {}
        given |= {"of": "queries", "action": "dismiss" if name == "rule" else "pause"}
        url, refused = reverse(name, kwargs={parameter: given[parameter] for parameter in parameters}), []
        is_for_readers_only = who == "viewer" and name in ("api-match-ups", "api-match-up")
        url += "?name=default" * (name == "model")
        for method in methods:
            reply = getattr(client, method)(url, content_type="application/json")
            b"".join(getattr(reply, "streaming_content", []))
            refused.append(reply.status_code in (401, 404, 405) or "/login/?next=" in reply.get("Location", ""))
        assert all(refused) == (who not in RULES[name]), name
        assert not is_for_readers_only or refused == [method != "get" for method in methods], name
        if name == "account_logout" and who in team:
            client = team[who].browser
