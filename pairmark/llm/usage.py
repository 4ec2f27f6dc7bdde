"""Tokens, and amounts of what they cost."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    tokens_in: int = 0
    tokens_out: int = 0
    """With the model's thinking."""
    cache_read: int = 0
    cache_written: int = 0
    """Like `cache_read`, a part of `tokens_in`."""

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Usage) -> Usage:
        return self + Usage(*(-count for count in astuple(other)))

    @property
    def total(self) -> int:
        return self.tokens_in + self.tokens_out


@dataclass(frozen=True)
class Bill:
    """Usage that had a price when it was used, and what it came to. A later change of price does not touch it."""

    usage: Usage = Usage()
    money: float = 0

    @classmethod
    def read(cls, stored: Mapping[str, Any] | None) -> Bill:
        return cls(Usage(**stored["usage"]), stored["money"]) if stored else cls()

    def __add__(self, other: Bill) -> Bill:
        return Bill(self.usage + other.usage, self.money + other.money)

    def __sub__(self, other: Bill) -> Bill:
        return Bill(self.usage - other.usage, self.money - other.money)


def amount(value: float, in_money: bool = True) -> str:
    """A small sum of money keeps two significant digits."""
    if not in_money:
        return f"{value:,.0f}"
    return f"{value:,.{1 - math.floor(math.log10(value)) if 0 < value < 0.1 else 2}f}"
