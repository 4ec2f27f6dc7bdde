"""Trials, prompts, approval, edits and flags."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from exchange.exporting import export
from pairmark.llm.framing import prompt
from rubrics import editing
from rubrics.runs import start_due_runs
from rubrics.versions import content_of
from studies import prompts
from tests.support.studies import Person, import_records, pair_record, people, run_jobs

IMPORTED = [{"key": "alignment", "question": "Which is on topic?", "cues": []}]


def current(owner):
    return owner.study.rubrics.get(current=True)


def act(owner, rubric, action, **fields):
    return owner.post(f"rubrics/{rubric.public_id}/" + ("" if action == "save" else f"{action}/"), **fields).text


def edit(owner, **changes):
    entries = editing.entries_of(owner.study, content_of(current(owner)))
    fields = {f"{name}-{at}": value for at, entry in enumerate(entries) for name, value in entry.items()}
    return act(owner, current(owner), "save", **fields | {f"{name}-0": value for name, value in changes.items()})


def flag(person):
    shown = person.next()
    assert person.act(shown, "skip", cause="bad_rubric", note="Too vague.").status_code == 200
    return shown


def test_a_trial_changes_nothing_and_the_run_reuses_its_replies(owner_of, model):
    owner, page = owner_of(5, auto_rubrics=False), "rubrics/prompts/context/"
    assert "not saved yet" in owner.post(f"{page}try/", text="Ask {{ gently }}.\r\n").text
    run_jobs()
    assert owner.get(f"{page}?tried").text.count("Cues that held") == 3 and not owner.study.rubrics.exists()
    assert "used another prompt" in owner.get(page).text

    owner.post(page, text="Ask {{ gently }}.")
    owner.post("rubrics/run/start/")
    run_jobs()
    assert len(model.requests) == 5
    assert list(owner.study.rubrics.values_list("prompt__text", "model")) == [("Ask {{ gently }}.", "stand-in")] * 5
    assert not owner.study.rubrics.filter(tokens_in=0).exists()
    owner.post(page, text=["Ask {{ gently }}.", ""])
    assert prompts.instructions(owner.study, "context") == prompt("context")


def test_a_trial_without_pairs_says_so(owner_of, model):
    assert "Import some pairs first" in owner_of(0).post("rubrics/prompts/context/try/").text


def test_a_rubric_that_needs_approval_is_served_only_after_it(owner_of, model):
    owner = owner_of(3, approve_rubrics=True)
    person = Person(owner.study, "ann")
    run_jobs()
    assert person.next() is None
    act(owner, owner.study.rubrics.first(), "approve")
    person.vote()
    assert person.next() is None
    owner.post("rubrics/approve/")
    assert person.next()


def test_a_vote_names_the_version_that_its_assignment_opened_with(owner_of, model):
    owner = owner_of()
    early, late = Person(owner.study, "early"), Person(owner.study, "late")
    run_jobs()
    opened = early.next()
    edit(owner, question="Is Report 2 sourced?")
    early.vote("a", opened)
    shown = late.vote()
    number = 2 if "Alpha" in shown["left"]["html"] else 1
    assert shown["rubric"]["dimensions"][0]["question"] == f"Is Report {number} sourced?"
    votes = b"".join(export(owner.study, "votes")).splitlines()
    assert [json.loads(line)["rubric_version"] for line in votes] == [1, 2]


def test_an_edit_with_an_invented_cue_is_refused_and_keeps_what_was_typed(owner_of, model):
    owner = owner_of()
    run_jobs()
    page = edit(owner, cues_a="Nobody wrote this", question="My question?")
    assert "“Nobody wrote this” is in neither report" in page and "My question?" in page
    assert current(owner).version == 1


def test_a_weighted_item_is_changed_or_dropped(owner_of, model):
    owner = owner_of(rubric="weighted")
    run_jobs()
    assert "more than 0" in edit(owner, weight="-99")
    edit(owner, title="")
    assert (current(owner).version, len(current(owner).content["items"])) == (2, 6)


def test_a_new_version_is_asked_afresh_and_only_of_the_current_one(owner_of, model):
    owner = owner_of()
    run_jobs()
    first = current(owner)
    act(owner, first, "regenerate")
    act(owner, first, "regenerate")
    run_jobs()
    assert (current(owner).version, len(model.requests)) == (2, 2)
    assert "has a newer version" in act(owner, first, "regenerate")


def test_a_flag_holds_the_pair_until_a_new_version_makes_it_theirs_again(owner_of, model):
    owner = owner_of()
    person = Person(owner.study, "ann")
    run_jobs()
    flagged = flag(person)
    assert person.next() is None and Person(owner.study, "other").next() is None
    run_jobs()
    assert "Too vague." in model.requests[1]["messages"][-1]["content"]
    assert person.vote()["query"] == flagged["query"] and current(owner).version == 2


def test_a_rubric_that_keeps_coming_back_waits_for_the_owner(owner_of, model):
    owner = owner_of()
    person = Person(owner.study, "ann")
    for _round in range(3):
        run_jobs()
        flag(person)
    run_jobs()
    assert (current(owner).status, len(model.requests)) == ("sent_back", 3)
    assert "Too vague." in owner.get(f"rubrics/{current(owner).public_id}/").text
    act(owner, current(owner), "approve")
    assert Person(owner.study, "other").next()


def test_an_edit_from_a_stale_page_replaces_no_newer_version_unasked(owner_of, model):
    owner = owner_of()
    run_jobs()
    first = current(owner)
    entries = editing.entries_of(owner.study, content_of(first))
    stale = {f"{name}-{at}": value for at, entry in enumerate(entries) for name, value in entry.items()}
    edit(owner, question="Newer?")
    page = act(owner, first, "save", **stale | {"question-0": "Older?", "made_from": 1})
    assert "got a newer version" in page and "Older?" in page and 'name="made_from" value="2"' in page
    assert current(owner).content["dimensions"][0]["question"] == "Newer?"
    for _twice in range(2):
        act(owner, first, "save", **stale | {"question-0": "Older?", "made_from": 2})
    assert (current(owner).version, current(owner).content["dimensions"][0]["question"]) == (3, "Older?")


def test_a_stale_prompt_form_keeps_the_newer_prompt(owner_of, model):
    owner, page = owner_of(), "rubrics/prompts/context/"
    stale = owner.form(page)
    owner.post(page, **stale | {"text": "Newer."})
    assert "Newer." in owner.post(page, **stale | {"text": "Older."}).text
    assert prompts.instructions(owner.study, "context") == "Newer."


def test_no_model_replaces_what_a_person_wrote_unless_an_owner_asks_for_that_rubric(owner_of, model):
    owner = owner_of(0)
    import_records(owner.study, [pair_record(number, rubric=IMPORTED) for number in range(2)])
    edited = owner.study.rubrics.first()
    act(owner, edited, "save", **{"question-0": "Mine?"})
    person = Person(owner.study, "ann")
    flag(person), flag(person)
    run_jobs()
    assert owner.send("get", "rubric-run")["missing"] == 0
    owner.post("rubrics/run/start/")
    run_jobs()
    assert not model.requests and "Rubrics that annotators sent back" in owner.get().text
    act(owner, owner.study.rubrics.get(current=True, origin="edited"), "regenerate")
    run_jobs()
    assert len(model.requests) == 1


def test_the_estimate_covers_the_rewrites_that_starting_pays_for(owner_of, model, monkeypatch):
    owner = owner_of()
    run_jobs()
    monkeypatch.setattr("rubrics.runs.AUTOMATIC_VERSIONS", 1)
    flag(Person(owner.study, "ann"))
    run_jobs()
    assert owner.send("get", "rubric-run")["missing"] == owner.get("rubrics/").context["status"].missing == 1


@pytest.mark.lengthy
def test_one_annotator_cannot_send_every_rubric_back(owner_of, model):
    owner = owner_of(40)
    run_jobs()
    skipper, other = people(owner.study, 2)
    while skipper.next():
        flag(skipper)
        run_jobs()
    held = owner.study.tallies.filter(ready=False)
    assert 40 < len(model.requests) <= 43 and (held_by_one := held.count()) <= 1
    assert owner.study.notes.filter(read=False).count() >= 40
    flag(other)
    assert held.count() == held_by_one + 1


def test_someone_who_sends_their_last_pair_back_is_told_to_wait_for_it(owner_of, model):
    person = Person(owner_of().study, "ann")
    run_jobs()
    shown = person.next()
    person.act(shown, "draft", reason="Half a thought on Report 1.", revision=0)
    flag(person)
    assert person.ask()["reason"] == "waiting"
    run_jobs()
    again = person.next()
    assert (again["left"], again["draft"]["reason"]) == (shown["left"], "Half a thought on Report 1.")


def test_approving_a_rubric_that_was_sent_back_calls_its_rewrite_off(owner_of, model):
    owner = owner_of()
    run_jobs()
    flag(Person(owner.study, "ann"))
    start_due_runs()
    act(owner, current(owner), "approve")
    run_jobs()
    assert current(owner).version == 1


@pytest.mark.parametrize(
    "words", ["Report A is clearly better. Why?", "The correct answer is Report A.", "Report A > Report B"]
)
@pytest.mark.lengthy
def test_an_imported_rubric_that_announces_a_winner_is_held_until_an_owner_has_read_it(owner_of, words):
    owner = owner_of(0)
    verdict = [{"key": "alignment", "question": words, "cues": []}]
    summary = import_records(owner.study, [pair_record(1, rubric=verdict)])
    person = Person(owner.study, "ann")
    owner.post("rubrics/approve/")
    assert (summary.rubrics_held, person.next()) == (1, None)
    assert "says which report is better" in edit(owner, question="Report 2 wins.")
    edit(owner, question="Which is clearer?")
    assert person.next()


def test_an_edit_cannot_name_a_system(owner_of):
    owner = owner_of(0)
    import_records(owner.study, [pair_record(1, rubric=[{"key": "alignment", "question": "Which?", "cues": []}])])
    edit(owner, question="Does planted-system-x keep to the query?")
    assert "Does ▇▇▇ keep" in str(Person(owner.study, "ann").next())


def test_ordinary_words_stay_in_a_rubric_though_systems_are_called_so(owner_of):
    study = owner_of(0).study
    rubric = [{"key": "alignment", "question": "Is new evidence set against a baseline? See (new).", "cues": []}]
    import_records(study, [pair_record(1, system_a="new", system_b="baseline", rubric=rubric)])
    assert (
        study.rubrics.get().content["dimensions"][0]["question"] == "Is new evidence set against a baseline? See (▇▇▇)."
    )


def test_an_upgrade_holds_a_stored_rubric_that_announces_a_winner(owner_of, monkeypatch):
    owner, verdict = owner_of(0), [{"key": "alignment", "question": "Report A > Report B", "cues": []}]
    monkeypatch.setattr("exchange.storing.rubrics.fault_in", lambda content: "")
    import_records(owner.study, [pair_record(1, rubric=verdict)])
    assert owner.study.tallies.get().ready
    import_module("rubrics.migrations.0006_hold_verdicts").hold(apps, None)
    run_jobs()
    assert Person(owner.study, "ann").next() is None and "which report is better" in current(owner).complaint
