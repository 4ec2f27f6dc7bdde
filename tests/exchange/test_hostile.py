"""`python -m benchmarks hostile` times the same files under a memory cap."""

import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairmark.errors import UserError
from studies.models import Study
from tests.support import hostile
from tests.support.studies import import_text, make_study

pytestmark = pytest.mark.django_db
PIECES = [
    "query",
    "report_a",
    "report_b",
    "report",
    "id",
    "votes",
    "annotator",
    "choice",
    "pair_id",
    "chosen",
    "rejected",
    "items",
]
PIECES += [
    *'{}[]:,;"\t\n\r\0|',
    '":"',
    '{"',
    '"}',
    '","',
    "a",
    "1",
    "-1e999",
    "null",
    "true",
    "\\ud800",
    "\ufeff",
    "报告",
]
NAMES = st.sampled_from(
    [*PIECES[:12], "messages", "role", "content", "responses", "context", "rubric", "dimensions", "weight"]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2.5, "", "a", "b", "user", "Human: q\n\nAssistant: r"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=8,
)


@pytest.mark.parametrize("name", hostile.FILES)
def test_a_hostile_file_is_refused_by_name_and_leaves_nothing(name):
    study = make_study(0)
    with pytest.raises(UserError, match=name):
        import_text(study, hostile.FILES[name](), name)
    assert not study.batches.exists()


def whole_or_nothing(data, name):
    study = Study.objects.first() or make_study(0)
    with suppress(UserError):
        import_text(study, data, name, dry_run=True)
    assert not study.batches.exists()


@pytest.mark.lengthy
@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["f.json", "f.csv", "f.txt", "f"]),
    st.booleans(),
)
def test_no_text_crashes_a_reader(text, name, packed):
    whole_or_nothing(gzip.compress(text.encode()) if packed else text, name)


@pytest.mark.lengthy
@settings(max_examples=75)
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=5), min_size=1, max_size=2))
def test_no_record_crashes_the_recognising_of_layouts(records):
    whole_or_nothing(json.dumps(records), "f.json")
