from typing import Self

from pydantic import BaseModel, model_validator

from pairmark.translation import gettext as _


class Strict(BaseModel):
    """Filters. One that is misspelt must not pass as if it had narrowed the result."""

    @model_validator(mode="before")
    @classmethod
    def _only_known(cls: type[Self], given: object) -> object:
        if isinstance(given, dict) and (unknown := given.keys() - cls.model_fields.keys()):
            names = {"unknown": ", ".join(sorted(unknown))[:80], "known": ", ".join(cls.model_fields) or "–"}
            raise ValueError(_("There is no filter called %(unknown)s. The filters are: %(known)s.") % names)
        return given
