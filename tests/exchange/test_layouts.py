"""Other tools' files, recognised without a mapping."""

import gzip
import io
import json
from collections import Counter

import openpyxl
import pytest

from exchange.exporting import export
from exchange.importing import import_files
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from tests.support.studies import import_records, import_text, make_study

pytestmark = pytest.mark.django_db
LONG = 'A report, with "quotes";\nand lines. ' * 5000


def pairs_of(study):
    return [json.loads(line) for line in b"".join(export(study, "pairs")).splitlines()]


def said(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def preferred(pair):
    return pair[f"report_{pair['prior']}"] if pair["prior"] in ("a", "b") else None


@pytest.mark.parametrize(
    ("name", "count", "winner"),
    [
        ("openai-dpo.jsonl", 100, lambda row: row["preferred_output"][0]["content"]),
        ("sharegpt-dpo.json", 50, lambda row: row["chosen"]["value"]),
        ("instruction-chosen-rejected.json", 100, lambda row: row["chosen"]),
        ("chosen-rejected-messages.jsonl", 10, lambda row: row["chosen"][-1]["content"]),
    ],
)
def test_a_public_preference_file_keeps_its_winners_without_putting_them_first(shared, name, count, winner):
    study, text = make_study(0), (shared / "formats" / name).read_text()
    assert import_text(study, text, name).pairs == count
    rows = json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.strip().split("\n")]
    pairs = pairs_of(study)
    assert all((preferred(pair) or pair["report_a"]) == winner(row) for pair, row in zip(pairs, rows, strict=True))
    sides = Counter(pair["prior"] for pair in pairs)
    assert min(sides["a"], sides["b"]) >= count // 5 and not any(pair["gold"] for pair in pairs)


def test_mt_bench_answers_find_their_questions_in_any_order(shared):
    study, paths = make_study(0), sorted((shared / "formats" / "mt-bench").iterdir())
    assert import_files(study, [InputFile(path, path.name) for path in paths]).pairs == 80
    first, answer = pairs_of(study)[0], json.loads(paths[0].read_text().split("\n")[0])
    report = first["report_a" if first["system_a"] == "gpt-4o" else "report_b"]
    assert all(turn in report for turn in answer["choices"][0]["turns"])
    assert (first["topic"], len(first["messages"])) == ("writing", 2)


def test_pandalm_imports_as_published(shared):
    study = make_study(0)
    summary = import_text(study, (shared / "votes" / "pandalm-original.json").read_text(), "pandalm.json")
    assert (summary.pairs, summary.votes, summary.empty) == (999, 2997, 54)
    assert Counter(pair["label"] for pair in pairs_of(study)) == {"a": 422, "b": 472, "tie": 105}


@pytest.mark.parametrize(
    "records",
    [
        [{"question": "Q", "gpt-4": "one", "Llama 3": "two", "source": "a web page", "level": "hard"}],
        [{"prompt": "Q", "responses": [{"model": "gpt-4", "text": "one"}, {"model": "Llama 3", "text": "two"}]}],
        [{"prompt": "Q", "responses": ["one", "two"], "models": ["gpt-4", "Llama 3"]}],
        [
            {"instruction": "Q", "output": text, "generator": name}
            for text, name in (("one", "gpt-4"), ("two", "Llama 3"))
        ],
        [{"instruction": "Q", "output_1": "one", "generator_1": "gpt-4", "output_2": "two", "generator_2": "Llama 3"}],
    ],
)
def test_reports_by_system_make_the_same_pair_in_any_layout(records):
    study = make_study(0)
    import_records(study, records)
    (pair,) = pairs_of(study)
    assert {pair[f"system_{side}"]: pair[f"report_{side}"] for side in "ab"} == {"gpt-4": "one", "Llama 3": "two"}
    assert pair["query"] == "Q"


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Q", "chosen": "good", "rejected": "bad"},
        {"prompt": "Q", "chosen": said("Q", "good"), "rejected": said("Q", "bad")},
        {"chosen": "\n\nHuman: Q\n\nAssistant: good", "rejected": "\n\nHuman: Q\n\nAssistant: bad"},
        {"conversation_a": said("Q", "bad"), "conversation_b": said("Q", "good"), "winner": "model_b"},
    ],
)
def test_a_files_preference_is_a_prior_label_or_gold_if_asked(record):
    study = make_study(0)
    import_records(study, [record], preference="gold")
    (pair,) = pairs_of(study)
    assert (pair["query"], preferred(pair), pair["gold"]) == ("Q", "good", pair["prior"])


def test_which_reply_was_chosen_does_not_decide_which_is_a():
    def report_a(slug, chosen, rejected):
        import_records(study := make_study(0, slug=slug), [{"prompt": "Q", "chosen": chosen, "rejected": rejected}])
        return pairs_of(study)[0]["report_a"]

    assert report_a("one", "x", "y") == report_a("other", "y", "x")


