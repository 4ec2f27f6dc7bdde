import json
import signal
from collections import Counter

import pytest

from pairmark.jobs import running
from tests.support.services import wait_until
from tests.support.site import stop
from tests.support.standin import StandIn, fields_asked, material_in, part_of, sensible_reply
from tests.support.studies import Person, import_records, import_text, make_study, pair_record, run_all_jobs


@pytest.fixture
def owner(db, models):
    models(x=None, y=None, z=None)
    study = make_study(0)
    import_text(study, "How do tides work?\ntides power cost\nWhat is 2 + 2?\n", "queries.txt")
    return Person(study, "own", "owner")


def paired(owner):
    return Counter(frozenset((each["system_a"], each["system_b"])) for each in owner.exported("pairs"))


def queries(owner, **which):
    return owner.send("get", "queries", **which)["results"]


@pytest.mark.parametrize(
    "text",
    [
        'Tides, briefly; why?\n"Green" steel\n[Law] 什么是信托？',
        '\ufeffQuery\r\n\r\n  Tides, briefly; why? \r\n"Green" steel\r\n[Law] 什么是信托？\r\n'.encode("utf-16-le"),
        'id\tquery\n1\tTides, briefly; why?\n2\t"""Green"" steel"\n3\t[Law] 什么是信托？\n',
        '[Law] 什么是信托？\n"Green" steel\nTides, briefly; why?\n',
    ],
)
def test_a_text_file_holds_one_query_a_line_unless_it_is_a_table(db, text):
    import_text(study := make_study(0), text, "Queries.TXT")
    assert set(study.queries.values_list("text", flat=True)) == {
        "Tides, briefly; why?",
        '"Green" steel',
        "[Law] 什么是信托？",
    }


@pytest.mark.lengthy
def test_systems_get_the_same_prompt_and_passages_and_each_report_keeps_its_making(owner, model):
    import_records(owner.study, [{"query": "潮汐是什么？", "language": "zh", "context": ["The moon pulls."]}])
    owner.send("put", "prompts/report", text="Be thorough.")
    owner.start("systems", model="x")
    owner.start("systems", model="x", name="x-cold", settings={"temperature": 0, "instructions": "Be brief."})
    assert paired(owner) == {frozenset(("x", "x-cold")): 4}
    plain, cold = (each for each in model.requests if "潮汐" in material_in(each))
    assert "[1] The moon pulls." in plain["messages"][0]["content"] and "temperature" not in plain
    assert (
        cold["messages"][0]["content"] == plain["messages"][0]["content"].replace("thorough", "brief")
        and cold["temperature"] == 0
    )
    pair = owner.exported("pairs")[0]
    made = {pair[f"system_{side}"]: pair[f"origin_{side}"] for side in "ab"}
    assert (made["x"]["prompt"], made["x-cold"]["temperature"], made["x-cold"]["model"]) == ("Be thorough.", 0, "x")
    assert pair["report_a"].startswith("# On") and "x-cold" not in json.dumps(Person(owner.study, "ann").next())


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([{"finish": "length"}] * 3, "cut off"),
        ([{"refusal": "No."}], "refused"),
        ([{"content": "I'm sorry, but I can't help with that."}], "refused"),
        ([{"content": " \n"}], "empty"),
        ([{"content": "<think>And on and on"}], "empty"),
    ],
)
@pytest.mark.lengthy
def test_a_cut_off_refused_or_empty_reply_is_a_visible_failure_and_no_candidate(owner, model, script, words):
    model.script = list(script)
    (failure,) = owner.start("systems", model="x")["failures"]
    owner.start("systems", model="y")
    assert words in failure["error"] and words in owner.get("generate/").text and paired(owner).total() == 2
    assert [each["query"] for each in queries(owner, show="unpaired")] == ["How do tides work?"]
    assert owner.start("systems", model="x")["failed"] == 0 and paired(owner).total() == 3


