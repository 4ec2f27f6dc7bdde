import json
import re

import pytest

from pairmark.markdown import render_report
from pairmark.markdown.anchors import letters
from pairmark.markdown.changes import Change
from tests.markdown.reading import markup, words
from tests.support.studies import SYSTEM_FILES


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10, or US$3-$4 at $5/$6.",
        "From $5 million_a to $6. Pay 5$ or 6$.",
        "Meals are $$ to $$$, so $$ cheap, $$$ dear.",
        "Buy $AAPL/$MSFT.",
        "售价$5，成本$3。",
        "Open https://a.example/?$top_n$x now.",
        "Between 10~20 or 30~40, and 2*3*4.",
        "If a<b and c>d, a List<String> holds it.",
        "Put a <table> in a <div> first.",
    ],
)
def test_prices_and_signs_are_shown_as_written(text):
    assert words(text) == text
    assert markup(text).count("<") == 2


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("$x$", "x"),
        ("$2n$", "2n"),
        ("$a<b$", "a<b"),
        ("$x_{<t}$", "x<t"),
        (r"\(\alpha\)", "α"),
        (r"\[x^2\]", "x2"),
        ("$$\na\n=\nb\n$$", "a=b"),
        (r"$\text{<b>}$", "<b>"),
        (r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$", "a=bc=d"),
        ("\\begin{equation}\na=\\frac{1}{2}\n\\end{equation}", "a=12"),
    ],
)
def test_formulas_become_mathml(text, shown):
    assert markup(text).startswith("<p><math")
    assert words(text) == shown


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("| a | b |\n|-|-|\n| $5 | 6$ |\n| $$ | $$ |", ["$5", "6$", "$$", "$$"]),
        ("| a | b |\n|-|-|\n| `x|y` | z |", ["<code>x|y</code>", "z"]),
        ("| a |\n|-|\n| 1 | 2 |", ["1", "2"]),
        ("> | a |\n> |-|\n> | 1 | 2 |", ["1", "2"]),
        ("- item\n| a | b |\n|-|-|\n| 1 | 2 |\nProse.", ["1", "2"]),
        ("| a | b |\n\n|---|---|\n\n| 1 | 2 |", ["1", "2"]),
        ("<table>\n  <tr>\n\n    <td>**1**</td>\n\n    <td>2</td></tr>\n</table>", ["<strong>1</strong>", "2"]),
    ],
)
def test_tables_keep_every_cell(text, cells):
    assert re.findall("<td>(.*?)</td>", markup(text)) == cells


def test_markdown_goes_on_after_html():
    assert markup("<table><tr><td>1</td></tr>\n</table>\n## Next").endswith("<h3>Next</h3>")
    assert words("<div>one</div><div>two</div>") == "one two"


@pytest.mark.parametrize("text", ["这是**“重点”**内容", "**结论：**可行", "见**（一）**节", "**Note:**text"])
def test_bold_beside_punctuation_is_bold(text):
    assert "<strong>" in markup(text)
    assert words(text) == text.replace("**", "")


@pytest.mark.parametrize("form", ["`{}`", "```py\n{}\n```", "Run:\n\n    {}"])
def test_code_is_left_alone(form):
    code = "I am Claude; a = b[1] ~ $x^2$ <div> **c** https://a.example?utm_source=x"
    assert words(form.format(code)).removeprefix("Run: ") == code


def test_headings_lose_their_decoration_and_keep_their_meaning():
    assert (
        markup("## **🚀 Plan**\n#### #1 choice\n#### ❌ Wheat")
        == "<h3>Plan</h3>\n<h4>#1 choice</h4>\n<h4>❌ Wheat</h4>"
    )


def test_a_star_in_a_name_is_not_emphasis():
    assert markup("**规划（RRT*/FMT*）**：可行") == "<p><strong>规划（RRT*/FMT*）</strong>：可行</p>"
    assert markup("In *the USA*, too") == "<p>In <em>the USA</em>, too</p>"


def test_a_rule_under_a_sentence_does_not_make_it_a_heading():
    assert markup("Yields rose.\n---\nNext") == "<p>Yields rose.</p>\n<p>Next</p>"


def test_a_report_inside_a_fence_is_unwrapped():
    assert markup("```markdown\n# Rice\n```") == "<h3>Rice</h3>"


def test_an_image_shows_its_description_and_is_not_loaded():
    shown = markup("![Silicon wafer](https://a.example/x.png)")
    assert 'class="missing"' in shown and "Silicon wafer" in shown and "a.example" not in shown


@pytest.mark.parametrize("below", ["Riders by year", "*Figure 1: Riders by year.*"])
def test_a_caption_that_is_written_out_is_not_shown_twice(below):
    assert words(f"![Riders by year](chart.png)\n\n{below}").count("Riders by year") == 1


def test_a_model_is_shown_headings_lists_and_sources():
    text = "# Rice\n- Up[1]\n\nSources\n[1] Yields https://a.example"
    assert render_report(text).for_model() == "# Rice\n\n- Up[1]\n\n[1] Yields a.example"


def test_real_reports_show_no_markup_and_lose_no_prose(shared):
    reports = [(path, json.loads(line)["article"]) for path in SYSTEM_FILES for line in path.read_bytes().splitlines()]
    assert len(reports) == 398
    for path, text in reports:
        report = render_report(text)
        notes = report.changes[Change.NOTES] if "claude" in path.name else []
        assert not re.search("(?i)let me (?:search|research)|让我(?:继续)?搜索", report.text[:600])
        body = report.html.partition('<ol class="sources">')[0]
        shown = re.sub(r"<code>.*?</code>|<math.*?</math>|<[^>]*>", "", body, flags=re.S)
        assert not re.search(r"(?m)^\s*\|.*\||\|\s*-{3}|^#{1,6} |\]\(http|\[\^|[\ue000-\ue003]", shown)
        paired = all(part.count("**") % 2 == 0 for part in re.split(r"[\n|]", text))
        if paired and "****" not in text and r"\*\*" not in text:
            assert "**" not in shown
        kept = letters(" ".join([report.text, *report.changes[Change.REFERENCES], *notes, *report.diagrams]))
        prose = re.sub(r"https?://\S+|<br>|[Aa]ccessed.*", "|", text)
        passages = re.findall(r"[A-Za-z]{3,}(?: [A-Za-z]{2,}){2,5}|[\u4e00-\u9fff]{5,}", prose)
        assert [passage for passage in passages if letters(passage) not in kept] == []
