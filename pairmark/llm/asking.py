"""Asking a model for prose, or for a reply of a given shape with one repair. Retries are bounded."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, ValidationError

from pairmark.errors import StopRun, TryLater, Unusable, describe
from pairmark.llm import tokens
from pairmark.llm.catalog import Model
from pairmark.llm.failures import TooLong, Transient, Unanswered
from pairmark.llm.messages import Completion, Ending, Request, Turn
from pairmark.llm.schemas import strict_schema
from pairmark.llm.sources import Sources
from pairmark.llm.usage import Usage
from pairmark.text import storable
from pairmark.translation import gettext as _

BACKOFF = (1.0, 4.0, 12.0)
LONGEST_WAIT = 600
MOST_WAITS = 10
"""Of those that a server asks for, which cost nothing."""
SMALLEST_REPLY = 200
# Some servers leave the opening tag in the prompt. A reply that opens one further on is writing about such tags.
_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?(?<!`)</think>", re.S)
_DECLINES = re.compile(
    r"\W*(?:I(?:['’]m| am) (?:sorry|unable|not able)|Sorry\b|I apologi[sz]e|I (?:can['’]t|cannot|won['’]t)|As an AI|"
    r"很?抱歉|对不起|我(?:无法|不能))",
    re.I,
)
LONGEST_REFUSAL = 600


class Meter:
    """Every call and wait goes through one. This one keeps no account."""

    def complete(self, model: Model, request: Request) -> Completion:
        from pairmark.llm.providers import complete  # Here, so that a web process never loads an HTTP client.

        return complete(model, request)

    def wait(self, seconds: float, why: str) -> None:
        time.sleep(seconds)


@dataclass(frozen=True)
class Question[Reply: BaseModel]:
    instructions: str
    material: str
    reply: type[Reply]
    check: Callable[[Reply], None] | None = None
    """Raises ValueError, in words that the model can act on, if a well-formed reply is still no good."""
    edition: str = ""
    """Change it to get a fresh reply to a question that was answered before."""
    rest: str = ""
    """What follows the material, where other questions have the same instructions and material."""
    shape_varies: bool = False
    """Those others want replies of other shapes."""
    temperature: float | None = None

    @property
    def messages(self) -> list[Turn]:
        return [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self.material + self.rest},
        ]

    @property
    def size(self) -> int:
        return tokens.estimate(self.instructions + self.material + self.rest)


@dataclass(frozen=True)
class Answer[Value]:
    value: Value
    usage: Usage
    sources: Sources = field(default_factory=Sources)


def ask[Reply: BaseModel](model: Model, question: Question[Reply], meter: Meter, cached: bool = False) -> Answer[Reply]:
    """`cached` asks the provider to cache the material, which some charge for, or to read it from there."""
    request = Request(question.messages, strict_schema(question.reply), model.max_output_tokens, question.temperature)
    if cached and question.rest:
        request = replace(request, shared=len(question.material), shape_varies=question.shape_varies)
    total, problem = Usage(), ""
    for _attempt in range(2):
        completion = _uncut(model, request, meter)
        total += completion.usage
        try:
            return Answer(parse(completion.text, question), total)
        except ValueError as error:
            problem = describe(error) if isinstance(error, ValidationError) else str(error)
        repair = [
            {"role": "assistant", "content": completion.text or "(nothing)"},
            {"role": "user", "content": f"That reply cannot be used: {problem}\nSend the whole JSON again, fixed."},
        ]
        request = replace(request, messages=[*request.messages, *repair], shared=0, shape_varies=False)
    raise Unusable(_("The model's reply was unusable, also after a repair: %(problem)s") % {"problem": problem})


def without_reasoning(text: str) -> str:
    return storable(_REASONING.sub("", text))


def parse[Reply: BaseModel](text: str, question: Question[Reply]) -> Reply:
    text = without_reasoning(text).replace("\\u0000", "\ufffd")
    value = question.reply.model_validate_json(text[max(text.find("{"), 0) : text.rfind("}") + 1] or text)
    if question.check:
        question.check(value)
    return value


def write(model: Model, messages: list[Turn], meter: Meter, temperature: float | None) -> Answer[str]:
    """Prose that is whole, without the model's reasoning."""
    completion = _uncut(model, Request(messages, None, model.max_output_tokens, temperature), meter)
    text = without_reasoning(completion.text).strip()
    if not text:
        raise Unusable(_("The model's reply was empty."))
    if len(text) < LONGEST_REFUSAL and _DECLINES.match(text):
        raise _refused(text)
    return Answer(text, completion.usage, completion.sources.moved(-max(0, completion.text.rfind(text))))


def _refused(words: str) -> Unusable:
    return Unusable(_("The model refused: %(words)s") % {"words": storable(words[:300])})


def _uncut(model: Model, request: Request, meter: Meter) -> Completion:
    """One whole reply, whose usage includes the tries that were cut off."""
    sent, total = request.size, Usage()
    room = model.context_tokens - sent if model.context_tokens else 2**20
    if room < SMALLEST_REPLY:
        raise TooLong(f"≈{sent:,} / {model.context_tokens:,}")
    for allowed in (request.max_tokens * times for times in ((1,) if model.is_an_agent else (1, 2, 4))):
        completion = _unbroken(model, replace(request, max_tokens=min(allowed, room)), meter)
        total += completion.usage
        if completion.ending == Ending.REFUSED:
            raise _refused(completion.text)
        if tokens.looks_cut(sent, completion.usage.tokens_in):
            raise TooLong(f"≈{sent:,} → {completion.usage.tokens_in:,}")
        if completion.ending == Ending.WHOLE:
            return replace(completion, text=storable(completion.text), usage=total)
        if allowed >= room:
            raise TooLong(f"≈{sent:,} + {completion.usage.tokens_out:,} / {model.context_tokens:,}")
    raise Unusable(_("The model's reply was cut off each time. Raise max_output_tokens or use another model."))


def _unbroken(model: Model, request: Request, meter: Meter) -> Completion:
    """The model's own reply, after retries for the server's failures."""
    backoffs, waits, unanswered = list(BACKOFF), 0, 0
    while True:
        try:
            completion = meter.complete(model, request)
            if completion.ending != Ending.BROKEN:
                return completion
            raise Transient(_("The reply broke off: %(cause)s") % {"cause": storable(completion.text[:300])})
        except TryLater:
            meter.wait(BACKOFF[0], "")
            raise
        except Transient as error:
            if error.wait and error.wait > LONGEST_WAIT:
                raise StopRun(_("The server asks for a long wait. Resume later.") + f" ({error})") from None
            waits += error.wait is not None
            unanswered += isinstance(error, Unanswered)
            if waits > MOST_WAITS or unanswered > 1 or (error.wait is None and not backoffs):
                raise
            # The job keeps its slot while it waits, so a busy server gets less work, not the next job.
            meter.wait(backoffs.pop(0) if error.wait is None else error.wait, str(error))