def test_annotators_start_on_the_first_pair_and_wait_for_the_rest(owner):
    ann = Person(owner.study, "ann")
    assert ann.ask()["reason"] == "waiting"
    owner.start("systems", model="x")
    owner.send("post", f"runs/{owner.send('post', 'systems', model='y')['id']}", action="start")
    running.run_job(running.claim_job("model:y"))
    running.drain("advance")
    assert ann.vote() and ann.ask()["reason"] == "waiting"
    run_all_jobs()
    assert ann.vote() and ann.vote() and ann.ask()["reason"] == "done"


def test_a_report_about_reasoning_tags_keeps_them(owner, model):
    model.script = [
        {"content": (text := "# Tags\n\nModels wrap thoughts in <think> and </think>.")},
        {"content": "Hm.</think>Bare."},
    ]
    owner.start("systems", model="x")
    assert [each["reports"][0]["text"] for each in queries(owner)[:2]] == [text, "Bare."]


def test_generated_reports_pair_with_imported_ones_whichever_comes_first(owner):
    import_records(owner.study, [{"query": "How do tides work?", "report": "Moon."}], "early.jsonl")
    owner.start("systems", model="x")
    import_records(owner.study, [{"query": "How do tides work?", "report": "Sun."}], "late.jsonl")
    assert paired(owner) == dict.fromkeys(map(frozenset, [("early", "x"), ("late", "x"), ("early", "late")]), 1)


@pytest.mark.lengthy
def test_screened_queries_are_dropped_tagged_or_rewritten_and_an_owner_can_overrule(owner, models, model):
    def screen(body):
        query = part_of(body, "query")
        rewrite = "What does tidal power cost?" if query.islower() else ""
        return {"reason": f"About {query}", "needs_report": "+" not in query, "topic": "Energy", "rewrite": rewrite}

    models(screen=screen)
    owner.send("post", "screens", of="queries", model="screen")
    owner.start("systems", model="x"), owner.start("systems", model="y")
    assert model.requests == [], "They wait for the screen."
    owner.start("screens", of="queries", model="screen")
    assert {(each["query"], each["topic"]) for each in owner.exported("pairs")} == {
        ("How do tides work?", "Energy"),
        ("What does tidal power cost?", "Energy"),
    }
    kept, terse, dropped = queries(owner)
    assert (terse["query"], terse["screening"]["use"], len(terse["pairs"])) == ("tides power cost", "rewrite", 1)
    assert len(set(owner.study.queries.filter(text__contains="power").values_list("split"))) == 1
    assert "About What is 2 + 2?" in owner.get("generate/?show=dropped").text
    assert import_text(owner.study, "tides power cost\nHow do tides work?\n", "queries.txt").queries == 0
    owner.post(f"generate/{dropped['id']}/use/", use="original")
    run_all_jobs()
    assert owner.send("get", "stages") == {"queries": 3, "queries_screened": 3, "dropped": 0, "rewritten": 1} | {
        "reports": 6,
        "reports_screened": 0,
        "unpaired": 0,
        "pairs": 3,
        "ready": 3,
        "held": 0,
    }
    owner.post(f"batches/{owner.study.pairs.first().batch_id}/place/", place="held")
    assert [owner.send("get", "stages")[name] for name in ("ready", "held")] == [0, 3]
    assert "On hold: 3" in owner.get("generate/").text


@pytest.mark.lengthy
def test_the_best_two_sound_reports_are_paired_and_overruling_replaces_only_an_untouched_pair(owner, models, model):
    def screen(body):
        author = part_of(body, "report").split("text by ")[1][0]
        return sensible_reply(body) | {
            "rating": {"x": 9, "y": 7, "z": 4, "w": 10, "v": 10}[author],
            "evident_errors": author == "v",
        }

    models(screen=screen, v=None, w=lambda body: "Stand-in text by w.[4]")
    added = [owner.send("post", "systems", model=name) for name in "zvwxy"]
    for run in [owner.send("post", "screens", of="reports", model="screen"), *added]:
        owner.send("post", f"runs/{run['id']}", action="start")
    run_all_jobs()
    assert paired(owner) == {frozenset("xy"): 3}
    assert [batch.pair_count for batch in owner.get("import/").context["batches"]] == [3]
    flaws = {each["system"]: each["screening"]["flaws"] for each in queries(owner)[0]["reports"]}
    assert flaws == {"v": ["evident_errors"], "w": ["broken_citations"], "x": [], "y": [], "z": []}
    Person(owner.study, "ann").next()
    for query in queries(owner):
        owner.post(f"generate/reports/{query['reports'][-1]['id']}/", ruling="keep")
    run_all_jobs()
    assert paired(owner) == {frozenset("xz"): 3, frozenset("xy"): 1}
    assert "citations that lead nowhere" in owner.get(f"generate/{query['id']}/").text


