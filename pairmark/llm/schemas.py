"""A reply's shape, in the forms that servers take."""

from functools import cache
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]
# Bounds are checked here, not by the server: some refuse these keywords and others skip them.
_UNSENT = {"title", "default", "minLength", "maxLength", "minimum", "maximum", "pattern", "$defs", "description"}


@cache
def strict_schema(reply: type[BaseModel]) -> Schema:
    """The shape as strict servers want it: no references, every field required, nothing extra."""
    schema = reply.model_json_schema()

    def flatten(node: Schema) -> Schema:
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        flat = {key: value for key, value in node.items() if key not in _UNSENT}
        if "items" in flat:
            flat["items"] = flatten(flat["items"])
        if "properties" in flat:
            flat["properties"] = {name: flatten(field) for name, field in flat["properties"].items()}
            flat |= {"required": list(flat["properties"]), "additionalProperties": False}
        return flat

    return flatten(schema)


def without_counts(schema: Schema) -> Schema:
    """With lists of any length, for a server that refuses bounds on them."""
    loose = {key: value for key, value in schema.items() if key not in ("minItems", "maxItems")}
    if "items" in loose:
        loose["items"] = without_counts(loose["items"])
    if "properties" in loose:
        loose["properties"] = {name: without_counts(field) for name, field in loose["properties"].items()}
    return loose