def test_an_arena_battle_with_a_judge_is_that_persons_vote():
    study = make_study(0)
    battle = {"conversation_a": said("Q", "x", "More", "y"), "conversation_b": said("Q", "v", "More", "w")}
    import_records(study, [battle | {"model_a": "m", "model_b": "n", "winner": "tie (bothbad)", "judge": "user_1"}])
    (pair,) = pairs_of(study)
    assert (pair["counts"]["tie"], pair["prior"], pair["report_b"]) == (1, None, "# 1.\n\nv\n\n# 2.\n\nw")


def test_a_label_studio_export_brings_its_votes():
    def annotation(who, side, **more):
        return {"completed_by": who, "result": [{"type": "pairwise", "value": {"selected": side}}]} | more

    votes = [annotation(1, "right"), annotation(2, "right"), annotation(3, "left", was_cancelled=True)]
    study = make_study(0)
    import_text(
        study, json.dumps([{"id": 5, "data": {"text1": "x", "text2": "y"}, "annotations": votes}]), "tasks.json"
    )
    assert [(pair["report_b"], pair["counts"]) for pair in pairs_of(study)] == [("y", {"a": 0, "b": 2, "tie": 0})]


def test_reportlogics_table_and_then_a_table_of_votes():
    study = make_study(0, preset="logic")
    header = "Pair ID,Dataset,Query ID,Query,Report A,Report B,"
    header += "Global Coherence,Warrants & Causal Reasoning,Overall Preference"
    import_text(study, f"{header}\n7,Zhihu,3,Q,x,y,both good,A>B,A<B\n", "logic.csv")
    import_text(study, "pair_id;annotator;choice\n7;r1;A\n7;r2;a\n7;r3;b\n", "votes.csv")
    (pair,) = pairs_of(study)
    assert (pair["id"], pair["prior"], pair["label"], pair["metadata"]["dataset"]) == ("7", "b", "a", "Zhihu")
    assert pair["prior_dimensions"] == {"global_coherence": "both_good", "warrants": "a"}
    with pytest.raises(UserError, match="votes.csv, row 2: no pair has the id “8”"):
        import_text(study, "pair_id,annotator,choice\n8,r1,a\n", "votes.csv")


def table(separator=","):
    return separator.join(["id", "query", "report_a", "report_b", "topic"]) + "\n" + separator.join(
        ["7", "Où?", '"' + LONG.replace('"', '""') + '"', "", "NaN"]
    )  # fmt: skip


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["My study"], [], ["ID", "Query", "Report A", "Report B"], [], [7.0, "Où?", LONG[:30_000], None]):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("clean.csv", table()),
        (
            "excel.csv",
            "\ufeffsep=;\r\nMy study;;;;\r\n\r\n" + table(";").replace("report_a", " Report A ") + "\r\n;;;;\r\n",
        ),
        ("typed.csv", table(", ")),
        ("unicode.txt", table("\t").encode("utf-16")),
        ("packed.csv.gz", gzip.compress(table().encode())),
        ("pretty.json", json.dumps({"data": [{"id": 7, "query": "Où?", "report_a": LONG, "report_b": ""}]}, indent=2)),
        ("book.xlsx", workbook()),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_as_people_save_it_gives_the_same_pair(name, data):
    study = make_study(0)
    import_text(study, data, name)
    (pair,) = pairs_of(study)
    assert (pair["id"], pair["query"], pair["report_b"], pair["topic"]) == ("7", "Où?", "", None)
    assert pair["report_a"] == (LONG[:30_000] if name.endswith("xlsx") else LONG)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.csv", "query,report_a,report_b\nq,x,y,z", "row 2: it has 4 cells"),
        ("a.csv", 'query,report_a,report_b\nq,"x,y', "row 2: its quotation marks"),
        ("a.csv", "query,report_a,report_b\nOù,x,y".encode("cp1252"), "Name its encoding"),
        ("a.csv", "query,report_a,report_b,label\nq,x,y,0", "counted from 0"),
        ("a.json", '[\n{"query": "q"},\n{"query": ', "line 3: not valid JSON"),
        ("a.jsonl.gz", gzip.compress(b"\n" * 1000 + b"{}" * 10**4)[:-20], "cut short"),
        ("a.jsonl.gz", gzip.compress(b"x" * 25_000_000), "a record can have up to"),
        ("a.parquet", b"PAR1 no", "damaged"),
        ("a.xlsx", b"PK\x03\x04 no", "not an Excel workbook"),
        ("a.csv", "", "no records"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, data, words):
    with pytest.raises(UserError, match=words):
        import_text(make_study(0), data, name)


def read(text, name="file.csv", **options):
    study = make_study(0)
    import_text(study, text if isinstance(text, str | bytes) else json.dumps(text), name, **options)
    return pairs_of(study)


