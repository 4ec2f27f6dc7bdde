"""The steps from a report as imported to the HTML that an annotator reads."""

import html
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import unquote

import comrak
import nh3

from pairmark.markdown import citations, formulas, links, marks, masking, notes, pictures, references, shelf, source
from pairmark.markdown.changes import Change, Changes
from pairmark.markdown.diagrams import Drawing, draw, name_of
from pairmark.markdown.direction import with_direction
from pairmark.markdown.masking import Masks
from pairmark.markdown.tags import TAG

VERSION = 4
"""Stored with evidence. Raise it when the rendered text of a report can change."""

_EXTENSIONS = comrak.ExtensionOptions()
_EXTENSIONS.table = _EXTENSIONS.strikethrough = _EXTENSIONS.cjk_friendly_emphasis = True
_OPTIONS = comrak.RenderOptions()
_OPTIONS.hardbreaks = _OPTIONS.unsafe_ = True
_TAGS = "p br hr a em strong b i del s sub sup code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 img"
_clean = nh3.Cleaner(
    tags={*_TAGS.split(), "table", "caption", "thead", "tbody", "tr", "th", "td"},
    attributes={"*": set(), "a": {"href"}, "img": {"alt", "src"}, "ol": {"start"}, "td": {"colspan", "rowspan"}}
    | {"th": {"colspan", "rowspan"}},
    allowed_classes={"code": {"language-mermaid"}},
    url_schemes={"http", "https"},
    link_rel=None,
    # Later steps find tags by pattern, so no attribute may hold something that looks like one.
    attribute_filter=lambda _tag, name, value: _safe_attribute(name, value),
).clean
_NOT_IN_ATTRIBUTE = re.compile(r"[<>]|[\ue000-\ue003]\d*|%EE%80%8[0-3]")
# Ticks, crosses and stars in a heading are a verdict; other pictures there are decoration.
_HEADING = re.compile(
    r"<h([1-6])>(<strong>)?(?:(?:#++\s|(?![✅✓✔❌✗✘★☆])[\s\u2600-\u27bf\ufe0f\u200d\U0001f300-\U0001faff])++(?=[^<]))?"
    r"([^\n]{0,2000}?)</h\1>"
)
_UNPARSED_BOLD = re.compile(r"(<code\b.*?</code>|<[^>]*>)|(?<![A-Za-z\d*])\*\*([^\s*<>][^*<>\n]{0,200}+)\*\*", re.S)
_BLOCK_END = re.compile(r"</t[dh]>\n?|<h(\d)[^>]*>|<li(?: value=\"(\d+)\")?>|</p>|<ol class=\"sources\">")


@dataclass(frozen=True)
class Beside:
    """What came with a report's text."""

    cited: tuple[marks.Cited, ...] = ()
    figures: tuple[tuple[str, pictures.Figure], ...] = ()
    """By the reference that the text makes to each."""


@dataclass(frozen=True)
class Rendered:
    html: str
    changes: Changes
    diagrams: tuple[str, ...] = ()

    @property
    def has_pictures(self) -> bool:
        return bool(self.diagrams) or pictures.STORED in self.html

    def drawing(self, name: str) -> Drawing | None:
        return next((draw(each) for each in self.diagrams if name_of(each) == name), None)

    def html_with(self, pictures_at: str, serves_diagrams: bool = False) -> str:
        """`pictures_at` is an address, to which a picture's name is added. Diagrams not served there are embedded."""
        markup, embedded = self.html, () if serves_diagrams else self.diagrams
        for each in embedded:
            if drawing := draw(each):
                markup = markup.replace(pictures.DRAWN + name_of(each), f'<img src="{drawing.address}')
        return pictures.served_at(pictures_at, markup)

    @cached_property
    def text(self) -> str:
        """What a browser gives as the `textContent` of `html`. Evidence and cues are positions in this."""
        return html.unescape(TAG.sub("", self.html))

    @property
    def unlisted_citations(self) -> list[int]:
        """The numbers that it cites and has no source for."""
        body, _list, sources = self.html.partition('<ol class="sources">')
        cited, listed = re.findall(r'data-source="(\d+)"', body), re.findall(r'<li value="(\d+)"', sources)
        return sorted(map(int, set(cited) - set(listed)))

    def for_model(self) -> str:
        """The same blinded text with its headings, lists and table rows still recognisable."""

        def mark(match: re.Match[str]) -> str:
            if match[1]:
                return f"\n{'#' * (int(match[1]) - 2)} "
            if match[0].startswith("<li"):
                return f"[{match[2]}] " if match[2] else "- "
            return " | " if match[0].startswith("</t") else "\n"

        markup = _BLOCK_END.sub(mark, pictures.in_words(self.html, self.diagrams))
        return re.sub(r"\n{3,}", "\n\n", html.unescape(TAG.sub("", markup))).strip()


def _safe_attribute(name: str, value: str) -> str | None:
    if name in ("href", "src", "alt", "class"):
        return _NOT_IN_ATTRIBUTE.sub("", value)
    return value if value.isdecimal() and len(value) < 5 else None


