"""Files as other tools write them, and labels that must not be guessed."""

import io
import json

import pytest

from exchange.importing import import_files
from pairmark.errors import UserError, in_a_command
from pairmark.input_files import InputFile
from pairmark.wire.options import Options
from tests.support.documents import zipped
from tests.support.studies import Person, make_study

pytestmark = pytest.mark.django_db
ASKED = {"role": "user", "content": "Free ferries?"}


@pytest.fixture
def bring(tmp_path):
    study = make_study(0)

    def bring(files, rejects=None, **options):
        for name, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        sources = [InputFile(tmp_path / name, name) for name in files]
        return import_files(study, sources, Options(**options), rejects=rejects)

    bring.study, bring.exported = study, Person(study, "owner", "owner").exported
    return bring


def said(text):
    return {"role": "assistant", "content": text}


def inspected(system):
    return {"id": 1, "epoch": 1, "input": "Free ferries?", "output": {"choices": [{"message": said(f"By {system}.")}]}}


def batched(body):
    return {"custom_id": "q1", "response": {"status_code": 200, "body": body}, "error": None}


FOR_A_SYSTEM = {
    "chat.jsonl": lambda name: {"messages": [{"role": "system", "content": name}, ASKED, said(f"By {name}.")]},
    "arena-hard.jsonl": lambda name: {"uid": "u", "model": name, "messages": [ASKED, said({"answer": f"By {name}."})]},
    "tools.jsonl": lambda name: {
        "messages": [ASKED, said(None) | {"tool_calls": [{}]}, {"role": "tool", "content": "?"}, said(f"By {name}.")]
    },
    "batch.jsonl": lambda name: batched({"choices": [{"message": said(f"By {name}.")}]}),
    "responses.jsonl": lambda name: batched({"output": [{"type": "message", "content": [{"text": f"By {name}."}]}]}),
    "inspect.json": lambda name: {"eval": {"model": name}, "samples": [inspected(name)]},
    "inspect.eval": lambda name: zipped(
        {"header.json": json.dumps({"eval": {"model": name}}), "samples/1.json": json.dumps(inspected(name))}
    ),
    "promptfoo.json": lambda name: {
        "results": {
            "results": [
                {"provider": {"id": name}, "prompt": {"raw": "Free ferries?"}, "response": {"output": f"By {name}."}}
            ]
        }
    },
}


@pytest.mark.parametrize("kind", FOR_A_SYSTEM)
def test_two_systems_files_make_a_pair(bring, kind):
    files = {f"{name}.{kind.partition('.')[2]}": FOR_A_SYSTEM[kind](name) for name in "xy"}
    bring(files | {"requests.jsonl": {"custom_id": "q1", "method": "POST", "body": {"messages": [ASKED]}}})
    (row,) = bring.exported("pairs")
    assert row["query"] == "Free ferries?"
    assert {row[f"system_{side}"]: row[f"report_{side}"] for side in "ab"} == {"x": "By x.", "y": "By y."}


def test_a_failed_request_is_no_report(bring):
    with pytest.raises(UserError, match="line 1: the request for this report failed: Too long"):
        bring({"x.jsonl": {"custom_id": "q1", "response": None, "error": {"message": "Too long"}}})


def test_what_comes_beside_a_report_is_shown_exported_and_imported_again(bring):
    row = {"query": "Q?", "citations": ["https://a.example/survey"], "metadata": {"flops": 3.8e25}, "mood": "calm"}
    summary = bring({f"{name}.jsonl": row | {"report": f"{name}.[1]"} for name in "xy"})
    assert summary.unused_fields == ["mood"]
    assert "a.example" in Person(bring.study, "voter").next()["left"]["html"]
    (exported,) = bring.exported("pairs")
    bring({"again.jsonl": exported | {"id": "again", "query": "Again?"}})
    kept = [(each["metadata_b"], each["citations_a"]) for each in bring.exported("pairs")]
    assert kept == [(row["metadata"], row["citations"])] * 2


