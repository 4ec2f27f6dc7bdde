import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairmark.markdown import render_prose, render_report
from tests.markdown.reading import markup, words

TAGS = re.compile(
    "p|br|a|em|strong|b|i|del|s|su[bp]|code|pre|blockquote|[uo]l|li|h[1-6]|table|caption|thead|tbody|t[rhd]|math"
    "|span"
    "|m(?:row|i|n|o|s|text|space|sub|sup|subsup|frac|sqrt|root|over|under|underover|table|tr|td|style|padded|phantom)"
)
ATTRIBUTES = {"href", "target", "rel", "class", "data-source", "value", "start", "colspan", "rowspan", "display"}
ATTRIBUTES |= {"role", "aria-label"}
ATTRIBUTES |= {"mathvariant", "stretchy", "fence", "accent", "width", "linethickness", "form"}
PIECES = [
    *("<script>x()</script>", '<form hx-post="/x"><input>', '<b hx-get="/x" onclick="x()">', "</b>", "<!--", "-->"),
    *('<a href="javascript:x()">', '<a href="https://a.example/', '<a href="/out [1]">', "</a>", '">', '"', "'"),
    *('<img src="https://a.example" alt="', "![", "[", "]", "](", "(", ")", "https://a.example/", " onclick=x "),
    *("<table><tr><td>", "</table>", "<code>", "</code>", "<sup>", "</sup>", "<h2>", "</h2>", "<span>", "</span>"),
    *("[1]", "[^1]", "\n[^1]: ", "\nSources\n[1] ", "$x^2$", r"$\text{", r"$\hspace{", "}$", "`", "```", "**"),
    *(
        "&#57",
        "346;",
        "347;",
        "344;",
        "345;",
        "\ue002",
        "7",
        "&quot;",
        "&lt;",
        "<",
        ">",
        "\n",
        "\n\n",
        "|",
        "# ",
        "字😀",
    ),
]


class Checked(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.links = "", []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        assert TAGS.fullmatch(tag)
        assert set(dict(attributes)) <= ATTRIBUTES
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=4, max_size=25).map("".join))
def test_no_mixture_of_markup_comes_out_active(text):
    report = render_report(text)
    checked = Checked(report.html)
    assert checked.text == report.text
    assert all(link.startswith(("http://", "https://")) for link in checked.links)
    assert not any(link.startswith("javascript:") for link in Checked(render_prose(text)).links)


def test_scripts_and_forms_are_shown_as_text():
    text = '<script>x()</script><form hx-post="/x"><input></form>'
    assert words(text) == text
    assert markup('<b hx-get="/x" onclick="x()" style="color:red">Up</b>') == "<p><b>Up</b></p>"


def test_a_link_inside_a_link_leaves_no_attribute_to_write_into():
    text = '<table><tr><td><a href="/a [1] x"><table><tr><td><a href="/b">b</a></td></tr></table></a></td></tr></table>'
    assert "<a" not in markup(text)


def test_a_report_cannot_call_up_a_formula_that_is_not_there():
    assert words("$x$ &#57<!---->346;9&#57<!---->347;") == "x"


@pytest.mark.parametrize(
    "text",
    ["|a" * 99 + "\n" + "|-" * 99 + "\n" + "|a\n" * 2000, "&" * 100_001, "**a" * 100_001],
    ids=["padded table", "ampersands", "bold marks"],
)
def test_what_would_exhaust_the_parser_is_shown_as_plain_text(text):
    assert markup(f"{text} The end.").startswith("<pre><code>")
    assert words(f"{text} The end.").endswith("The end.")


def test_html_nests_only_so_deep():
    assert markup("<blockquote>" * 500 + "Up</blockquote>").count("<blockquote>") == 40


def test_a_formula_with_macros_is_shown_as_code():
    assert markup(r"$\newcommand{\a}{\a\a}\a$").startswith("<p><code>")


@pytest.mark.parametrize("opening", ["> ", "- ", "1. ", "> * "])
def test_a_line_that_nests_too_deep_leaves_the_rest_of_the_report_as_any_other(opening):
    text = f"# Title\n\n{opening * 5000}deep\n\nThe **end**.【3】"
    assert markup(text).startswith("<h3>Title</h3>") and "<strong>end</strong>" in markup(text)
    assert "deep" in words(text) and "【" not in words(text)
