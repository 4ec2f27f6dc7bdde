"""Mermaid diagrams in one house style, whatever colours and settings their source asks for."""

import base64
import json
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pairmark import ids

LONGEST_SOURCE = 10_000
MOST_DIAGRAMS = 100
MOST_WORK = 300_000
"""In merman's own units of layout. A flowchart of 100 boxes takes about a tenth of this."""
_INK, _EDGE, _FILL, _PALE = "#1f2329", "#5c6f96", "#e9effa", "#f6f6f3"
_SHADES = ("#b9cdf0", "#f2d3a7", "#bfdfc9", "#dcc9ee", "#f0c2bd", "#c5dfe6", "#e6e0b0", "#d5d7db")
_THEME = {
    "fontFamily": "Helvetica, Arial, sans-serif",
    "fontSize": "14px",
    "useGradient": False,
    "dropShadow": "none",
    **dict.fromkeys(("primaryTextColor", "textColor"), _INK),
    **dict.fromkeys(("primaryBorderColor", "lineColor", "secondaryBorderColor", "noteBorderColor"), _EDGE),
    **dict.fromkeys(("secondaryColor", "tertiaryColor", "noteBkgColor", "edgeLabelBackground"), _PALE),
    "primaryColor": _FILL,
    **{f"pie{at}": _SHADES[(at - 1) % len(_SHADES)] for at in range(1, 13)},
    **{f"cScale{at}": _SHADES[at % len(_SHADES)] for at in range(12)},
    "xyChart": {"plotColorPalette": ",".join((_EDGE, *_SHADES[1:])), "backgroundColor": "transparent"},
}
_OPTIONS = {
    "site_config": {
        "theme": "base",
        "look": "classic",
        "layout": "dagre",
        "htmlLabels": False,
        "themeVariables": _THEME,
    },
    "svg": {"pipeline": "resvg-safe", "root_background_color": "transparent"},
    "resources": {"profile": "constrained", "limits": {"max_layout_work_units": MOST_WORK}},
}
_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---\n", re.S)
_OWN_STYLE = re.compile(
    r"%%\{.{0,3000}?\}%%|^[ \t]*(?:style|classDef|linkStyle|click)[ \t][^\n]*|:::[\w-]+|^[ \t]*%%[^\n]*", re.M | re.S
)
_CLASS_OF_NODES = re.compile(r"^[ \t]*class[ \t][^\n]*", re.M)
_BARE_LABEL = re.compile(r'(?<=\w)\[(?![(\[/\\"])([^\[\]"\n]*[(){}|][^\[\]"\n]*)\]')
_VIEW_BOX = re.compile(r'viewBox="[-\d.]+ [-\d.]+ ([\d.]+) ([\d.]+)"')


class Drawing(NamedTuple):
    svg: str
    width: int
    height: int

    @property
    def address(self) -> str:
        """As an image, an SVG runs no script and keeps its own styles under the page's policy."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


def name_of(source: str) -> str:
    return f"diagram-{ids.digest(source)}.svg"


def unstyled(source: str) -> str:
    if settings := _FRONT_MATTER.match(source):
        title = re.search(r"^title:.*", settings[1], re.M)
        source = (f"---\n{title[0]}\n---\n" if title else "") + source[settings.end() :]
    source = _OWN_STYLE.sub("", source)
    if re.search(r"^\s*(?:flowchart|graph)\b", source, re.M):
        # Models often leave brackets in a label unquoted, which Mermaid itself refuses.
        source = _BARE_LABEL.sub(r'["\1"]', _CLASS_OF_NODES.sub("", source))
    return re.sub(r"\n\s*\n", "\n", source).strip()


@cache
def _merman() -> Any:
    """None on the platforms that it is not built for."""
    try:
        import merman
    except ImportError:
        return None
    return merman


@lru_cache(maxsize=512)
def draw(source: str) -> Drawing | None:
    """From an `unstyled` source. None if it is broken or too large."""
    if (merman := _merman()) is None:
        return None
    try:
        svg = merman.Merman().render_svg(source, json.dumps(_OPTIONS))
    except merman.MermanError:
        return None
    if not (box := _VIEW_BOX.search(svg)):
        return None
    return Drawing(svg, round(float(box[1])), round(float(box[2])))
