"""The models that a server offers."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from pairmark.errors import UserError
from pairmark.llm.catalog import Server
from pairmark.text import Text
from pairmark.translation import gettext as _

MOST_LISTED = 2000
_PRICES = {"input_price": "prompt", "output_price": "completion", "cached_input_price": "input_cache_read"}


class Offered(BaseModel):
    model: Text
    prices: dict[str, float]
    """Per million tokens, under `Model`'s names for them, if the server states any."""


def _prices(per_token: Any) -> dict[str, float]:
    """As OpenRouter lists them, where a negative one means that it varies."""
    found = {}
    for ours, theirs in _PRICES.items():
        with suppress(KeyError, TypeError, ValueError):
            found[ours] = round(float(per_token[theirs]) * 1e6, 6)
    return {name: price for name, price in found.items() if price >= 0}


def offered_by(server: Server) -> list[Offered]:
    from pairmark.llm.transport import fetch, root_of  # Here, so that a web process never loads an HTTP client.

    try:
        if server.vendor == "ollama":
            listed = [{"id": each["name"]} for each in fetch(server, root_of(server), "/api/tags")["models"]]
        elif server.vendor == "anthropic":
            listed = fetch(server, root_of(server), "/v1/models?limit=1000")["data"]
        else:
            listed = fetch(server, server.base_url, "/models")["data"] or []
        found = [
            Offered(model=each["id"].removeprefix("models/"), prices=_prices(each.get("pricing")))
            for each in listed[:MOST_LISTED]
        ]
    except AttributeError, KeyError, TypeError:
        raise UserError(_("The server's reply is not a list of models. Check its address.")) from None
    return sorted(found, key=lambda each: each.model)
