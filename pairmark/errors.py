"""Failures that are somebody's to act on, each carrying a sentence that can be shown as it is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError
    from pydantic_core import ErrorDetails


in_a_command = ContextVar("in_a_command", default=False)


@contextmanager
def as_a_command(is_one: bool = True) -> Iterator[None]:
    before = in_a_command.set(is_one)
    try:
        yield
    finally:
        in_a_command.reset(before)


def with_flags(message: str, flags: str) -> str:
    """A message that names the flags for what it advises, where there is a command line to put them on."""
    return f"{message} ({flags})" if in_a_command.get() else message


class UserError(Exception):
    """A request that cannot be carried out. Pages show it, the API answers 400, commands print it."""

    status = 400
    code = "invalid"


class Forbidden(UserError):
    """The caller could do this, but not with the token that they used."""

    status = 403
    code = "forbidden"


class Absent(UserError):
    """Or there, but not for this caller to know of."""

    status = 404
    code = "not_found"


class Conflict(UserError):
    status = 409
    code = "conflict"


class Stale(Conflict):
    """The request was made from a version that is no longer the latest."""

    code = "stale"


class Unconfirmed(Conflict):
    """The request would change labels or someone's work, and has to be repeated by someone who has seen by how much."""

    code = "unconfirmed"

    def __init__(self, message: str, effect: Mapping[str, int]) -> None:
        super().__init__(message)
        self.effect = effect


class Archived(Conflict):
    code = "archived"


class TooMany(UserError):
    status = 429
    code = "throttled"

    def __init__(self, message: str, wait: int = 60) -> None:
        super().__init__(message)
        self.wait = wait


class StopRun(UserError):
    """No other job of this run can succeed either, as with a bad key."""


class TryLater(UserError):
    """Nothing was spent or done; the job goes back in the queue."""


class Unusable(UserError):
    """A model was reached but gave no answer: it refused, ran out of room, or did not keep to the shape."""


def describe(error: ValidationError, most: int = 3) -> str:
    """Name the fields that failed and why, without repeating their values."""
    problems = [(".".join(map(str, problem["loc"])), _in_plain_words(problem)) for problem in error.errors()[:most]]
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems)


def _in_plain_words(problem: ErrorDetails) -> str:
    if problem["type"].startswith("date_"):
        return "write a date as 2027-01-31."
    if problem["type"] == "string_too_short" and problem["ctx"]["min_length"] == 1:
        return "this cannot be empty."
    if problem["type"] == "less_than_equal":
        return f"this can be {str(problem['ctx']['le']).removesuffix('.0')} at most."
    if problem["type"] == "greater_than_equal":
        return f"this must be {str(problem['ctx']['ge']).removesuffix('.0')} at least."
    if problem["type"] in ("decimal_parsing", "float_parsing", "int_parsing"):
        return "write a number in digits, with a point before any decimals."
    if problem["type"] == "literal_error":
        return f"choose {problem['ctx']['expected']}.".replace("'', ", "")
    return problem["msg"].removeprefix("Value error, ")


def parsed[Parsed: BaseModel](model: type[Parsed], given: object) -> Parsed:
    from pydantic import ValidationError  # Here, so that the server's supervisor never loads it.

    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise UserError(describe(error)) from None


def parsed_form[Parsed: BaseModel](model: type[Parsed], given: Mapping[str, object]) -> Parsed:
    """A form sends its empty boxes too."""
    return parsed(model, {name: value for name, value in given.items() if value not in ("", None)})
