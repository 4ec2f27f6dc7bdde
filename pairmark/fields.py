from collections.abc import Sequence

import orjson
from django.db import models
from django.db.models.functions import Cast


class JSONField(models.JSONField):
    """PostgreSQL gives 3.8e25 back as 26 digits. Python's own reader makes that an integer too large to write again."""

    def from_db_value(self, value: str | None, expression: object, connection: object) -> object:
        return None if value is None else orjson.loads(value)

    def deconstruct(self) -> tuple[str, str, Sequence[object], dict[str, object]]:
        """The column is the same, so migrations need not know the difference."""
        name, _path, args, kwargs = super().deconstruct()
        return name, "django.db.models.JSONField", args, kwargs


def as_text(name: str) -> Cast:
    """Such a field unparsed, to compare, search or remember as text."""
    return Cast(name, models.TextField())
