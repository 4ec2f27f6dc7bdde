from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue

PublicId = Annotated[str, Field(validation_alias=AliasChoices("public_id", "id"))]


class Out(BaseModel):
    """A reply, filled from an object's attributes."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)


class In(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Page[Item](Out):
    results: list[Item]
    next: int | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[object, ...]) -> str:
        return f"{getattr(params[0], '__name__', 'Item')}Page"


class JobOut(Out):
    id: PublicId
    kind: str
    state: Literal["queued", "held", "running", "done", "failed", "cancelled"]
    finished: bool
    progress: float
    result: JsonValue
    error: str


class Words(Out):
    text: str
