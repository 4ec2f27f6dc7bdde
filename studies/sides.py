"""The one place where left and right meet a and b."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

_END = r"(?![A-Za-z\d]|[.,]\d)"
_SPACE = r"[^\S\n]"
_WORD = r"(?<![A-Za-z])(?i:report|response)"
_RESPELT = re.compile(
    rf"(?<![A-Za-z*])(?:\*\*Report\*\*{_SPACE}|Answer{_SPACE}|R-)(?P<bare>[12]){_END}"
    rf"|{_WORD}{_SPACE}?\((?P<bracketed>[12])\)|\bReport{_SPACE}(?P<word>[Oo]ne|[Tt]wo)\b(?![ -](?:of|or|more)\b|-)"
)
"""Rarer spellings, each only where it can hardly mean anything else."""
_BEFORE_A_NUMBER = rf"{_SPACE}*(?:[#＃_\-‐‑–]|(?i:no)\.?|(?i:number))?{_SPACE}*"
_MENTION = re.compile(
    rf"(?:{_WORD}(?:{_BEFORE_A_NUMBER}(?=[12１２])|(?:{_SPACE}+|[_-])?(?=[ABb])|_)|(?:报告|回答){_SPACE}*[#＃]?)"
    rf"([12１２ABab一二]){_END}"
)
_BOTH = re.compile(
    rf"(?:{_WORD}s?{_SPACE}|(?:报告|回答){_SPACE}?)#?([12AB])"
    rf"({_SPACE}(?:and|or|vs\.?|versus|&){_SPACE}|{_SPACE}?[和与或/、]{_SPACE}?)#?(?!\1)([12AB]){_END}(?![个条处篇项张])"
)
_SHORT = re.compile(rf"(?<![A-Za-z\d^-])R([12]){_END}(?!-[A-Z\d]|{_SPACE}*(?:[=≈<>]|(?:of|was|is) 0?\.\d|values?\b))")
"""R1 and R2, unless they are part of a name or the statistic."""
_AS_A_VERB = re.compile(r"\b(?:both|they|we|also|to|not|authors|studies) \Z", re.I)
_BARE_LETTER = re.compile(r"(?<![A-Za-z\d⟦&.-])([AB])(?![A-Za-z\d⟧&+股站端轮级型类超区组-]|\.[A-Za-z\d])")
_NAMES_A_THING = re.compile(
    r"\b(?:vitamin|plan|type|series|class|grade|part|phase|group|appendix|hepatitis|option) \Z", re.I
)
_SENTENCE_START = re.compile(r"(?:\A|[.!?:;(\"“'‘] ?|\n)\Z")
_AFTER_A_NAME = re.compile(
    r"[^ ]|\Z| (?:[^A-Za-z]|(?:and|or|vs|versus|is|has|does|did|can|may|might|only|also|never|then)\b"
    r"|[a-z]{2,}[^sui]s\b)"
)
_STORED = re.compile("⟦([ab])⟧")
_NOT_A_NAME = re.compile("[个些份定般致直样次方开年月日项种条节章点]")
_HAN = re.compile("[\u3400-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]{2,}")


def opposite(verdict: str) -> str:
    """The same verdict once reports a and b have changed places."""
    return {"a": "b", "b": "a"}.get(verdict, verdict)


@dataclass(frozen=True)
class Sides:
    left: str
    """The report that is shown on the left, as Report 1: "a" or "b"."""

    def arrange[T](self, a: T, b: T) -> tuple[T, T]:
        return (a, b) if self.left == "a" else (b, a)

    def stored(self, verdict: str) -> str:
        """ "left" and "right" as "a" and "b". Ties pass through."""
        return {"left": self.left, "right": opposite(self.left)}.get(verdict, verdict)

    def shown(self, verdict: str) -> str:
        return {self.left: "left", opposite(self.left): "right"}.get(verdict, verdict)

    def stored_each(self, verdicts: Mapping[str, str]) -> dict[str, str]:
        return {key: self.stored(verdict) for key, verdict in verdicts.items()}

    def shown_each(self, verdicts: Mapping[str, str]) -> dict[str, str]:
        return {key: self.shown(verdict) for key, verdict in verdicts.items()}

    def stored_text(self, text: str, about: str = "") -> str:
        """Text written under this order, with each "Report 1", "Report A" or "R1" turned into ⟦a⟧ or ⟦b⟧.

        `about` is the query and the reports. Where they have an R1 or R2 of their own, the text means that.
        """

        def token(name: str) -> str:
            return f"⟦{self.stored('left' if name in '1１Aa一' else 'right')}⟧"

        def mention(match: re.Match[str]) -> str:
            counts = match[1] in "一二" and _NOT_A_NAME.match(match.string, match.end())
            verb = match[0].startswith("report ") and _AS_A_VERB.search(match.string, match.start() - 9, match.start())
            return match[0] if counts or verb else token(match[1])

        def short(match: re.Match[str]) -> str:
            names_a_thing = re.search(rf"(?<![A-Za-z\d]){match[0]}(?![A-Za-z\d])", about) or "deepseek" in text.lower()
            return match[0] if names_a_thing else token(match[1])

        def respelt(match: re.Match[str]) -> str:
            name = match["bare"] or match["bracketed"] or {"one": "1", "two": "2"}[match["word"].lower()]
            return match[0] if match[0] in about else token(name)

        text = _RESPELT.sub(respelt, text)
        text = _BOTH.sub(lambda both: token(both[1]) + both[2] + token(both[3]), text)
        return _SHORT.sub(short, _MENTION.sub(mention, text))

    def shown_text(self, text: str) -> str:
        if "⟦" not in text:
            return text
        word = "报告" if len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text)) else "Report "
        return _STORED.sub(lambda match: word + ("1" if match[1] == self.left else "2"), text)

    def retold(self, text: str, written_under: Sides, about: str = "") -> str:
        """Somebody else's words, renumbered for this order."""
        return text if written_under == self else self.shown_text(written_under.stored_text(text, about))

    def label(self, verdict: str) -> str:
        return {
            "left": _("Report 1"),
            "right": _("Report 2"),
            "tie": _("Tie"),
            "both_good": _("Both good"),
            "both_bad": _("Both bad"),
        }.get(self.shown(verdict), "")


AS_IMPORTED = Sides("a")


def from_file(text: str, about: str = "") -> str:
    """As `stored_text`, where a bare "A" or "B" is a report too, unless it is the article or as in "vitamin B"."""
    named = AS_IMPORTED.stored_text(text, about)

    def letter(match: re.Match[str]) -> str:
        before = named[max(0, match.start() - 12) : match.start()]
        article = match[1] == "A" and _SENTENCE_START.search(before) and not _AFTER_A_NAME.match(named, match.end())
        return match[0] if article or _NAMES_A_THING.search(before) else f"⟦{match[1].lower()}⟧"

    return _BARE_LETTER.sub(letter, named)


def depends_on_wording(text: str) -> bool:
    """Whether `stored_text` has any use for its `about`, which is costly to load."""
    return bool(_SHORT.search(text) or _RESPELT.search(text))


def spelt_out(text: str, a: str = "", b: str = "") -> str:
    """Stored text as a file has it, or with these names for the reports."""
    return _STORED.sub(lambda match: (a if match[1] == "a" else b) or f"Report {match[1].upper()}", text)
