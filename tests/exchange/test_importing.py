import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from exchange.exporting import export
from exchange.undoing import undo_batch
from pairmark.errors import UserError
from studies.models import Query, Report
from tests.support.studies import Person, import_records, import_text, make_study, pair_record, people, run_jobs

pytestmark = pytest.mark.django_db
CLEAN = json.dumps({"id": "7", "query": "Où?", "report_a": "一", "report_b": "二"}, ensure_ascii=False)


def exported(study, name="pairs"):
    return [json.loads(line) for line in b"".join(export(study, name)).splitlines()]


def reports(system, count=3):
    return [{"id": n, "prompt": f"Query {n}", "article": f"{system} on {n}"} for n in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{CLEAN}\r\n\r\n",
        f"\n  \n{CLEAN}".encode("utf-16"),
        CLEAN.replace('"7"', "7.0").replace("report_a", " Report A").replace("query", "QUESTION"),
        CLEAN.replace("}", ', "topic": NaN, "votes": null}'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    study = make_study(0)
    import_text(study, text)
    assert import_text(study, CLEAN).pairs_known == 1
    assert [(each["id"], each["query"], each["report_a"]) for each in exported(study)] == [("7", "Où?", "一")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not valid JSON"),
        ("[1]", "one JSON object"),
        ("[" * 100_000, "nested"),
        ('{"query": "q", "report_a": "x"}', "report_b: it is missing"),
        ('{"query": "q", "report_a": "x", "report_b": null}', "report_b"),
        ('{"query": " ", "report_a": "x", "report_b": "y"}', "query is empty"),
        ('{"query": "q", "report_a": "x", "report_b": "y", "gold": "left"}', "gold"),
        ('{"colour": "x"}', "Say which column"),
        (json.dumps(pair_record(0, gold="b")), "another gold answer"),
        ('{"query": "q"}', "others lack it"),
        (json.dumps(pair_record(0, report_a="other text")), "already belongs"),
    ],
)
@pytest.mark.lengthy
def test_a_bad_record_is_named_and_leaves_no_half_batch(line, cause):
    study = make_study(0)
    good = [json.dumps(pair_record(n, votes=[{"annotator": "r", "choice": "a"}])) for n in range(400)]
    with pytest.raises(UserError, match=f"data.jsonl, line 401: .*{cause}"):
        import_text(study, "\n".join([*good, line]), "data.jsonl")
    assert not any(rows.exists() for rows in (study.batches, Query.objects, Report.objects, study.members))


def test_a_legacy_encoding_is_asked_for_and_never_guessed():
    study, data = make_study(0), CLEAN.encode("gb18030")
    with pytest.raises(UserError, match="Name its encoding"):
        import_text(study, data)
    import_text(study, data, encoding="gb18030")
    assert exported(study)[0]["report_b"] == "二"


def test_odd_reports_are_imported_and_counted():
    study = make_study(0)
    odd = [{"report_a": ""}, {"report_a": "same", "report_b": "same"}, {"report_a": "x\x00\ud800😀"}]
    summary = import_records(study, [pair_record(number, **each) for number, each in enumerate(odd)])
    assert (summary.pairs, summary.empty, summary.identical, summary.repaired) == (3, 1, 1, 1)
    assert exported(study)[2]["report_a"] == "x\ufffd\ufffd😀"


def test_a_dry_run_counts_and_keeps_nothing():
    study = make_study(0)
    mapping = {"report_a": "Left", "report_b": "right"}
    assert import_records(study, [{"query": "q", "left": "x", "right": "y"}], mapping=mapping, dry_run=True).pairs == 1
    assert not study.batches.exists()


def test_reports_are_joined_by_query_and_a_later_system_makes_only_its_own_pairs():
    study = make_study(0)
    assert import_records(study, reports("x", 40), "x.jsonl").unmatched == 40
    renumbered = [each | {"id": 99 - each["id"], "prompt": f" {each['prompt']}\n"} for each in reports("y", 40)]
    assert import_records(study, renumbered, "y.jsonl").pairs == 40
    assert import_records(study, reports("z", 1), "z.jsonl").pairs == 2
    pairs = exported(study)
    assert all(each["report_a"].split()[-1] == each["report_b"].split()[-1] for each in pairs)
    assert 10 < Counter(each["system_a"] for each in pairs)["x"] < 30
    with pytest.raises(UserError, match="already has a different report"):
        import_records(study, reports("changed"), "x.jsonl")


def test_a_later_file_of_queries_fills_in_topics_and_moves_no_split():
    study = make_study(0)
    for system in "xy":
        import_records(study, reports(system, 20), f"{system}.jsonl")
    splits = [each["split"] for each in exported(study)]
    assert Counter(splits) == {"train": 16, "validation": 2, "test": 2}
    import_records(study, [{"prompt": f"Query {n}", "topic": "Law", "language": "en"} for n in range(20)])
    assert [(each["split"], each["topic"]) for each in exported(study)] == [(split, "Law") for split in splits]
    assert set(study.tallies.values_list("topic", flat=True)) == {"Law"}


def test_votes_for_a_known_pair_are_added_once_and_follow_its_reports():
    study = make_study(votes_per_pair=1)
    record = pair_record(0)
    swapped = record | {
        f"{field}_{x}": record[f"{field}_{y}"] for field in ("report", "system") for x, y in ("ab", "ba")
    }
    swapped["votes"] = [{"annotator": "r", "choice": "a", "dimensions": {"coherence": "b"}}]
    assert [import_records(study, [swapped]).votes for _ in range(2)] == [1, 0]
    assert [(each["label"], each["dimensions"]) for each in exported(study, "gold")] == [("b", {"coherence": "a"})]


def test_gold_export_has_the_contracts_fields_and_leaves_out_imported_gold():
    study = make_study(2, gold=1, seed_rate=0)
    for person, report in zip(people(study, 3), "aab", strict=True):
        person.vote(report)
    (label,) = exported(study, "gold")
    assert (label["label"], label["decided_by"], label["counts"]) == ("a", "majority", {"a": 2, "b": 1, "tie": 0})
    assert {"dimensions", "rubric", "split", "system_a", "metadata"} <= label.keys() and "votes" not in label
    vote = exported(study, "votes")[0]
    promised = "pair_id annotator choice shown_left counted excluded_because seed dimensions reason evidence confidence"
    assert {*promised.split(), "seconds", "cast_at", "rubric_version", "arm"} <= vote.keys()
    assert "example.org" not in vote["annotator"]
    assert import_records(make_study(0, slug="again"), [label]).pairs == 1


def test_a_pair_keeps_its_own_spacing_of_a_query_that_is_already_there():
    study = make_study(0)
    import_records(study, [pair_record(1, query="if x:\n  y"), pair_record(2, query="if x:\n    y")])
    assert [each["query"] for each in exported(study)] == ["if x:\n  y", "if x:\n    y"]


def test_the_good_records_can_be_imported_and_the_rest_mended():
    owner = Person(make_study(), "own", "owner")
    lines = [json.dumps(pair_record(0, report_b="changed")), "{", CLEAN]
    preview = owner.post("import/", files=SimpleUploadedFile("up.jsonl", "\n".join(lines).encode()))
    assert "up.jsonl, line 2" in preview.text and "changed" in preview.text
    page = preview.request["PATH_INFO"].split("/study/")[1]
    for fields, words in (({}, "Nothing was imported"), ({"skip_bad": "true"}, "Records rejected")):
        owner.post(page, go="", **fields)
        run_jobs()
        assert words in owner.get("import/").text
    rejected = [json.loads(line) for line in b"".join(owner.get(page + "rejected/").streaming_content).splitlines()]
    assert sorted(each["import_error"][:16] for each in rejected) == ["up.jsonl, line 1", "up.jsonl, line 2"]
    assert import_records(owner.study, [each | {"id": "new"} for each in rejected if "query" in each]).pairs == 1


@pytest.mark.parametrize(("options", "each_plays"), [({"baseline": "v"}, [12, 12, 12, 36]), ({"sample": 2}, [12] * 4)])
def test_reports_can_be_paired_against_a_baseline_or_in_a_balanced_sample(options, each_plays):
    study = make_study(0)
    records = [each | {"system": system} for system in "vwxy" for each in reports(system, 12)]
    import_records(study, records, **options)
    played = Counter(each[f"system_{side}"] for each in exported(study) for side in "ab")
    assert sorted(played.values()) == each_plays and import_records(study, records, **options).pairs == 0


def test_a_batch_can_be_undone_until_it_has_votes():
    study = make_study(0)
    for system in "xy":
        import_records(study, reports(system), f"{system}.jsonl")
    first, second = study.batches.order_by("pk")
    with pytest.raises(UserError, match="Undo that one first"):
        undo_batch(first, None)
    undo_batch(second, None)
    assert (exported(study), Report.objects.count()) == ([], 3)
    import_records(study, reports("z"), "z.jsonl")
    Person(study, "ann").vote()
    with pytest.raises(UserError, match="has votes"):
        undo_batch(study.batches.latest("pk"), None)


def test_spellings_of_a_topic_are_one_topic_for_routing_and_kept_for_export():
    study, spellings = make_study(0), ["Law", "LAW", "law."]
    import_records(study, [pair_record(number, topic=topic) for number, topic in enumerate(spellings)])
    assert set(study.tallies.values_list("topic", flat=True)) == {"Law"}
    assert [each["topic"] for each in exported(study)] == spellings
