import json

import pytest

from exchange.exporting import export
from tests.support.studies import Person, import_records, make_study, pair_record, run_jobs

pytestmark = pytest.mark.django_db


def test_the_check_finds_a_give_away_and_a_pattern_masks_it_for_annotators_only():
    study = make_study(0)
    import_records(
        study, [pair_record(n, report_a=f"Let me explain again. Alpha {n}.\n\n---\n\nEnd.") for n in range(6)]
    )
    owner = Person(study, "own", "owner")
    owner.post("settings/blinding/", patterns="")
    run_jobs()
    assert "let me explain" in owner.get("settings/blinding/").text

    owner.post("settings/blinding/", patterns="let me explain*")
    assert "explain" not in json.dumps(Person(study, "ann").next())
    preview = owner.get(f"pairs/{study.pairs.first().public_id}/").text
    assert "Your patterns masked" in preview and "Rules and ornaments dropped" in preview
    assert b"Let me explain again." in b"".join(export(study, "pairs"))


def test_evidence_is_found_again_after_the_rendered_text_has_changed():
    study = make_study(0)
    import_records(study, [pair_record(1, report_a="Alpha 😀 opens at some length. 证据 is here.")])
    person = Person(study, "ann")
    shown = person.next()
    side = "left" if "Alpha" in shown["left"]["html"] else "right"
    person.act(shown, "draft", revision=0, evidence=[{"side": side, "quote": "证据 is", "start": 30}])
    Person(study, "own", "owner").post("settings/blinding/", patterns="opens at some length")
    assert [(each["start"], each["end"]) for each in person.next()["draft"]["evidence"]] == [(13, 18)]


def test_evidence_that_was_placed_while_notes_were_shown_is_still_found():
    study = make_study(0)
    import_records(
        study, [pair_record(1, report_a="Let me search for data.\n\n# Alpha\n\nFares pay half. Fares pay half.")]
    )
    person = Person(study, "ann")
    placed = {"report": "a", "quote": "Fares pay half", "start": 46, "end": 60, "before": "pay half. ", "renderer": 1}
    person.act(person.next(), "draft", revision=0)
    (assignment,) = person.member.assignments.all()
    assignment.draft["evidence"] = [placed | {"note": "", "dimension": ""}]
    assignment.save()
    assert [(each["start"], each["end"]) for each in person.next()["draft"]["evidence"]] == [(22, 36)]


def test_a_system_is_masked_however_short_its_name_unless_the_query_has_it_as_a_word():
    import_records(study := make_study(0), [pair_record(1, system_a="o3", system_b="old")])
    study.refresh_from_db()
    assert study.without_systems("o3 beats old", "Why is a household cold?") == "▇▇▇ beats ▇▇▇"
    assert study.without_systems("o3 beats old", "How old is it?") == "▇▇▇ beats old"


@pytest.mark.parametrize("both", [False, True])
def test_an_annotator_gets_cited_passages_only_if_both_reports_have_some(both):
    cited = [{"url": "https://example.org/", "passage": "planted passage"}]
    reports = {"report_a": "Alpha says so [1].", "report_b": "Beta says not [1].", "citations_a": cited}
    import_records(study := make_study(0), [pair_record(1, **reports, citations_b=cited if both else None)])
    assert str(Person(study, "ann").next()).count("planted passage") == 2 * both
