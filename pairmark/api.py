"""JSON in and out of the API, and its one error shape."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

import orjson
from pydantic import BaseModel
from rest_framework import exceptions, negotiation, parsers, renderers
from rest_framework.request import Request
from rest_framework.response import Response

from pairmark.errors import TooMany, Unconfirmed, UserError

MAX_BODY = 2_000_000


class Parser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: object = None) -> Any:
        data = stream.read(MAX_BODY + 1)
        if len(data) > MAX_BODY:
            raise exceptions.ParseError(f"The request is larger than {MAX_BODY:,} bytes.")
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError(f"The request is not valid JSON: {error}") from None


class Renderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"

    def render(self, data: object, accepted_media_type: str | None = None, renderer_context: object = None) -> bytes:
        return b"" if data is None else orjson.dumps(data, default=_plain)


class AlwaysJson(negotiation.DefaultContentNegotiation):
    """Whatever a caller accepts, an error is JSON and a download is its file."""

    def select_renderer(
        self, request: Request, offered: Iterable[renderers.BaseRenderer], format_suffix: str | None = None
    ) -> tuple[renderers.BaseRenderer, str]:
        return Renderer(), Renderer.media_type


def _plain(value: object) -> object:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)


def error_reply(error: Exception, context: dict[str, object]) -> Response | None:
    from rest_framework.views import exception_handler  # Loading that module loads this one, by the settings.

    if isinstance(error, UserError):
        headers = {"Retry-After": str(error.wait)} if isinstance(error, TooMany) else None
        problem: dict[str, object] = {"code": error.code, "message": str(error)}
        if isinstance(error, Unconfirmed):
            problem["effect"] = error.effect
        return Response({"error": problem}, status=error.status, headers=headers)
    response = exception_handler(error, context)
    if response is not None:
        detail = response.data.get("detail", "") if isinstance(response.data, Mapping) else ""
        if response.status_code == 404:
            # Django's own message names the model that was looked up.
            detail = exceptions.NotFound().detail
        response.data = {"error": {"code": getattr(detail, "code", "invalid"), "message": str(detail)}}
    return response
