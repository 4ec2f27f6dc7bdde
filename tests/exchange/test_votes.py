"""Imported votes: whose they are, and which of them count."""

import io
import zipfile

import pytest

from exchange.releases import make_release
from exchange.undoing import undo_batch
from pairmark.errors import UserError
from tests.support.studies import Person, import_records, import_text, make_study, pair_record

pytestmark = pytest.mark.django_db


def import_votes(study, *rows, **options):
    return import_text(study, "pair_id,annotator,choice\n" + "".join(f"p0,{row}\n" for row in rows), "v.csv", **options)


def counts(study):
    return study.tallies.get().counts


def test_one_persons_rows_are_one_vote_and_the_last_counts():
    study = make_study(0)
    votes = [{"annotator": name, "choice": choice} for name, choice in (("r1", "a"), ("R1", "a"), ("r1", "b"))]
    assert import_records(study, [pair_record(0, votes=votes)]).votes_replacing == 2
    assert (counts(study), study.tallies.get().label) == ({"a": 0, "b": 1, "tie": 0}, "")


def test_a_corrected_file_replaces_votes_and_the_same_file_adds_none():
    study = make_study()
    import_votes(study, "r1,a", "r1,b", "r2,b")
    assert import_votes(study, "r1,a", "r1,b", "r2,b").votes == 0
    for choice, expected in (("a", (1, 1)), ("b", (0, 2)), ("a", (1, 1))):
        summary = import_votes(study, f"r1,{choice}", "r2,b")
        assert (summary.votes, summary.votes_known, summary.votes_replacing) == (1, 1, 1)
        assert (counts(study)["a"], counts(study)["b"]) == expected
    undo_batch(study.batches.latest("pk"), None)
    assert counts(study)["b"] == 2


@pytest.mark.parametrize(
    "name", ["llamas@example.org", "gpt4@example.org", "gpthomas", "llamas", "Claudette", "Philip", "o5", "expert_3"]
)
def test_a_person_is_not_taken_for_a_model(name):
    assert import_votes(study := make_study(), f"{name},a").models == [] and counts(study)["a"] == 1


@pytest.mark.parametrize(
    "name",
    ["o3", "o4-mini", "grok-4", "claude-sonnet-4", "gpt4_pair", "GPT-5", "openai/o3", "deepseek-chat", "Qwen3-32B"]
    + ["claude-3-5-sonnet@20240620", "gpt-4@openai", "command-r-plus", "nova-pro"],
)
def test_a_model_is_not_taken_for_a_person(name):
    study = make_study(0)
    assert import_records(study, [pair_record(0, votes=[{"annotator": name, "choice": "a"}])]).models == [name]
    assert counts(study)["a"] == 0


@pytest.mark.parametrize(("stated", "counted"), [("people", 1), ("models", 0)])
def test_a_name_that_could_be_either_is_asked_about_once(stated, counted):
    study = make_study()
    with pytest.raises(UserError, match="“Claude” could be a person or a model"):
        import_votes(study, "Claude,a")
    import_votes(study, "Claude,a", **{stated: ["claude"]})
    import_votes(study, "Claude,b")
    assert counts(study) == {"a": 0, "b": counted, "tie": 0}


def test_no_address_reaches_a_release_even_as_a_models_name():
    study = make_study(0, votes_per_pair=1)
    votes = [{"annotator": "r1", "choice": "a"}, {"annotator": "planted@example.org", "choice": "a", "model": True}]
    import_records(study, [pair_record(0, votes=votes)])
    with zipfile.ZipFile(io.BytesIO(make_release(study, "v1", False).path.read_bytes())) as release:
        assert not any(b"planted@" in release.read(name) for name in release.namelist())
    assert "planted@" not in str(Person(study, "own", "owner").exported("votes"))


def test_pseudonyms_do_not_collide(monkeypatch):
    study, drawn = make_study(), iter(["aaaaaa", "aaaaaa", "bbbbbb"])
    monkeypatch.setattr("studies.membership.secrets", type("Drawn", (), {"token_hex": lambda size: next(drawn)}))
    assert [Person(study, name).member.pseudonym for name in "xy"] == ["annotator-aaaaaa", "annotator-bbbbbb"]


def test_a_studys_own_export_adds_no_vote_to_it():
    study = make_study(1)
    Person(study, "ann").vote("a")
    import_records(study, [{"pair_id": "p0", "annotator": "r1", "choice": "a"}])
    own = Person(study, "own", "owner").exported("votes")
    summary = import_records(study, own)
    tally = study.tallies.get()
    assert (summary.votes, summary.votes_known, tally.votes_a, tally.label) == (0, 2, 2, "")


@pytest.mark.parametrize("order", ["import, join, vote", "join, import, vote", "join, vote, import"])
def test_someone_with_an_imported_vote_and_one_cast_here_counts_once(order):
    study, team = make_study(1), []
    rows = [{"pair_id": "p0", "annotator": name, "choice": "b"} for name in ("Ann@example.org", "r2")]
    steps = {
        "import": lambda: import_records(study, rows),
        "join": lambda: team.append(Person(study, "ann")),
        "vote": lambda: team[0].vote("a"),
    }
    for step in order.split(", "):
        steps[step]()
    tally = study.tallies.get()
    assert (tally.votes_a, tally.votes_b, tally.label, tally.wanted) == (1, 1, "", 1)


def test_undoing_a_file_of_votes_needs_consent_where_it_changes_a_label():
    study = make_study(1)
    import_records(study, [{"pair_id": "p0", "annotator": f"r{n}", "choice": choice} for n, choice in enumerate("aab")])
    import_records(study, [{"pair_id": "p0", "annotator": "r0", "choice": "b"}])
    owner, url = Person(study, "own", "owner"), f"/api/v1/studies/study/batches/{study.batches.latest('pk').pk}/"
    refused = owner.api.delete(url)
    assert (refused.status_code, refused.json()["error"]["effect"]["labels_changed"]) == (409, 1)
    assert study.tallies.get().label == "b"
    assert owner.api.delete(f"{url}?confirm=true").status_code == 204
    assert study.tallies.get().label == "a"


@pytest.mark.parametrize(
    ("written", "seconds"), [("612,5", 612.5), ("0,125", 0.125), ("1,200.5", 1200.5), ("7.5", 7.5)]
)
def test_seconds_are_read_as_spreadsheets_save_them(written, seconds):
    import_text(study := make_study(), f"pair_id;annotator;choice;seconds\np0;r1;a;{written}\n", "v.csv")
    assert study.votes.get().seconds == seconds


def test_a_comma_that_could_mark_thousands_or_decimals_is_named():
    with pytest.raises(UserError, match="seconds: the comma in “1,200” can be read in two ways"):
        import_text(make_study(), "pair_id;annotator;choice;seconds\np0;r1;a;1,200\n", "v.csv")
