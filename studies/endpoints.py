"""Declaring an API call once, for routing, access, validation and the OpenAPI schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import Http404, HttpResponseBase
from django.utils import timezone
from pydantic import AliasChoices, BaseModel, ConfigDict, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from pairmark import limits
from pairmark.accounts.models import User
from pairmark.errors import parsed
from pairmark.forms import query_of
from pairmark.strict import Strict
from studies.access import OWNERS, load_member
from studies.models import Role

Handler = Callable[..., object]
PublicId = Annotated[str, Field(validation_alias=AliasChoices("public_id", "id"))]
Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


class Out(BaseModel):
    """A reply, filled from an object's attributes."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)


class In(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Paging(Strict):
    after: int = Field(0, ge=0, lt=2**63, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class Page(Out, Generic[Item]):
    results: list[Item]
    next: int | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[object, ...]) -> str:
        return f"{getattr(params[0], '__name__', 'Item')}Page"


def rows_of_page(chosen: QuerySet[Row], paging: Paging) -> tuple[list[Row], int | None]:
    """By key, so that a page costs the same anywhere and no row is missed while others are added."""
    found = list(chosen.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1])
    return found[: paging.limit], found[-2].pk if len(found) > paging.limit else None


def paged(chosen: QuerySet[Row], paging: Paging, shown: Callable[[Row], Item]) -> Page[Item]:
    found, following = rows_of_page(chosen, paging)
    return Page(results=list(map(shown, found)), next=following)


@dataclass(frozen=True)
class Call:
    method: str
    handler: Handler
    takes: type[BaseModel] | None
    status: int
    roles: tuple[Role, ...]
    form: Mapping[str, object] | None
    load: Handler | None
    costly: bool
    when_archived: bool

    @property
    def gives(self) -> type | None:
        """What the handler is annotated to return: a model, a typed dict, a response that is a file, or nothing."""
        return self.handler.__annotations__["return"]

    @property
    def reads_query(self) -> bool:
        """Whether what it takes comes in the address, and not as a body."""
        return self.method in ("get", "delete")

    def answer(self, request: Request, **path: Any) -> HttpResponseBase:
        assert isinstance(request.user, User)
        if request.user.is_recruit and not ("slug" in path or self.load):
            raise Http404
        who: Any = load_member(request.user, path.pop("slug"), self.roles) if "slug" in path else request.user
        if self.load:
            who = self.load(who, path.pop("public_id"))
        if self.method != "get" and not self.when_archived and who is not request.user:
            who.study.refuse_if_archived()
        if self.costly:
            limits.COSTLY_CALLS.spend(request.user.pk)
        given: Sequence[object] = [request] if self.form else []
        if self.takes:
            given = [parsed(self.takes, query_of(request) if self.reads_query else request.data or {})]
        elif self.reads_query:
            parsed(Strict, query_of(request))
        with timezone.override(request.user.time_zone):
            result = self.handler(who, *given, **path)
        if isinstance(result, HttpResponseBase):
            return result
        return Response(result, status=self.status if self.gives else 204)


METHODS: list[tuple[Handler, Call]] = []
"""For the OpenAPI schema, whose library is loaded only when somebody asks for it."""


def call(
    method: str,
    takes: type[BaseModel] | None = None,
    status: int = 200,
    roles: tuple[Role, ...] = OWNERS,
    form: Mapping[str, object] | None = None,
    load: Handler | None = None,
    costly: bool = False,
    when_archived: bool = False,
) -> Callable[[Handler], Call]:
    """For `handler(member, given, **path)`, whose return annotation is the reply's schema.

    Outside a study it gets the user, or what `load` finds for them. With a `form` it is given the request. A
    `costly` call is rate-limited. An archived study refuses all but reads, unless `when_archived`.
    """
    return lambda handler: Call(method, handler, takes, status, roles, form, load, costly, when_archived)


def resource(*calls: Call, parsers: Iterable[type] = ()) -> Callable[..., HttpResponseBase]:
    def method_for(each: Call) -> Handler:
        def method(self: APIView, request: Request, **path: object) -> HttpResponseBase:
            return each.answer(request, **path)

        METHODS.append((method, each))
        return method

    members: dict[str, object] = {each.method: method_for(each) for each in calls}
    if parsers:
        members["parser_classes"] = list(parsers)
    return type("Resource", (APIView,), members).as_view()  # type: ignore[attr-defined]
