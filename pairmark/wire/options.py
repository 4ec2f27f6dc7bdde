from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pairmark.errors import UserError
from pairmark.text import Text
from pairmark.translation import gettext as _


def _as_list(given: object) -> object:
    return [given] * bool(given) if isinstance(given, str) else given


class Options(BaseModel):
    """How to import. The page, the command and the API all fill in this."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    mapping: dict[Text, Text] = Field(
        {}, description="The column to take a field from, or “-” for none. “FILE:FIELD” is for one file alone."
    )
    encoding: Text | None = Field(None, max_length=40, description="For text files that are not Unicode.")
    system: Text = Field("", max_length=200, description="Whose the reports are, whatever their files are called.")
    preference: Literal["prior", "gold"] = Field("prior", description="What a file's own preference becomes.")
    baseline: Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)] = Field(
        [], description="Pair each system's reports only with these systems'."
    )
    sample: int = Field(0, ge=0, le=10**6, description="Make only this many pairs for each query; 0 for all.")
    people: list[Text] = Field([], description="Voters who are people, whatever their names suggest.")
    models: list[Text] = Field([], description="Voters that are models, whose votes never count.")
    skip_bad: bool = Field(False, description="Import the good records and list the rest.")
    dry_run: bool = False
    rubric_arm: Literal["", "imported"] = Field("", description="“imported” for rubrics that people wrote.")

    def mapping_for(self, file: str) -> dict[str, str]:
        """An entry for this file by name outranks one for all."""
        parts = sorted((*key.rpartition(":")[::2], column) for key, column in self.mapping.items())
        return {name: column for only, name, column in parts if only in ("", file, file.rpartition("/")[2])}


def parse_mapping(assignments: Iterable[str]) -> dict[str, str]:
    parts = [assignment.partition("=") for assignment in assignments if assignment.strip()]
    if not all(field.strip() and column.strip() for field, _equals, column in parts):
        raise UserError(_("Write a mapping as FIELD=COLUMN, such as report_a=response1."))
    return {field.strip(): column.strip() for field, _equals, column in parts}
