"""Multiple-choice questions, and the plain text in which an owner types them. No answer is free text."""

import re
from typing import Self

from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pairmark.errors import parsed
from pairmark.text import Text

MOST_QUESTIONS = 20
_BULLET = re.compile(r"(?:[-•]\s+|[a-zA-Z][.)]\s+)?(?P<right>[*＊]\s*)?(?P<words>.*)")


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: Text = Field(min_length=1, max_length=500)
    options: list[Text] = Field(max_length=50)

    @model_validator(mode="after")
    def _has_a_choice(self) -> Self:
        if len(self.options) < 2 or len(set(self.options)) < len(self.options) or not all(self.options):
            raise ValueError(_("“%(question)s” needs two or more different answers.") % {"question": self.text[:60]})
        return self


class Check(Question):
    right: Text = ""

    @model_validator(mode="after")
    def _has_a_right_answer(self) -> Self:
        if self.right not in self.options:
            problem = _("“%(question)s” needs one right answer, marked with an asterisk in front.")
            raise ValueError(problem % {"question": self.text[:60]})
        return self


def _blocks(typed: str) -> list[list[str]]:
    blocks = re.split(r"\n\s*\n", typed.strip())
    return [[line.strip() for line in block.splitlines()] for block in blocks if block]


def _options(lines: list[str]) -> dict[str, bool]:
    """Each with whether it is starred."""
    return {found["words"]: bool(found["right"]) for line in lines if (found := _BULLET.fullmatch(line))}


def read_questions(typed: str) -> list[Question]:
    return [parsed(Question, {"text": text, "options": list(_options(lines))}) for text, *lines in _blocks(typed)]


def read_checks(typed: str) -> list[Check]:
    checks = []
    for text, *lines in _blocks(typed):
        starred = [words for words, is_right in _options(lines).items() if is_right]
        right = starred[0] if len(starred) == 1 else ""
        checks.append(parsed(Check, {"text": text, "options": list(_options(lines)), "right": right}))
    return checks


def as_typed(questions: list[Question] | list[Check]) -> str:
    def lines(question: Question) -> list[str]:
        right = question.right if isinstance(question, Check) else None
        return [question.text, *(f"* {each}" if each == right else each for each in question.options)]

    return "\n\n".join("\n".join(lines(each)) for each in questions)
