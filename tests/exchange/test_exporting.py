import csv
import hashlib
import io
import json
import zipfile

import openpyxl
import pytest
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow.parquet import read_table

from config.operations.backups import back_up
from exchange.exporting import Labels, count_labels, export
from exchange.label_exports import Selection
from exchange.releases import make_release
from exchange.writers import WRITERS
from pairmark.errors import Conflict
from studies.narrowing import batch_names
from tests.support.studies import Person, import_records, import_text, make_study, pair_record, run_jobs

pytestmark = pytest.mark.django_db
WORDS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"))
TURNS = st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": WORDS.filter(str.strip)}), min_size=1)
CONTENT = {"report_a": WORDS, "report_b": WORDS, "context": st.lists(WORDS), "metadata": st.dictionaries(WORDS, WORDS)}


def file_of(study, *args, **selection):
    return b"".join(export(study, *args, selection=Selection(**selection)))


def records_of(study, name, **selection):
    return [json.loads(line) for line in file_of(study, name, **selection).splitlines()]


def labelled_study(count=20, split=None):
    study = make_study(0, votes_per_pair=1)
    votes = [
        [{"annotator": "planted-name", "choice": ("a", "b", "a", "tie")[n % 4], "reason": "planted-words"}]
        for n in range(count)
    ]
    import_records(study, [pair_record(n, votes=votes[n], topic="Law" if n < 10 else "Art") for n in range(count)])
    if split:
        study.queries.update(split=split)
    return study


