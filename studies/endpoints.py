"""Declaring an API call once, for routing, access, validation and the OpenAPI schema."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet
from django.http import Http404, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from pairmark import limits
from pairmark.accounts.models import User
from pairmark.errors import Absent, as_a_command, parsed
from pairmark.forms import query_of
from pairmark.replaying import once
from pairmark.strict import Strict
from pairmark.wire.base import Page
from pairmark.zones import known_zone
from studies import tokens
from studies.access import OWNERS, load_member
from studies.models import Member, Role

Handler = Callable[..., object]


class Paging(Strict):
    after: int = Field(0, ge=0, lt=2**63, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


def rows_of_page[Row: Model](chosen: QuerySet[Row], paging: Paging) -> tuple[list[Row], int | None]:
    """By key, so that a page costs the same anywhere and no row is missed while others are added."""
    found = list(chosen.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1])
    return found[: paging.limit], found[-2].pk if len(found) > paging.limit else None


def paged[Row: Model, Item](chosen: QuerySet[Row], paging: Paging, shown: Callable[[Row], Item]) -> Page[Item]:
    found, following = rows_of_page(chosen, paging)
    return Page(results=list(map(shown, found)), next=following)


def member_for_a_call(user: User, slug: str, roles: tuple[Role, ...]) -> Member:
    with suppress(Http404):
        if tokens.opens(user, (member := load_member(user, slug, roles)).study):
            return member
    raise Absent(_("There is no study called “%(slug)s” in which you may do this.") % {"slug": slug[:60]})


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
    spans_studies: bool
    for_admins: bool

    @property
    def gives(self) -> type | None:
        """What the handler is annotated to return: a model, a typed dict, a response that is a file, or nothing."""
        return self.handler.__annotations__["return"]

    @property
    def reads_query(self) -> bool:
        """Whether what it takes comes in the address, and not as a body."""
        return self.method in ("get", "delete")

    def answer(self, request: Request, **path: Any) -> HttpResponseBase:
        assert isinstance(user := request.user, User)
        who = self._subject(user, path)
        if self.costly:
            limits.COSTLY_CALLS.spend(user.pk)
        given = query_of(request) if self.reads_query else (self.takes and request.data) or {}

        def act() -> Any:
            return self.carry_out(who, request if self.form else given, path)

        zone = known_zone(named) if (named := request.META.get("HTTP_PAIRMARK_TIME_ZONE")) else user.time_zone
        with timezone.override(zone), as_a_command("HTTP_PAIRMARK_COMMAND" in request.META):
            if self.method != "get" and (key := request.META.get("HTTP_IDEMPOTENCY_KEY")):
                return once((user.pk, user.token and user.token.pk), key, f"{self.method} {request.path} {given}", act)
            return act()

    def _subject(self, user: User, path: dict[str, Any]) -> Any:
        """What the handler gets first. It takes the part of `path` that names it."""
        if "slug" not in path and not self.load:
            if user.is_recruit or (self.for_admins and not user.is_admin):
                raise Http404
            if self.spans_studies:
                tokens.refuse_if_for_one_study(user)
            return user
        if not self.load:
            return member_for_a_call(user, path.pop("slug"), self.roles)
        found: Any = self.load(user, path.pop("public_id"))
        if not tokens.opens(user, found.study):
            raise Http404
        return found

    def carry_out(self, who: Any, given: object, path: Mapping[str, object]) -> HttpResponseBase:
        if self.method != "get" and not self.when_archived and not isinstance(who, User):
            who.study.refuse_if_archived()
        if self.reads_query and not self.takes:
            parsed(Strict, given)
        arguments = [parsed(self.takes, given)] if self.takes else [given] * bool(self.form)
        result = self.handler(who, *arguments, **path)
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
    spans_studies: bool = True,
    for_admins: bool = False,
) -> Callable[[Handler], Call]:
    """For `handler(member, given, **path)`, whose return annotation is the reply's schema.

    Outside a study it gets the user, or what `load` finds for them. With a `form` it is given the request. A
    `costly` call is rate-limited. An archived study refuses all but reads, unless `when_archived`. A call outside a
    study refuses a token that is limited to one, if it `spans_studies`.
    """
    return lambda handler: Call(
        method, handler, takes, status, roles, form, load, costly, when_archived, spans_studies, for_admins
    )


def resource(*calls: Call, parsers: Iterable[type] = ()) -> Callable[..., HttpResponseBase]:
    def method_for(each: Call) -> Handler:
        def method(self: APIView, request: Request, **path: object) -> HttpResponseBase:
            return each.answer(request, **path)

        METHODS.append((method, each))
        return method

    members: dict[str, object] = {each.method: method_for(each) for each in calls}
    members["calls"] = {each.method: each for each in calls}
    if parsers:
        members["parser_classes"] = list(parsers)
    return type("Resource", (APIView,), members).as_view()  # type: ignore[attr-defined]
