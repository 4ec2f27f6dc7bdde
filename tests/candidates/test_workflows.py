"""Search and the workflows by themselves, with no database."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from candidates.research.citing import with_sources
from candidates.research.index import Index
from candidates.research.passages import Passage, cut, passages_of
from candidates.research.steps import Task, follow
from candidates.research.workflows import WORKFLOWS
from pairmark.llm import tokens
from tests.support.research import FILLER, name, query, researcher

SHOWN = {4: Passage("Four [x]", "https://example.org/4", "IV"), 9: Passage("Nine", "", "IX")}


@pytest.mark.parametrize("workflow", WORKFLOWS)
@pytest.mark.parametrize("window", [2048, 8192])
def test_prompts_stay_in_the_window_when_results_are_ten_times_it_and_replies_run_on(workflow, window):
    firm, founder, town = (name(kind, 1) for kind in ("Firm", "Sir", "Town"))
    facts, sizes = {firm: f"{firm} was founded by {founder}.", founder: f"{founder} was born in {town}."}, []

    def find(words):
        padding = "\n\n".join(f"{FILLER}{words} {n}" for n in range(window * 5 // 28))
        found = passages_of("Long", "", f"{padding}\n\n{facts[words]}\n\n{padding.upper()}")
        assert sum(tokens.estimate(each.text) for each in found) > 10 * window
        return found

    def ask(step):
        sizes.append(sum(tokens.estimate(each["content"]) for each in step.messages))
        reply = researcher({"messages": step.messages})
        return f"{reply}\n\n{FILLER * (window // 5)}" if step.role == "memory" else reply

    report = follow(WORKFLOWS[workflow](Task(query(1), window=window)), ask, find).report
    assert max(sizes) < 0.75 * window and f"{facts[founder]} [2]" in report.text
    assert facts[founder] in report.sources[1].text


@pytest.mark.parametrize(
    ("written", "kept", "cited"),
    [
        ("A [S9]. B [S4, S9] (S4).", "A [1]. B [2][1] [2].", [9, 4]),
        ("A [S5]. B [4]. C [x](https://no.example/) D.", "A. B. C x D.", []),
        ("See [this](https://example.org/4).", "See this[1].", [4]),
        ("In [0, 1] in [2020], `x[4]` 【S3-S4】.", "In [0, 1] in [2020], `x[4]` [1].", [4]),
        ("[S9] opens it.\n\n## References\n\n[S9] Mine\n[S4] Unused", "[1] opens it.", [9]),
    ],
)
def test_every_citation_that_stays_leads_to_a_passage_that_was_shown(written, kept, cited):
    found = with_sources(written, SHOWN)
    assert (found.text.partition("\n\n## Sources")[0], found.sources) == (kept, [SHOWN[each] for each in cited])


@given(st.text("ab 。.\n汉", max_size=300), st.integers(1, 40))
def test_cutting_loses_nothing_and_every_piece_fits(text, room):
    pieces = list(cut(text, room))
    assert "".join(pieces) == text and all(tokens.estimate(each) <= room for each in pieces)


def test_search_knows_english_endings_and_chinese_words_and_has_no_operators():
    index = Index(enumerate(["The tides are rising.", "潮汐发电的成本很高。", "发电机与太阳能", "Cafés"]))
    asked = ["tide rises", "潮汐发电", 'title:"cafe" AND (', "the", ""]
    assert [index.find(words, 3) for words in asked] == [[0], [1, 2], [3], [], []]


def test_they_need_no_django():
    code = "import sys; sys.modules['django'] = None; from candidates.research import workflows as w; w.Task('Why?')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_tag_that_a_model_put_round_its_report_is_left_out():
    assert with_sources("<revised-draft>\nTides <b>rise</b>.\n</revised-draft>\n", {}).text == "Tides <b>rise</b>."