def test_kaggles_arena_table_is_read_as_turns():
    header = "prompt,response_a,response_b,winner_model_a,winner_model_b,winner_tie"
    (pair,) = read(header + '\n"[""Q""]","[""x\\n\\u00e9""]","[""y""]",0.0,1.0,0.0')
    assert (pair["query"], pair["report_a"], pair["prior"]) == ("Q", "x\né", "b")


def test_a_models_verdict_in_a_benchmarks_file_is_no_persons_vote():
    record = {"instruction": "Q", "output_1": "x", "output_2": "y", "preference": 1.9}
    (pair,) = read([record | {"annotator": name} for name in ("weighted_alpaca_eval_gpt4_turbo", "expert_0")], "a.json")
    assert pair["counts"] == {"a": 0, "b": 1, "tie": 0}


def test_a_vote_on_the_first_turn_is_not_laid_on_the_second():
    battle = {
        "conversation_a": said("Q", "x", "More", "y"),
        "conversation_b": said("Q", "v", "More", "w"),
        "judge": "e",
    }
    first, second = read(
        [battle | {"turn": 1, "winner": "model_b"}, battle | {"turn": 2, "winner": "model_a"}], "a.json"
    )
    assert (first["report_b"], first["counts"]["b"], second["counts"]["a"]) == ("v", 1, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.json",
            [
                {
                    "data": {"prompt": "Q", "left": "x", "right": "y"},
                    "annotations": [{"completed_by": 1, "result": [{"value": {"selected": "right"}}]}],
                }
            ],
        ),
        (
            "a.json",
            [
                {
                    "task": "Q",
                    "text1": "x",
                    "text2": "y",
                    "pw": [{"selected": "right"}],
                    "annotator": 1,
                    "annotation_id": 3,
                }
            ],
        ),
        ("a.csv", 'annotation_id,annotator,input,text1,text2,pw\n3,1,Q,x,y,"[{""selected"":""right""}]"'),
    ],
)
def test_label_studio_keeps_its_votes_in_every_export_and_under_any_keys(name, text):
    assert [(each["query"], each["report_b"], each["counts"]["b"]) for each in read(text, name)] == [("Q", "y", 1)]


@pytest.mark.parametrize(
    ("text", "systems"),
    [
        (f"Unnamed: 0,query,gpt-4,claude,gpt-4_score,explanation\n0,Q,x,N/A,7,{'why ' * 20}", {"gpt-4", "claude"}),
        ("question,answer,gpt-4,claude\nQ,42,x,y", {"gpt-4", "claude"}),
        (f"query,candidate,two_stage\nQ,x,{'y' * 50}", {"candidate", "two_stage"}),
        ("query,response_1,response_2,response_3\nQ,x,y,z", {"response_1", "response_2", "response_3"}),
    ],
)
def test_a_column_for_each_system_takes_the_systems_and_nothing_else(text, systems):
    assert {pair[f"system_{side}"] for pair in read(text) for side in "ab"} == systems


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Query,Report comparison\nquery,gpt-4,claude,winner\nQ,bad,good,claude"),
        ("a.csv", "prompt,response_0,response_1,winner\nQ,bad,good,b"),
        ("a.csv", f'chosen,rejected\n"{said("Q", "good")}","{said("Q", "bad")}"'),
        ("a.json", [{"prompt": "Q", "chosen": "good", "rejected": "bad", "model": "llama-3"}]),
    ],
)
def test_the_winner_and_the_query_come_through(name, text):
    assert [(pair["query"], preferred(pair)) for pair in read(text, name)] == [("Q", "good")]


def test_an_implicit_prompt_is_what_both_texts_begin_with():
    (pair,) = read([{"chosen": "The sky is grey.", "rejected": "The sky is green."}], "a.json")
    assert (pair["query"], preferred(pair)) == ("The sky is", " grey.")


def test_where_some_preference_is_0_no_1_is_guessed_at():
    assert read("query,report_a,report_b,label\nq,x,y,1\nr,x,y,0", skip_bad=True) == []


def test_votes_find_pairs_whose_ids_a_spreadsheet_made_decimal():
    study = make_study(0)
    import_text(study, "id,query,report_a,report_b\n1.0,Q,x,y", "pairs.csv")
    import_text(study, "pair_id,rater1,rater2,rater3\n1,a,b,b", "votes.csv")
    assert [(pair["id"], pair["label"]) for pair in pairs_of(study)] == [("1", "b")]


def test_a_sheet_for_each_system_names_it():
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for system in ("one", "two"):
        (sheet := book.create_sheet(system)).append(["query", "report"])
        sheet.append(["Q", f"By {system}."])
    book.save(file)
    assert [{pair["system_a"], pair["system_b"]} for pair in read(file.getvalue(), "book.xlsx")] == [{"one", "two"}]


def test_a_count_of_figures_is_kept_as_metadata():
    import_text(study := make_study(0), "query,report_a,report_b,figures_a\nWhy?,This.,That.,3\n", "pairs.csv")
    assert str(study.pairs.get().metadata["figures_a"]) == "3"
