"""A rubric only asks. One that says which report is better, or names a report by its place, misleads annotators."""

import re

from django.utils.translation import gettext as _

from pairmark.markdown.masking import is_an_ordinary_word
from rubrics.content import Content, Context, Weighted
from studies.models import Study
from studies.sides import AS_IMPORTED

_SENTENCE = re.compile(r".+?(?:[。？！]|[.?!](?=\s)|\Z)", re.S)
_ASKS = re.compile(r"[?？]\W*\Z|(?:\b(?:which|whether|if)\b|是否|哪|还是).*⟦", re.I)
_WINNER = re.compile(
    r"⟦[ab]⟧ (?:is|was|does|seems|appears|performs) (?:\w+ ){0,2}?(?:better|stronger|superior|worse|weaker|inferior|"
    r"preferable|preferred|best|the winner|more \w+ than)|⟦[ab]⟧ (?:\w+ )?(?:wins?|outperforms|beats)\b|"
    r"(?:prefer|choose|pick|vote for) ⟦[ab]⟧|⟦[ab]⟧ ?[<>≻] ?⟦[ab]⟧|"
    r"(?:winner|verdict|better report|better one|(?:correct|right) (?:answer|choice))(?: is|:) ⟦[ab]⟧|"
    r"⟦[ab]⟧[^。？，]{0,8}?(?:更好|更优|更强|更差|优于|胜出|不如|逊于)",
    re.I,
)
_BY_PLACE = re.compile(
    r"\b(?:the )?(?:first|second|former|latter|left|right)(?:-hand)? (?:report|response)\b(?! (?:of|by|on|from|in)\b)"
    r"|第[一二][份篇个]报告|[左右][侧边]的?报告",
    re.I,
)


def mask_systems(study: Study, content: Context | Weighted, query: str) -> None:
    """For what people wrote, who may know which system is which. This is stored, so ordinary words stay."""
    for part in content.items if isinstance(content, Weighted) else content.dimensions:
        for name, text in part:
            if isinstance(text, str) and name != "key":
                setattr(part, name, study.without_systems(text, query, sparing=is_an_ordinary_word))


def fault_in(content: Content) -> str:
    """Empty if it is neutral."""
    parts: list[tuple[str, str]] = []
    if isinstance(content, Context):
        for guide in content.dimensions:
            parts += [(guide.key, text) for text in (guide.question, guide.good_example, guide.bad_example, guide.hint)]
    elif isinstance(content, Weighted):
        parts = [(item.title, AS_IMPORTED.stored_text(f"{item.title}. {item.description}")) for item in content.items]
    for name, text in parts:
        sentences = _SENTENCE.findall(_BY_PLACE.sub("⟦a⟧", text))
        if any(_WINNER.search(sentence) and not _ASKS.search(sentence) for sentence in sentences):
            return _("“%(name)s” says which report is better. A rubric only asks.") % {"name": name}
        if isinstance(content, Context) and _BY_PLACE.search(text):
            return _("“%(name)s” names a report by its place. Write Report 1 or Report 2.") % {"name": name}
    return ""
