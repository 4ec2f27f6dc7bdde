import pytest

from pairmark.markdown import render_report
from tests.markdown.reading import markup, sources, words

URL = "https://a.example/rice"
LISTED = f"\n\n## Sources\n[1] Rice: {URL}"


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"Yields rose{mark}. Prices fell.{LISTED}"
            for mark in [
                *(
                    " [1]",
                    "[^1]",
                    r"\[1\]",
                    "【1】",
                    "【1†L2-L4】",
                    "[citation:1]",
                    " [cite: 1]",
                    "^[1]^",
                    "¹",
                    "[1][1]",
                ),
                *("<sup>[1]</sup>", "<sup>1</sup>", f"[(1)]({URL})", f"[[1]]({URL})", f"<sup>[[1]]({URL})</sup>"),
                *(f" ([Rice]({URL}))", f" [a.example]({URL})", f"（来源：{URL}）"),
            ]
        ),
        f"Yields rose[^1_3]. Prices fell.\n\n[^1_3]: [Rice]({URL})",
        f"Yields rose ([Rice]({URL}?utm_source=openai)). Prices fell.",
        f"Yields rose ([Rice]({URL}#:~:text=in the wet,season)). Prices fell.",
        f"Yields rose ([Rice]({URL}#:~:text=the (wet) season)). Prices fell.",
        f"Yields rose ([Rice]({URL}#:~:text=the (wet,season)). Prices fell.",
        f'Yields rose. ([Rice][1]) Prices fell.\n\n[1]: {URL}?utm_source=chatgpt.com "Rice"',
        f"Yields rose.[a+2]({URL}) Prices fell.{LISTED}",
        f"Yields rose.1 Prices fell.\n\n#### **Works cited**\n\n1. Rice, accessed May 1, 2025, [{URL}]({URL})",
        *(
            f"Yields rose.[1] Prices fell.\n\n{listed}"
            for listed in [
                f"### Key Citations\n- [Rice]({URL})",
                f"参考文献：\n[1] {URL} - Rice",
                f"**参考资料**\n\n\\[1\\],[Rice]({URL})",
                f"References\n----------\n1. Rice\n   <{URL}>",
                f"## 七、参考文献\n\n| # | Title | Link |\n|-|-|-|\n| 1 | Rice | {URL} |",
                f"[1] Rice {URL}",
            ]
        ),
    ],
)
def test_every_style_of_citation_and_reference_list_looks_the_same(text):
    assert render_report(text).html == (
        '<p>Yields rose.<a class="cite" data-source="1">[1]</a> Prices fell.</p>\n<ol class="sources">'
        f'<li value="1">Rice <a href="{URL}" target="_blank" rel="noopener noreferrer">a.example</a></li>\n</ol>'
    )


def test_a_report_without_sources_still_has_the_panel():
    assert render_report("Plain.").html == '<p>Plain.</p>\n<ol class="sources"></ol>'


def test_lists_and_ranges_of_citations_are_written_out():
    assert words("Yields rose [1, 3-5]. 产量上升[2]。") == "Yields rose.[1][3][4][5] 产量上升。[2]"


@pytest.mark.parametrize(
    "text",
    [
        "Take x[1] first.",
        "It lies in [1, 5].",
        "Scores range [1-5].",
        "From [0, 1].",
        "国发[2015]5号",
        "See Fig.1 Now.",
    ],
)
def test_indices_intervals_and_years_are_not_citations(text):
    assert "cite" not in markup(text + LISTED)
    assert words(text + LISTED) == text


def test_exponents_are_not_citations():
    assert markup(f"10 m<sup>1</sup> and s¹{LISTED}") == "<p>10 m<sup>1</sup> and s¹</p>"


def test_a_link_that_is_part_of_a_sentence_keeps_its_words():
    assert words(f"Use [httpx]({URL}) or book at [a.example]({URL}).") == "Use httpx[1] or book at a.example.[1]"


def test_links_are_numbered_in_reading_order_and_after_numbers_already_in_use():
    text = f"One [2], [a study]({URL}) and more ([Wheat](https://b.example))."
    assert words(text) == "One,[2] a study[3] and more.[4]"


def test_the_words_of_an_aside_go_to_its_source():
    assert sources(f"Up ([wet season table]({URL})).{LISTED}") == [(1, "Rice · wet season table", URL)]


def test_only_tracking_parameters_are_dropped():
    assert sources(f"[Rice]({URL}?q=openai&utm_medium=x&ref=chatgpt&id=3)") == [(1, "Rice", f"{URL}?q=openai&id=3")]


def test_citations_mean_the_longer_of_two_lists():
    text = f"Up.[1]\n\n## References\n1. A book, 2020\n\n参考文献：\n[1] {URL} - Rice\n[2] https://b.example - Wheat"
    assert [title for _number, title, _url in sources(text)] == ["Rice", "Wheat", "A book, 2020"]


def test_author_and_year_references_are_lifted():
    text = "Up.\n\n## References\n\nLee, A. (2020). *Rice*.\n\nWu, B. (2021). Wheat."
    assert words(text) == "Up."
    assert sources(text) == [(1, "Lee, A. (2020). Rice.", ""), (2, "Wu, B. (2021). Wheat.", "")]


def test_a_subheading_among_references_goes_with_its_entries():
    text = f"Up.\n\n## References\n### Papers\n1. Rice {URL}"
    assert (words(text), sources(text)) == ("Up.", [(1, "Rice (Papers)", URL)])


def test_argument_under_or_after_a_heading_about_sources_stays_in_the_report():
    assert sources("## Data sources\n1. The 2020 census is biased\n\n## Result\nUp.") == []
    assert words(f"{LISTED}\n\n**Advice**\n\n- Plant early") == "Advice Plant early"


def test_a_formula_in_a_footnote_is_typeset():
    shown = render_report(
        "So.[^1] And.[^2]\n\n[^1]: Where $x_{i} \\le \\frac{a}{2} \\text{<script>}$\n[^2]: From $5 to $8."
    ).html
    first, second = shown.partition('<ol class="sources">')[2].split("</li>")[:2]
    assert "<mfrac>" in first and "$" not in first and "<script" not in first
    assert "From $5 to $8" in second


@pytest.mark.parametrize("path", ["Items(1)", "caf\u00e9"])
def test_dollar_signs_in_a_footnotes_address_are_no_formula(path):
    address = f"https://api.example/{path}?$select=unit_price&$top=5"
    assert f'href="{address.replace("&", "&amp;")}"' in render_report(f"So.[^1]\n\n[^1]: Data {address}").html


def test_a_footnote_keeps_all_its_words_and_addresses():
    note = "long " * 1000
    text = f"Up.[^why]\n\n[^why]: {note}[Rice]({URL}) and [wheat](https://b.example)"
    assert sources(text) == [(1, f"{note}Rice and wheat https://b.example", URL)]


@pytest.mark.parametrize(
    ("note", "title"),
    [("See <https://a.example/x>.", "See"), ("See https://a.example/x for the data.", "See a.example for the data.")],
)
def test_an_address_leaves_no_hole_in_its_footnote(note, title):
    assert sources(f"A claim.[^1]\n\n[^1]: {note}") == [(1, title, "https://a.example/x")]