@pytest.fixture
def load_dataset(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    return lambda *args, **options: datasets.load_dataset(*args, cache_dir=tmp_path / "cache", **options)


@pytest.mark.parametrize("file_type", WRITERS)
@settings(max_examples=8)
@given(st.fixed_dictionaries(CONTENT | {"query": WORDS.filter(str.strip) | TURNS}))
@example(
    {
        "query": "'q",
        "report_a": "=1+1\r\n_x000D_ " + "😀长" * 40_000,
        "report_b": "NaN",
        "context": ["- x"],
        "metadata": {},
    }
)
@example({"query": "007", "report_a": " ", "report_b": "", "context": [], "metadata": {"a": 1}})
def test_pair_content_survives_export_and_import_unchanged(file_type, record):
    with transaction.atomic():
        first, second = make_study(0), make_study(0, slug="second")
        import_records(first, [record])
        import_text(second, file_of(first, "pairs", file_type), f"pairs.{file_type}")
        (before,), (after,) = records_of(first, "pairs"), records_of(second, "pairs")
        assert after == before | {"split": after["split"]}
        assert record.items() <= (after | {"query": after["messages"] or after["query"]}).items()
        transaction.set_rollback(True)


def test_no_cell_can_run_as_a_formula():
    study = make_study(0)
    import_records(study, [pair_record(1, query="=cmd()", report_a=" +1", report_b="@x", system_a="-2", topic="=A1")])
    (row,) = csv.DictReader(io.StringIO(file_of(study, "pairs", "csv").decode("utf-8-sig")))
    assert [row[name] for name in ("query", "report_a", "report_b", "system_a")] == ["'=cmd()", "' +1", "'@x", "'-2"]
    sheet = openpyxl.load_workbook(io.BytesIO(file_of(study, "pairs", "xlsx"))).active
    assert {cell.data_type for cell in sheet[2] if str(cell.value).startswith("=")} == {"s"}


def test_training_formats_put_the_winner_first_and_count_the_ties_that_they_leave_out():
    study = labelled_study(4, "train")
    assert [(row["chosen"][:4], row["rejected"][:4]) for row in records_of(study, "dpo")] == [
        ("Alph", "Beta"),
        ("Beta", "Alph"),
        ("Alph", "Beta"),
    ]
    assert count_labels(study, Selection()).ties == 1
    chat, openai = records_of(study, "dpo-messages")[1], records_of(study, "openai")[1]
    assert chat["prompt"] == openai["input"]["messages"] == [{"role": "user", "content": "What of topic 1?"}]
    assert (
        chat["chosen"] == openai["preferred_output"] == [{"role": "assistant", "content": pair_record(1)["report_b"]}]
    )


@pytest.mark.parametrize("file_type", WRITERS)
@pytest.mark.parametrize("name", ["gold", "dpo", "dpo-messages", "openai"])
def test_our_own_labels_import_again_with_their_winners(name, file_type):
    again = make_study(0, slug="again")
    import_text(again, file_of(labelled_study(3, "train"), name, file_type), f"labels.{file_type}")
    assert [pair[f"report_{pair['prior']}"][:4] for pair in records_of(again, "pairs")] == ["Alph", "Beta", "Alph"]
    assert records_of(again, "pairs")[0]["query"] == "What of topic 0?"


@pytest.mark.parametrize("file_type", WRITERS)
def test_our_own_votes_import_again(file_type):
    again = make_study(4, slug="again", votes_per_pair=1)
    import_text(again, file_of(labelled_study(4), "votes", file_type), f"votes.{file_type}")
    assert [pair["label"] for pair in records_of(again, "gold")] == ["a", "b", "a", "tie"]


def test_filters_narrow_an_export_and_splits_are_balanced_by_topic():
    study = labelled_study()
    for name in ("gold", "votes"):
        assert [
            len(records_of(study, name, topic="Law", split=split)) for split in ("train", "validation", "test")
        ] == [8, 1, 1]
    assert b"planted-words" not in file_of(study, "votes", free_text=False)


@pytest.mark.parametrize(("loader", "file_type"), [("json", "jsonl"), ("parquet", "parquet"), ("csv", "csv")])
def test_datasets_loads_the_exports(load_dataset, tmp_path, loader, file_type):
    study = labelled_study(split="train")
    for name, rows in (("gold", 20), ("votes", 20), ("dpo", 15), ("dpo-messages", 15)):
        (path := tmp_path / f"{name}.{file_type}").write_bytes(file_of(study, name, file_type))
        assert len(load_dataset(loader, data_files=str(path), split="train")) == rows


def test_a_release_is_frozen_names_nobody_and_loads_as_a_dataset(load_dataset, tmp_path):
    study = labelled_study()
    owner = Person(study, "planted-owner", "owner")
    make_release(study, "v1.0", free_text=False)
    frozen = b"".join(owner.get("releases/v1.0/").streaming_content)
    owner.post(f"pairs/{study.pairs.first().public_id}/rule/discard/", reason="Later.")
    assert b"".join(owner.get("releases/v1.0/").streaming_content) == frozen
    with pytest.raises(Conflict):
        make_release(study, "v1.0", free_text=True)

    zipfile.ZipFile(io.BytesIO(frozen)).extractall(tmp_path)
    folder = tmp_path / "study-v1.0"
    for checksum, name in map(str.split, (folder / "SHA256SUMS").read_text().splitlines()):
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == checksum
    assert load_dataset(str(folder)).num_rows == {"train": 16, "validation": 2, "test": 2}
    texts = str(load_dataset(str(folder), "votes")["train"][:]) + "".join(
        path.read_text() for path in folder.glob("*.*")
    )
    assert not any(planted in texts for planted in ("planted-name", "planted-owner", "planted-words"))
    assert "planted-name" in file_of(study, "key").decode()


@pytest.mark.parametrize("name", ["dpo", "dpo-messages", "openai", "rubric-training"])
def test_no_training_export_holds_the_test_split_unless_it_is_asked_for(name):
    study = labelled_study(3, "train")
    study.queries.filter(text="What of topic 1?").update(split="test")
    reply = Person(study, "own", "owner").api.get(f"/api/v1/studies/study/export/{name}/")
    exported = b"".join(reply.streaming_content)
    assert (exported.count(b"\n"), reply["Pairmark-Test-Split-Left-Out"]) == (2, "1") and b"topic 1?" not in exported
    assert file_of(study, name, split="test").count(b"topic 1?") >= len(records_of(study, name, split="test")) == 1


def test_what_is_trained_on_and_what_is_left_out_add_up():
    study = labelled_study(8, "train")
    study.queries.filter(text__in=["What of topic 2?", "What of topic 3?"]).update(split="test")
    assert count_labels(study, Selection()) == Labels(total=8, trainable=5, ties=2, test_split=1)


def test_the_export_pages_counts_follow_its_filters():
    owner = Person(labelled_study(split="train"), "own", "owner")
    context = owner.get("export/?type=csv&topic=Art").context
    assert context["labels"] == Labels(total=10, trainable=7, ties=3, test_split=0)


@pytest.mark.parametrize(
    "path", ["export/gold/?topc=Law", "stats/?topc=Law", "pairs/?topc=Law", "stats/?topic=a&topic=b"]
)
def test_a_misspelt_or_repeated_filter_is_refused(path):
    reply = Person(labelled_study(1), "own", "owner").api.get(f"/api/v1/studies/study/{path}")
    assert reply.status_code == 400 and "filter" in reply.json()["error"]["message"]


def test_a_large_studys_page_asks_for_its_counts_once_it_is_shown(monkeypatch):
    monkeypatch.setattr("dashboards.snapshots.SMALL", 0)
    owner = Person(labelled_study(4), "own", "owner")
    page = owner.get("export/")
    assert page.context["labels"] is None and 'hx-trigger="change, load"' in page.text
    counted = owner.browser.get("/studies/study/export/", headers={"HX-Request": "true", "HX-Target": "contents"})
    assert counted.context["labels"].total == 4


@pytest.mark.parametrize("leaving", ["export", "release", "report", "stats"])
def test_nothing_leaves_before_a_pending_recount_is_done(leaving, monkeypatch):
    monkeypatch.setattr("annotation.rebuilding.AT_ONCE", 0)
    monkeypatch.setattr("dashboards.snapshots.SMALL", 0)
    owner = Person(labelled_study(4), "own", "owner")
    import_records(owner.study, [{"pair_id": "p0", "annotator": "second", "choice": "a"}])
    owner.get("statistics/agreement/"), run_jobs()
    owner.send("patch", "protocol", settings={"votes_per_pair": 2}, confirm=True)
    assert owner.study.tallies.exclude(label="").count() == 4 and "being recounted" in owner.get("export/").text
    count = {
        "export": lambda: len(owner.exported("gold")),
        "release": lambda: make_release(owner.study, "v1", False).labels,
        "report": lambda: owner.get("report/?download").context["figures"]["pairs"]["decided"],
        "stats": lambda: owner.send("get", "stats")["pairs"]["decided"],
    }
    assert count[leaving]() == 1


def test_a_very_large_number_in_metadata_comes_back_as_it_went_in(tmp_path):
    study = make_study(0, votes_per_pair=1)
    import_records(study, [pair_record(1, metadata={"flops": 3.8e25}, votes=[{"annotator": "r", "choice": "a"}])])
    assert records_of(study, "gold")[0]["metadata"]["flops"] == 3.8e25
    assert make_release(study, "v1", False).labels == back_up(tmp_path / "all.zip")["studies.Pair"] == 1


@pytest.mark.parametrize(("value", "cell"), [(5, "5"), (True, "true"), ([1], "[1]"), ("a note", "a note")])
def test_a_reports_metadata_of_any_kind_fits_a_parquet_file(value, cell):
    study = make_study(0, votes_per_pair=1)
    import_records(study, [pair_record(1, metadata_a=value, votes=[{"annotator": "r", "choice": "a"}])])
    assert read_table(io.BytesIO(file_of(study, "gold", "parquet")))["metadata_a"].to_pylist() == [cell]


def test_batches_of_one_name_are_told_apart_in_the_filter():
    study = make_study(0)
    for number, name in enumerate(["pairs.jsonl", "pairs.jsonl", "other.jsonl"]):
        import_records(study, [pair_record(number)], name)
    first, second, _third = study.batches.order_by("pk")
    assert list(batch_names(study).values()) == [
        f"#{first.pk} {first.name}",
        f"#{second.pk} {first.name}",
        study.batches.latest("pk").name,
    ]
