"""Setting Arabic, Hebrew, Persian and Urdu from right to left."""

import re

from pairmark.markdown.tags import TAG

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LATIN = re.compile("[A-Za-z]")
_BLOCK = re.compile(r"<(p|h\d|ul|ol|table|blockquote)(?=[ >])(?! class)")


def with_direction(markup: str) -> str:
    """In a text that is mostly so, even a paragraph that starts with a Latin name. Elsewhere each block decides."""
    if markup.isascii() or not _RIGHT_TO_LEFT.search(markup):
        return markup
    sample = TAG.sub("", markup)[:20_000]
    mostly = len(_RIGHT_TO_LEFT.findall(sample)) > len(_LATIN.findall(sample))
    return _BLOCK.sub(rf'<\1 dir="{"rtl" if mostly else "auto"}"', markup)
