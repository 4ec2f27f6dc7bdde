"""Putting a question together, with other people's text fenced off as data."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.template import Context, Engine
from pydantic import BaseModel, ConfigDict, Field, create_model

from pairmark.folders import assets_folder
from pairmark.llm.asking import Question
from pairmark.llm.fencing import Parts, fenced

# An engine of its own, which needs no settings, so that a training script gets the very same prompts.
_PROMPTS = Engine(dirs=[str(assets_folder() / "templates")])


def filled_in(template: str, /, **values: object) -> str:
    context = Context(values, autoescape=False, use_l10n=False, use_tz=False)
    return _PROMPTS.get_template(template).render(context).strip()


def prompt(name: str, **values: object) -> str:
    return filled_in(f"prompts/{name}.txt", **values)


def query_parts(query: str, passages: Sequence[str]) -> Parts:
    numbered = "\n\n".join(f"[{at}] {passage}" for at, passage in enumerate(passages, 1))
    return [("query", query), ("sources", numbered)] if numbered else [("query", query)]


def framed[Reply: BaseModel](
    instructions: Sequence[str],
    parts: Parts,
    reply: type[Reply],
    check: Callable[[Reply], None] | None = None,
    edition: str = "",
) -> Question[Reply]:
    """For short material: the instructions come first, since they are what such questions have in common."""
    return Question("\n\n".join([*instructions, prompt("only_data")]), fenced(parts), reply, check, edition)


def about_reports[Reply: BaseModel](
    shared: Parts,
    own: Parts,
    instructions: Sequence[str],
    reply: type[Reply],
    check: Callable[[Reply], None] | None = None,
    edition: str = "",
) -> Question[Reply]:
    """The reports come first, so that every question about them opens alike and a provider can cache that."""
    rest = "\n\n".join(["", *filter(None, [fenced(own)]), *instructions])
    return Question(prompt("only_data", task_follows=True), fenced(shared), reply, check, edition, rest)


@cache
def one_for_each(keys: tuple[str, ...], part: type[BaseModel]) -> type[BaseModel]:
    """A reply with a field for each key: in a list, the schema could not keep a model from repeating one."""
    # Aliases, because a key such as "copy" cannot name a field.
    fields: dict[str, Any] = {f"F{at}": (part, Field(alias=key)) for at, key in enumerate(keys)}
    return create_model("Reply", __config__=ConfigDict(populate_by_name=True), **fields)
