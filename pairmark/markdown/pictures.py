"""A report's figures and diagrams. Nothing is fetched: a figure is shown only if it came with the report."""

import base64
import binascii
import html
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from pairmark import ids
from pairmark.markdown import diagrams
from pairmark.markdown.changes import Change, Changes
from pairmark.markdown.tags import TAG

STORED = '<img data-stored src="'
"""What comes before a stored figure's name. Whoever serves the report puts an address there."""
DRAWN = '<img data-drawn src="'
"""Likewise for a diagram's name."""
SMALLEST = 33
_EMBEDDED = re.compile(r"data:image/[\w.+-]{1,30}(?:;[\w=-]{1,30})?;base64,([A-Za-z\d+/]++={0,2})")
_INLINE_SVG = re.compile(r"^[ \t]*(<svg\b(?:(?!<svg\b).){400,2000000}?</svg>)", re.S | re.M)
_SPACED_PATH = re.compile(r"(!\[[^\[\]\n]{0,500}+\]\()([^()<>\"'\n]{1,300}?\.(?i:png|jpe?g|gif|webp|svg))\)")
_BRACKETED_PATH = re.compile(r"(\]\(|\]: *)<([^<>\n]{1,500}\.(?i:png|jpe?g|gif|webp|svg)|embedded-[\w-]+)>")
_WIKI_IMAGE = re.compile(r"!\[\[([^\[\]|\n]{1,300}\.(?i:png|jpe?g|gif|webp|svg))(?:\|[^\[\]\n]{0,100})?\]\]")
_LOCAL_SCHEME = re.compile(r"(!\[[^\[\]\n]{0,500}+\]\(<?)(?:sandbox|file|attachment|computer):/*")
_IMAGE = re.compile(r"<img((?: \w+=\"[^\"]*\")*)>")
_LINE_BELOW = re.compile(r"</p>\n<p>(.{1,500})</p>")
_ATTRIBUTE = re.compile(r' (\w+)="([^"]*)"')
_LOGO = re.compile(r"(?<![a-z])(?:logo|icon|badge|banner|favicons?)(?![a-z])", re.I)
_SAYS_NOTHING = re.compile(r"\W*(?:(?:image|img|picture|figure|chart|alt text)[\W\d_]*|\S+\.[a-z]{3,4})?", re.I)
_CODE_BLOCK = re.compile(r'<pre><code class="language-mermaid">(.*?)</code></pre>', re.S)
_SHOWN = re.compile(r'<button class="picture( diagram)?"[^>]*><img[^>]*></button>|<span class="missing"[^>]*></span>')


class Figure(NamedTuple):
    name: str
    width: int
    height: int


def lift_addresses(text: str) -> tuple[str, dict[str, bytes]]:
    """The text with a short reference in place of each data: address, and the images by reference."""
    found: dict[str, bytes] = {}

    def lift(address: re.Match[str]) -> str:
        reference = f"embedded-{ids.digest(address[1])[:16]}"
        with suppress(binascii.Error):
            found[reference] = base64.b64decode(address[1] + "==")
        return reference

    return _EMBEDDED.sub(lift, text) if "data:image/" in text else text, found


def lift_embedded(text: str) -> tuple[str, dict[str, bytes]]:
    """As `lift_addresses`, and drawings too that are written out as SVG."""
    text, found = lift_addresses(text)

    def lift(svg: re.Match[str]) -> str:
        found[reference := f"embedded-{ids.digest(svg[1])[:16]}"] = svg[1].encode()
        return f"\n![]({reference})\n"

    return _INLINE_SVG.sub(lift, text) if "<svg" in text else text, found


def length_without_embedded(text: str) -> int:
    return len(_EMBEDDED.sub("", text)) if "data:image/" in text else len(text)


def may_have_figures(text: str) -> bool:
    return "![" in text or "<img" in text or "<svg" in text


def plain_paths(text: str) -> str:
    """An image's path as Markdown always reads it: without spaces, or brackets that could be taken for a tag."""
    text = _LOCAL_SCHEME.sub(r"\1/", _WIKI_IMAGE.sub(r"![](<\1>)", text))
    text = _BRACKETED_PATH.sub(lambda path: path[1] + quote(path[2], safe="%/:\\?=&"), text)
    return _SPACED_PATH.sub(lambda image: f"{image[1]}{image[2].strip().replace(' ', '%20')})", text)


def _picture(kind: str, source: str, width: int, height: int, alt: str) -> str:
    image = f'{source}" width="{width}" height="{height}" alt="{alt}" loading="lazy" decoding="async">'
    return f'<button class="{kind}" type="button">{image}</button>'


def place_figures(markup: str, figures: Mapping[str, Figure], changes: Changes) -> str:
    def place(image: re.Match[str]) -> str:
        given = dict(_ATTRIBUTE.findall(image[1]))
        reference, alt = unquote(html.unescape(given.get("src", ""))), given.get("alt", "")
        figure, is_logo = figures.get(reference), _LOGO.search(reference) or (len(alt) < 30 and _LOGO.search(alt))
        if is_logo or (figure and max(figure.width, figure.height) < SMALLEST):
            changes[Change.IMAGE].append(html.unescape(alt) or reference)
            return ""
        below = _LINE_BELOW.match(markup, image.end())
        is_repeated = below and TAG.sub("", below[1]).rstrip(".").endswith(alt.rstrip("."))
        caption = "" if is_repeated or _SAYS_NOTHING.fullmatch(alt) else f'<span class="caption">{alt}</span>'
        if figure:
            return _picture("picture", STORED + figure.name, figure.width, figure.height, "Figure") + caption
        changes[Change.MISSING].append(reference)
        return f'<span class="missing" role="img" aria-label="Missing figure"></span>{caption}'

    return _IMAGE.sub(place, markup).replace("<p></p>\n", "")


def served_at(address: str, markup: str) -> str:
    """Gives it to both `STORED` and `DRAWN` pictures, in one pass over a long report."""
    first, *rest = markup.split("<img data-")
    return f'<img src="{html.escape(address)}'.join([first, *(each.partition('"')[2] for each in rest)])


def place_diagrams(markup: str) -> tuple[str, tuple[str, ...]]:
    """With the sources of those that were drawn. The others stay as code."""
    drawn: list[str] = []
    tried = 0

    def place(block: re.Match[str]) -> str:
        nonlocal tried
        written, tried = html.unescape(block[1]), tried + 1
        within_limits = tried <= diagrams.MOST_DIAGRAMS and len(written) <= diagrams.LONGEST_SOURCE
        if not (within_limits and (drawing := diagrams.draw(source := diagrams.unstyled(written)))):
            return f"<pre><code>{block[1]}</code></pre>"
        drawn.append(source)
        image = DRAWN + diagrams.name_of(source)
        return f"<p>{_picture('picture diagram', image, drawing.width, drawing.height, 'Diagram')}</p>"

    return _CODE_BLOCK.sub(place, markup), tuple(drawn)


def in_words(markup: str, drawn: tuple[str, ...]) -> str:
    """For a model, which is shown no images."""
    sources = iter(drawn)

    def describe(picture: re.Match[str]) -> str:
        if picture[1]:
            return html.escape(f"[A diagram is drawn here, from this Mermaid source:\n{next(sources)}\n]")
        return "[A figure is missing here] " if "missing" in picture[0][:22] else "[A figure is shown here] "

    return _SHOWN.sub(describe, markup)
