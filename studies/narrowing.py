"""What every list, export and statistic can be narrowed by."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from pairmark.errors import UserError
from pairmark.strict import Strict
from pairmark.text import Text
from studies.models import Study, Tally

MOST_WORDS = 10
"""Of a search, these are looked for."""


def with_system(system: str) -> Q:
    return Q(pair__system_a=system) | Q(pair__system_b=system) if system else Q()


class InUse(NamedTuple):
    topics: list[str]
    languages: list[str]


def values_in_use(study: Study) -> InUse:
    """Both at once, because finding either reads all of the study's pairs."""
    found = list(Tally.objects.of(study).values_list("topic", "language").distinct())
    return InUse(
        topics=sorted({topic for topic, _language in found if topic}),
        languages=sorted({language for _topic, language in found if language}),
    )


def batch_names(study: Study) -> dict[int, str]:
    """By number, oldest first. Files often share a name, so such batches show their numbers too."""
    names = dict(study.batches.filter(published=True).order_by("pk").values_list("pk", "name"))
    uses = Counter(names.values())
    return {pk: name if uses[name] == 1 else f"#{pk} {name}" for pk, name in names.items()}


def refuse_unknown(label: str, value: str, known: Sequence[str]) -> None:
    if value and value not in known:
        words = {"filter": label, "value": value[:80], "known": ", ".join(known[:30]) or "–"}
        raise UserError(_("%(filter)s: this study has no “%(value)s”. It has: %(known)s.") % words)


class Narrowing(Strict):
    batch: int | None = Field(None, ge=0, lt=2**63)
    topic: Text = ""
    language: Text = ""
    system: Text = ""
    split: Literal["", "train", "validation", "test"] = ""

    def check(self, study: Study) -> None:
        """A misspelt name must not pass for a result with nothing in it."""
        refuse_unknown(_("System"), self.system, study.systems)

    def require_system(self) -> None:
        if not self.system:
            raise UserError(_("Won, lost, longer and shorter need a system to be about."))

    def tallies(self, study: Study) -> QuerySet[Tally]:
        self.check(study)
        equal = self.model_dump(include={"batch", "topic", "language"}, exclude_defaults=True)
        in_split = Q(pair__query__split=self.split) if self.split else Q()
        return Tally.objects.of(study).filter(with_system(self.system), in_split, **equal)