def _to_html(text: str) -> str:
    if source.too_complex(text):
        return f"<pre><code>{html.escape(text, quote=False)}</code></pre>"
    markup = _clean(comrak.render_markdown(source.unnested(text), _EXTENSIONS, render_options=_OPTIONS))
    if "**" in markup and "\\*\\*" not in text:  # Bold in an HTML table, or as in "**Note:**text".
        markup = _UNPARSED_BOLD.sub(lambda match: match[1] or f"<strong>{match[2]}</strong>", markup)
    return markup


def _blinded(text: str, masks: Masks, code: shelf.Shelf, changes: Changes) -> str:
    """Markdown, with its code set aside."""
    text = pictures.lift_addresses(source.unwrap(text))[0]
    text = notes.drop_front_matter(text, changes, masks.keep_notes)
    text = source.shelve_code(masking.mask_patterns(shelf.without_tokens(text), masks, changes), code)
    if not masks.keep_notes:
        text = notes.drop_notes(notes.drop_tokens(notes.drop_reasoning(text, changes), changes), changes)
    text = masking.mask_introductions(pictures.lift_embedded(text)[0], masks, changes)
    text = marks.mark_citations(masking.drop_decoration(text, changes), changes)
    text = pictures.plain_paths(text) if "![" in text else text
    text = source.tame_html(links.mend(links.strip_tracking(text, changes)))
    return masking.drop_footers(masking.drop_ornaments(text, changes), changes)


def _list_cited(sources: references.Sources, cited: tuple[marks.Cited, ...]) -> None:
    """The report's own list comes first."""
    numbered = [each for each in cited if each.end is None]
    for number, each in enumerate(numbered, 1):
        url = links.strip_tracking(each.url, Changes()) if re.match(links.URL, each.url) else ""
        if number not in sources.by_number:
            sources.add(str(number), each.title or ("" if url else each.url), url)
        elif not sources.by_number[number].url:
            sources.by_number[number].url = url
        if unquote((listed := sources.by_number[number]).url) == unquote(url):
            listed.passage = each.passage


def _name_placed(sources: references.Sources, cited: tuple[marks.Cited, ...]) -> None:
    """They became sources as links in the text, which often show only the site."""
    for each in cited:
        listed = sources.by_url.get(links.strip_tracking(each.url, Changes())) if each.end else None
        if listed and not listed.title:
            listed.title = each.title[: references.LONGEST_ENTRY]


@lru_cache(maxsize=64)
def render_report(text: str, masks: Masks = Masks(), beside: Beside = Beside()) -> Rendered:  # noqa: B008
    changes, code, maths = Changes(), shelf.code_shelf(), formulas.FormulaShelf()
    text = _blinded(marks.cite_in_place(text, beside.cited), masks, code, changes)
    text, sources = references.lift_references(text, changes, maths)
    for listed in sources.by_number.values() if code.pieces else ():
        listed.title, listed.url = code.restore(listed.title).replace("`", ""), code.restore(listed.url)
    cited = tuple(each._replace(title=masking.mask_patterns(each.title, masks, changes)) for each in beside.cited)
    _list_cited(sources, cited)
    # Without its references, the text has other last lines.
    text = masking.drop_footers(masking.mask_end_lines(text, masks, changes), changes)
    text = formulas.shelve_formulas(text, maths)
    markup = _to_html(code.restore(source.repair(text)))
    if "<img" in markup:
        markup = pictures.place_figures(markup, dict(beside.figures), changes)
    markup = citations.restyle(_house_style(_plain_code(markup), changes), sources, changes)
    _name_placed(sources, cited)
    markup, drawn = pictures.place_diagrams(with_direction(maths.restore(markup)))
    return Rendered(markup + sources.as_html(maths), changes, drawn)


def render_prose(text: str) -> str:
    """Guidelines, queries and passages: sanitised, with their links, and not blinded."""
    code, maths = shelf.code_shelf(), formulas.FormulaShelf()
    text = source.tame_html(source.shelve_code(shelf.without_tokens(text.replace("\r\n", "\n")), code))
    markup = _to_html(code.restore(source.repair(formulas.shelve_formulas(text, maths))))
    markup = markup.replace("<a href=", '<a target="_blank" rel="noopener noreferrer" href=')
    if "<img" in markup:
        markup = pictures.place_figures(markup, {}, Changes())
    return with_direction(maths.restore(_house_style(_plain_code(markup), Changes())))


def _plain_code(markup: str) -> str:
    return markup.replace('<code class="">', "<code>")


def _house_style(markup: str, changes: Changes) -> str:
    levels: list[int] = []

    def heading(match: re.Match[str]) -> str:
        """Levels become depths, from h3 down without gaps: the page itself uses h1 and h2."""
        words = (match[2] or "") + match[3]
        if match[2] and words.find("</strong>") == len(words) - len("</strong>") and "<strong>" not in match[3]:
            words = match[3].removesuffix("</strong>")
        while levels and levels[-1] >= int(match[1]):
            levels.pop()
        levels.append(int(match[1]))
        depth = min(len(levels) + 2, 6)
        return f"<h{depth}>{words}</h{depth}>" if words.strip() else ""

    if rules := markup.count("<hr>"):
        changes[Change.DECORATION] += ["---"] * rules
        markup = markup.replace("<hr>\n", "").replace("<hr>", "")
    return _HEADING.sub(heading, markup)
