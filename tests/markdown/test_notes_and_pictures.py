"""What a system says before its report, and what it draws."""

import base64
import re

import pytest

from pairmark.markdown import Beside, Masks, render_report
from pairmark.markdown.changes import Change
from pairmark.markdown.marks import cited_in

REPORT = "# Ferries\n\nTickets pay for half of the service."
FLOW = "```mermaid\nflowchart LR\n  A[Tickets (票)] --> B[Operator]\n  style A fill:#ff00aa\n```"


@pytest.mark.parametrize(
    "before",
    [
        "---\nmodel: acme-9\ncost: 3\n---\n\n",
        "I'll help you with ferries.\n\nLet me search for recent figures.\n\nNow I have enough to write it.\n\n",
        "# Ferries\n\nLet me search for more data on this.\n\n",
        "我需要先检索相关资料。\n\n让我继续搜索船票数据。\n\n",
        "让我们再找一些关于船票的资料：\n\n最后让我们获取更多关于补贴的信息：\n\n",
        "需要再搜索一些船票资料。\n\n根据搜索结果，我现在整理出报告。\n\n",
        "They want it short.\n</think>\n\n",
        "<thinking>Start with tickets.</thinking>\n",
    ],
)
def test_notes_are_left_out_without_a_trace_and_can_be_restored(before):
    report = render_report(before + REPORT)
    assert report.html == render_report(REPORT).html and report.changes[Change.NOTES]
    assert len(render_report(before + REPORT, Masks(keep_notes=True)).text) > len(report.text)


@pytest.mark.parametrize(
    "opening",
    [
        "I will argue that free ferries help few.",
        "Let me begin with an example from Oslo.",
        "让我们先看一个例子。",
        "I'll search for data.Based on the results, free ferries raised ridership by 14%, but car use barely fell.",
        "Ferries have carried commuters across the fjord for over a century. Let me search for more figures.",
    ],
)
def test_an_opening_that_is_part_of_the_report_stays(opening):
    assert render_report(f"{opening}\n\n{REPORT}").text.startswith(opening)


def test_wrappers_and_chat_tokens_go():
    assert (
        render_report(f"<|im_start|>assistant\n<answer>\n{REPORT}\n</answer><|im_end|>").html
        == render_report(REPORT).html
    )


@pytest.mark.parametrize(
    "cited",
    [
        '<cite id="s1">Half.</cite>',
        "Half [citation:Survey](https://a.example/s).",
        "Half ([[PDF] Survey](https://a.example/the survey.pdf#:~:text=a%20b)).",
        "Half ([\n   Survey\n  ](https://a.example/s)).",
    ],
)
def test_every_form_of_citation_shows_as_one(cited):
    body = render_report(cited).html.partition("<ol")[0]
    assert re.fullmatch(r'<p>Half\.? ?<a class="cite" data-source="1">\[1\]</a>\.?</p>\s*', body)


@pytest.mark.parametrize(
    ("hello", "heading"),
    [
        ("Je suis Claude, un assistant.", "Références"),
        ("Soy Claude, un asistente.", "Referencias"),
        ("Ich bin Claude, ein Assistent.", "Literaturverzeichnis"),
        ("Меня зовут Claude.", "Список литературы"),
        ("私はClaudeです。", "参考文献"),
        ("أنا Claude، مساعد.", "المراجع"),
    ],
)
def test_other_languages_are_blinded_too(hello, heading):
    report = render_report(f"{hello} 50%.[1]\n\n## {heading}\n1. [Survey](https://a.example/s)")
    assert "Claude" not in report.html and heading not in report.html and not report.unlisted_citations


def test_sources_that_came_beside_the_text_are_cited():
    placed = [{"type": "url_citation", "url_citation": {"url": "https://b.example/", "end_index": 5}}]
    assert "a.example" in render_report("Half.[1]", beside=Beside(cited_in(["https://a.example/"], None))).html
    assert render_report("Half. All.", beside=Beside(cited_in(None, placed))).text.startswith("Half.[1] All.")


def test_a_source_that_is_a_link_in_the_text_keeps_its_title_with_masks_applied():
    url = "https://b.example/x?utm_source=openai"
    beside = Beside(cited_in(None, [{"url": url, "title": "Tides by Acme", "end_index": 20}]))
    shown = render_report(f"See ([b.example]({url})).", Masks(patterns=("Acme",)), beside).html
    assert "Tides by" in shown and "Acme" not in shown


def test_a_diagram_is_drawn_in_the_house_style_and_told_to_models():
    report = render_report(FLOW)
    drawn = base64.b64decode(re.search(r"base64,([^\"]+)", report.html_with("/"))[1]).decode()
    assert "票" in drawn and "ff00aa" not in drawn and "flowchart" not in report.text
    assert "A diagram is drawn here" in report.for_model() and "Operator" in report.for_model()


@pytest.mark.parametrize("source", ["flowchart LR\n A -->> [", "flowchart LR\n" + "A --> B\n" * 2000])
def test_a_broken_or_huge_diagram_shows_its_source(source):
    assert render_report(f"Text.\n\n```mermaid\n{source}\n```").text.startswith("Text.\nflowchart LR")


def test_right_to_left_blocks_say_so():
    assert render_report("# العبارات\n\n- البند الأول\n\nEnglish.").html.count('dir="rtl"') >= 2