def test_rejecting_a_report_and_undoing_that_keeps_the_owners_edit_of_its_rubric(owner):
    owner.send("patch", "protocol", settings={"rubric": "context"})
    for name in "xy":
        owner.start("systems", model=name)
    pair = owner.study.pairs.first()
    page = f"rubrics/{pair.rubrics.get().public_id}/"
    owner.post(page, **{f"question-{at}": "Mine?" for at in range(4)})
    for ruling, served in (("reject", 2), ("", 3)):
        owner.send("put", f"reports/{pair.a_id}", ruling=ruling)
        run_all_jobs()
        assert owner.study.tallies.filter(state="open").count() == owner.send("get", "stages")["pairs"] == served
    assert pair.rubrics.get(current=True).origin == "edited" and len(Person(owner.study, "ann").work()) == 3


@pytest.mark.lengthy
def test_a_failed_report_does_not_hold_up_the_best_two(owner, models):
    models(mute=lambda body: "")
    added = [
        owner.send("post", "screens", of="reports"),
        *(owner.send("post", "systems", model=name) for name in ("x", "y", "mute")),
    ]
    for run in added[:3]:
        owner.send("post", f"runs/{run['id']}", action="start")
    run_all_jobs()
    assert not paired(owner)
    owner.start("systems", model="mute")
    assert paired(owner) == {frozenset("xy"): 3}


def test_a_report_that_is_imported_later_goes_through_the_screen_and_can_be_undone(owner, model):
    owner.start("screens", of="reports"), owner.start("systems", model="x"), owner.start("systems", model="y")
    for rating, pairs in ((1, 0), (9, 1)):
        model.script = [
            {"content": {"reason": "", "evident_errors": False, "mere_aggregation": False, "rating": rating}}
        ]
        import_records(
            owner.study, [{"query": "How do tides work?", "report": f"Moon {rating}."}], f"late{rating}.jsonl"
        )
        assert paired(owner).total() == 3
        run_all_jobs()
        assert sum(f"late{rating}" in each for each in paired(owner).elements()) == pairs and paired(owner).total() == 3
    owner.send("delete", f"batches/{owner.study.batches.latest('pk').pk}")
    run_all_jobs()
    assert paired(owner) == {frozenset("xy"): 3}


def test_a_name_that_has_reports_cannot_go_to_another_model(owner):
    owner.send("post", f"runs/{owner.start('systems', model='x', name='s')['id']}", action="delete")
    assert owner.call("studies/study/systems", model="y", name="s").status_code == 409


def test_a_batch_can_be_undone_once_screened_but_not_once_reports_are_paid_for(owner):
    owner.start("screens", of="queries"), owner.start("systems", model="x")
    import_text(owner.study, "Why?", "later.txt")
    owner.send("post", f"runs/{owner.send('post', 'systems', model='x')['id']}", action="pause")
    owner.start("screens", of="queries")
    replies = [
        owner.api.delete(f"/api/v1/studies/study/batches/{each.pk}/") for each in owner.study.batches.order_by("pk")
    ]
    assert [reply.status_code for reply in replies] == [409, 204] and owner.study.queries.count() == 3


@pytest.mark.lengthy
def test_a_later_batch_is_written_only_by_the_systems_that_are_started_for_it(owner, model):
    owner.start("systems", model="x"), owner.start("systems", model="y")
    import_text(owner.study, "Why?", "later.txt")
    owner.start("systems", model="x")
    assert Counter(each["model"] for each in model.requests) == {"x": 4, "y": 3}


