"""Finding members' names in what people write."""

import re
from collections.abc import Callable, Iterable

from pairmark.markdown.masking import MASK
from studies.models import Member


def as_words(words: Iterable[str]) -> re.Pattern[str]:
    """Any of them as a whole word, which in Chinese has no spaces around it."""
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z\d])(?:{longest_first})(?![A-Za-z\d])", re.I)


def names_of(member: Member) -> set[str]:
    """Their address, their name and its parts."""
    given = [member.full_name, member.user.name if member.user else ""]
    names = {member.address, *given, *(part for name in given for part in re.split(r"[\s,]+", name))}
    return {name for name in names if len(name) > (2 if name.isascii() else 1)}


def anonymiser_for(reader: Member) -> Callable[[str], str]:
    """A viewer knows people by their pseudonyms, also where a reason names them."""
    people = reader.study.members.filter(role__in=Member.ROLES).select_related("user") if reader.is_viewer else []
    pattern = as_words(name for each in people for name in names_of(each))
    return lambda text: pattern.sub(MASK, text)