@pytest.mark.parametrize(
    "table",
    [
        {"query": {"0": "Q?", "1": "R?"}, "report_a": {"0": "x", "1": "x"}, "report_b": {"0": "y", "1": "y"}},
        {"columns": ["query", "report_a", "report_b"], "index": [0, 1], "data": [["Q?", "x", "y"], ["R?", "x", "y"]]},
    ],
)
def test_pandas_json(bring, table):
    assert bring({"frame.json": table}).pairs == 2


def test_deepresearch_benchs_rubrics_keep_their_weights(bring):
    criteria = [
        {"criterion": name, "explanation": "Why.", "weight": weight} for name, weight in (("A", 0.15), ("B", 0.85))
    ]
    bring(
        {
            "tasks.jsonl": {
                "idx": 1,
                "id": "task1",
                "prompt": "Q?",
                "content": {"rubric": {"analysis": ["It says."] * 120}},
            },
            "queries.jsonl": {"id": 2, "prompt": "R?"},
            "criteria.jsonl": {
                "prompt": "R?",
                "dimension_weight": {"insight": 0.39},
                "criterions": {"insight": criteria},
            },
        }
    )
    weights = {row["query"]: [item["weight"] for item in row["items"]] for row in bring.exported("rubrics")}
    assert weights == {"Q?": [1] * 120, "R?": [0.0585, 0.3315]}


def test_label_studio_is_asked_which_text_was_on_the_left(bring):
    files = {"ls.csv": 'annotation_id,annotator,base,ours,pick,prompt\n1,1,Old.,New.,"[{""selected"": ""left""}]",Q?'}
    with pytest.raises(UserError, match=r"which text was on the left. .*among: base, ours.$"):
        bring(files)
    bring(files, mapping={"report_a": "ours", "report_b": "base"})
    (vote,) = bring.exported("votes")
    assert vote["preferred_system"] == "ours"


def test_several_questions_from_one_person_are_one_vote(bring):
    answers = {"style": "left", "depth": "left", "best": "right"}
    results = [{"from_name": name, "value": {"selected": side}} for name, side in answers.items()]
    files = {
        "ls.json": [{"data": {"text1": "x", "text2": "y"}, "annotations": [{"completed_by": 1, "result": results}]}]
    }
    with pytest.raises(UserError, match=r"several questions \(style, depth, best\)"):
        bring(files)
    bring(files, mapping={"choice": "best"})
    assert [(each["choice"], each["dimensions"]) for each in bring.exported("votes")] == [
        ("b", {"style": "a", "depth": "a"})
    ]


@pytest.mark.parametrize("mapping", [{}, {"query": "question_text", "choice": "Winner"}])
def test_label_studios_choices_are_votes(bring, mapping):
    task = {"question_text": "Q?", "answer1": "x", "answer2": "y", "id": 7}
    rows = [task | {"Winner": f"Answer {it}", "annotator": n, "annotation_id": n} for n, it in enumerate("AAB", 1)]
    assert bring({"ls.json": rows}, mapping=mapping).people == ["1", "2", "3"]
    assert [(each["query"], each["label"]) for each in bring.exported("pairs")] == [("Q?", "a")]


@pytest.mark.parametrize(
    ("mapping", "words"), [({"choice": "pick"}, "gave no vote"), ({"choise": "pick"}, "no field called choise")]
)
def test_a_mapping_that_does_nothing_is_refused(bring, mapping, words):
    with pytest.raises(UserError, match=words):
        bring({"a.csv": "query,report_a,report_b,pick\nQ?,x,y,"}, mapping=mapping)


@pytest.mark.parametrize("field", ["report", "x.csv:report"])
def test_a_mapping_leaves_other_files_alone(bring, field):
    assert bring({"x.csv": "query,essay\nQ?,x", "y.csv": "query,report\nQ?,y"}, mapping={field: "essay"}).pairs == 1


