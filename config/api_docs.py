"""The OpenAPI schema and the page that shows it. Both are public: they describe the product, not a study."""

from functools import cache

import orjson
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from pydantic import BaseModel, Field, TypeAdapter

from exchange.exporting import FORMATS
from pairmark.web import POLICY
from pairmark.wire.webhooks import WebhookBody
from studies.endpoints import METHODS, Call, Handler


class Problem(BaseModel):
    code: str
    message: str
    effect: dict[str, int] | None = Field(None, description="With the code “unconfirmed”: what the call would do.")


class Error(BaseModel):
    error: Problem


def _reply_schema(reply: type, components: dict[str, object]) -> dict[str, object]:
    """Adds the models that it refers to."""
    references = "#/components/schemas/{model}"
    schema = TypeAdapter[object](reply).json_schema(ref_template=references, mode="serialization")
    for name, shape in schema.pop("$defs", {}).items():
        known = components.setdefault(name, shape)
        assert isinstance(known, dict) and known.get("properties") == shape.get("properties"), f"Two are called {name}"
    return schema


def _describe(method: Handler, call: Call, components: dict[str, object]) -> None:
    from drf_spectacular.types import OpenApiTypes
    from drf_spectacular.utils import OpenApiParameter, extend_schema

    replies: dict[object, object] = dict.fromkeys((400, 401, 403, 404, 409, 415, 429, 503), Error)
    if call.gives is None:
        replies[204] = None
    elif isinstance(call.gives, type) and HttpResponseBase in call.gives.__mro__:
        replies[call.status, "application/octet-stream"] = OpenApiTypes.BINARY
    else:
        replies[call.status] = _reply_schema(call.gives, components)
    in_query = call.takes.model_json_schema()["properties"] if call.takes and call.reads_query else {}
    summary, _blank, description = (call.handler.__doc__ or "").partition("\n\n")
    extend_schema(
        operation_id=call.handler.__name__,
        summary=summary,
        description=" ".join(description.split()),
        tags=[call.handler.__module__.split(".")[0]],
        request={"multipart/form-data": call.form} if call.form else None if in_query else call.takes,
        parameters=[
            OpenApiParameter(name, schema, description=schema.get("description", ""))
            for name, schema in in_query.items()
        ],
        responses=replies,
    )(method)


@cache
def _schema() -> bytes:
    from drf_spectacular.generators import SchemaGenerator

    components: dict[str, object] = {}
    for method, call in METHODS:
        _describe(method, call, components)
    for shape in (WebhookBody, *(each.row for each in FORMATS.values())):
        components[shape.__name__] = _reply_schema(shape, components)
    schema = SchemaGenerator().get_schema(public=True)
    requests = schema["components"]["schemas"]
    twice = {name for name in components.keys() & requests.keys() - {"JsonValue"} if components[name] != requests[name]}
    assert not twice, f"These name a reply and a different request: {twice}"
    schema["components"]["schemas"] |= components
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return orjson.dumps(schema | {"servers": [{"url": settings.FORCE_SCRIPT_NAME or "/"}]}, default=str)


@login_not_required
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema(), content_type="application/json")


@login_not_required
def docs(request: HttpRequest) -> HttpResponse:
    response = render(request, "api.html")
    response["Content-Security-Policy"] = POLICY.replace("style-src", "style-src 'unsafe-inline'")
    return response


@csrf_exempt
@login_not_required
def no_such_call(request: HttpRequest) -> HttpResponse:
    message = "There is no such call. Addresses end in a slash, and /api/docs/ lists them."
    return JsonResponse({"error": {"code": "not_found", "message": message}}, status=404)