@pytest.mark.lengthy
def test_dropping_a_query_withdraws_its_pair_until_it_is_kept_again(owner):
    owner.start("systems", model="x"), owner.start("systems", model="y")
    for use, pairs in (("drop", 2), ("original", 3)):
        owner.send("put", f"queries/{queries(owner)[0]['id']}", use=use)
        run_all_jobs()
        assert paired(owner).total() == pairs


@pytest.mark.processes
@pytest.mark.parametrize(
    ("any_site", "how"), [("sqlite", signal.SIGINT), ("postgresql", signal.SIGKILL)], indirect=["any_site"]
)
def test_the_command_needs_no_server_and_after_an_interruption_repeats_no_finished_call(any_site, how):
    with StandIn(0.1) as model:
        model.configure(any_site.folder / "data", x=None, y=None)
        any_site.env["PAIRMARK_JOB_LEASE_SECONDS"] = "2"
        any_site.run("study", "create", "s")
        any_site.import_records("s", ({"query": f"Why {number}?"} for number in range(20)))
        command = ["generate", "s", "--model", "x", "--model", "y"]
        first = any_site.start(*command)
        wait_until(lambda: len(model.requests) > 12)
        stop(first, how)
        assert len(model.requests) < 60 and any_site.run(*command).endswith("Ready for annotators: 20\n")
        # A kill loses the calls in flight, which are at most four for each model.
        assert 60 <= len(model.requests) <= (60 if how == signal.SIGINT else 68)
        assert sum(bool(fields_asked(each)) for each in model.requests) >= 20 and "Traceback" not in any_site.log


@pytest.mark.processes
def test_commands_judge_score_and_probe_and_name_what_stopped_them(site):
    with StandIn() as model:
        model.configure(site.folder / "data", x=None)
        site.run("study", "create", "s", "--preset", "quick", "--set", "votes_per_pair=1")
        site.import_records(
            "s",
            [{"query": "q", "report_a": "Longer.", "report_b": "No.", "votes": [{"annotator": "r", "choice": "a"}]}],
        )
        assert "1 to do" in site.run("judge", "s", "--dry-run") and model.requests == []
        model.script = [{"status": 401}]
        assert "refused the key" in site.attempt("judge", "s").stderr
        assert site.run("judge", "s") == "x: 1 done, 0 failed, 0 to do\n"
        assert "x + x: 2 done" in site.run("score", "s", "--generator", "x")
        assert "13 done" in site.run("probe", "s", "--reports", 1)
        assert json.loads(site.run("stats", "s", "--json"))["judges"][0]["agreement"]["value"] == 1


@pytest.mark.processes
def test_a_dry_run_adds_nothing_and_a_budget_covers_the_rubrics_that_follow(site):
    with StandIn() as model:
        model.configure(site.folder / "data", x=None, y=None, z=None)
        site.run("study", "create", "s")
        site.import_records("s", ({"query": f"Why {number}?"} for number in range(8)))
        site.import_records("s", [pair_record(1)])
        assert "Their rubrics: about" in site.run(
            "generate", "s", "--model", "z", "--model", "x", "--screen-reports", "x", "--dry-run"
        )
        site.run("judge", "s")
        assert model.requests == [], "A judge with nothing to do writes no rubrics either."
        done = site.attempt("generate", "s", "--model", "x", "--model", "y", "--budget", 9000)
        assert "Pairs: 8" in done.stdout and "budget does not cover" in done.stderr and 16 < len(model.requests) < 24


def test_the_button_that_writes_rubrics_as_pairs_arrive_does(db, model):
    owner = Person(make_study(0, rubric="context", auto_rubrics=False), "own", "owner")
    import_records(owner.study, [{"query": "Why?"}])
    forms = owner.get("generate/").text.partition('value="auto_rubrics=true"')[0].split('action="')
    owner.browser.post(forms[-1].partition('"')[0], {"set": "auto_rubrics=true"})
    assert owner.api.get("/api/v1/studies/study/").json()["protocol"]["auto_rubrics"]