def test_notes_are_no_systems_and_letter_case_makes_none(bring):
    long = "Some words. " * 9
    summary = bring(
        {"a.csv": f"Question,Expected answer,Alpha,Beta,Reviewer feedback\nQ?,{long},{long}a,{long}b,{long}"}
    )
    assert (summary.systems, summary.unused_fields) == (["Alpha", "Beta"], ["Expected answer", "Reviewer feedback"])
    assert bring({"b.csv": "query,report_a,report_b,system_a,system_b\nR?,x,y,alpha,BETA"}).systems == ["Alpha", "Beta"]


def test_alpaca_evals_zero_is_a_models_tie_and_slots_are_voters(bring):
    row = {"id": "p", "instruction": "Q?", "output_1": "x", "generator_1": "x", "output_2": "y", "generator_2": "y"}
    bring({"a.json": [row | {"annotator": "alpaca_eval_gpt4", "preference": 0}]})
    bring({"b.csv": "Pair ID,Annotator Slot,Overall Preference\np,annotator_1,A>B"})
    assert [(each["choice"], each["model"]) for each in bring.exported("votes")] == [("tie", True), ("a", False)]


def test_mended_rejects_keep_their_system(bring):
    bring(
        {"x.jsonl": '{"query": "Q?", "report": "x"}\n{"query": "", "report": "x"}'},
        left := io.StringIO(),
        skip_bad=True,
    )
    assert bring({"rejected.jsonl": json.loads(left.getvalue()) | {"query": "R?"}}).systems == ["x"]


def test_an_error_names_the_spreadsheets_row_and_flags_only_in_a_command(bring):
    with pytest.raises(UserError, match=r"a.csv, row 3: gold: in place of “left_one”, write one of a, b, tie.$"):
        bring({"a.csv": 'query,report_a,report_b,gold\nQ?,"x\n\nx",y,a\nR?,x,y,left one'})
    before = in_a_command.set(True)
    with pytest.raises(UserError, match="--map"):
        bring({"b.jsonl": {"colour": "x"}})
    in_a_command.reset(before)


def task(**answers):
    results = [{"from_name": name, "value": {"choices": said.split("|")}} for name, said in answers.items()]
    return {"data": {"text1": "x", "text2": str(answers)}, "annotations": [{"completed_by": 1, "result": results}]}


def test_a_task_with_no_overall_answer_has_no_vote(bring):
    assert bring({"ls.json": [task(overall="A", fluency="A"), task(fluency="B")]}).votes == 1


@pytest.mark.parametrize(
    ("content", "mapping", "words"),
    [
        ([task(pick="The upper")], {}, "none of its answers"),
        ([task(pick="A"), task(pick="Hard to say")], {}, "in place of “hard_to_say”"),
        ([task(pick="A"), task(pick="A|B")], {}, "record 2"),
        ([task(which_is_worse="A")], {}, "the worse report"),
        ([task(pick="A")], {"report_a": "text2", "report_b": "text1"}, "the other way round"),
        ([{"query": "Q?", "response_0": "x", "response_1": "y", "label": 1}], {}, "counted from 0 or from 1"),
        ([{"query": "Q?", "a": "x", "b": "y", "model_a": "B", "model_b": "A", "winner": "A"}], {}, "by its place"),
    ],
)
def test_a_choice_that_could_mean_either_report_is_refused(bring, content, mapping, words):
    with pytest.raises(UserError, match=words):
        bring({"a.json": content}, mapping=mapping)


def test_anthropics_pieces_keep_their_citations(bring):
    parts = [
        {"type": "text", "text": "I'll search for this."},
        {"type": "server_tool_use"},
        {"type": "text", "text": "Riders rose", "citations": [{"url": "https://a.example/"}]},
        {"type": "text", "text": " last year."},
    ]
    results = {f"{name}.jsonl": {"custom_id": "q", "result": {"message": {"content": parts}}} for name in "xy"}
    bring(results | {"requests.jsonl": {"custom_id": "q", "params": {"messages": [ASKED]}}})
    assert Person(bring.study, "voter").next()["left"]["html"].startswith('<p>Riders rose<a class="cite"')
