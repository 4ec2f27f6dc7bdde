"""The configured models: a default from the environment, named ones in `models.toml`, and those that admins added."""

import json
import os
import re
import tomllib
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pairmark.errors import StopRun, describe
from pairmark.llm import added
from pairmark.llm.usage import Bill, Usage
from pairmark.llm.vendors import Provider, vendor_at
from pairmark.translation import gettext as _

DEFAULT = "default"
AGENTS_SECONDS, AGENTS_TOKENS = 3600, 32_000
CACHE_WRITE_FEE = 1.25
"""Times the input price: what the providers that charge for writing to their cache ask."""


class Server(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = Field(max_length=200)
    base_url: str = Field(pattern=r"^https?://")
    provider: Provider = "openai"
    api_key_env: str = ""
    key_id: str = Field("", pattern="^[0-9a-f]*$", description="Of a key that an admin pasted.")
    timeout: float = Field(600, gt=0)

    @property
    def key(self) -> str:
        return (added.read_key(self.key_id) if self.key_id else os.environ.get(self.api_key_env, "")).strip()

    @property
    def vendor(self) -> Provider:
        return vendor_at(self.base_url) if self.provider == "openai" else self.provider


class Model(Server):
    """Prices are per million tokens. Caps are in money if there are prices, and otherwise in tokens."""

    model: str = Field(min_length=1)
    context_tokens: int | None = Field(None, ge=256)
    max_output_tokens: int = Field(4096, ge=16)
    concurrency: int = Field(4, ge=1, le=256)
    input_price: float = Field(0, ge=0)
    output_price: float = Field(0, ge=0)
    cached_input_price: float | None = Field(None, ge=0)
    cap: float | None = Field(None, ge=0)
    study_cap: float | None = Field(None, ge=0)
    tools: tuple[str, ...] = Field((), description="The server's own, by type, for one that speaks Responses.")
    trained_on: str = Field("", description="The short name of the study on whose train split it was trained.")
    is_an_agent: bool = False
    """Then it is sent no limit on its reply, and `max_output_tokens` is only what a call reserves."""

    def as_an_agent(self) -> Model:
        timeout = self.timeout if "timeout" in self.model_fields_set else AGENTS_SECONDS
        reserved = max(self.max_output_tokens, AGENTS_TOKENS)
        return self.model_copy(update={"timeout": timeout, "max_output_tokens": reserved, "is_an_agent": True})

    @property
    def priced(self) -> bool:
        return bool(self.input_price or self.output_price)

    def cost(self, usage: Usage) -> float:
        """Money where prices are known, else tokens."""
        if not self.priced:
            return usage.total
        fresh = usage.tokens_in - usage.cache_read + (CACHE_WRITE_FEE - 1) * usage.cache_written
        cached_price = self.input_price if self.cached_input_price is None else self.cached_input_price
        return (fresh * self.input_price + usage.cache_read * cached_price + usage.tokens_out * self.output_price) / 1e6

    def bill(self, usage: Usage) -> Bill:
        return Bill(usage, self.cost(usage)) if self.priced else Bill()


def _model(name: str, values: object, source: str) -> Model:
    if not isinstance(values, dict):
        advice = _("each model is a table, such as [name] followed by base_url and model.")
        raise StopRun(f"{source}: {advice}")
    values = {key.lower(): value for key, value in values.items()}
    # Messages name the variable, so a key pasted in its place must be stopped here.
    if "api_key" in values or not re.fullmatch(r"[A-Z0-9_]*", str(values.get("api_key_env", ""))):
        advice = _("keep the key in an environment variable, and give that variable's name in capitals as api_key_env.")
        raise StopRun(f"{source}: {advice}")
    try:
        return Model.model_validate(values | {"name": name})
    except ValidationError as error:
        raise StopRun(f"{source}: {describe(error)}") from None


@lru_cache(maxsize=1)
def _parse(data: bytes) -> dict[str, Model]:
    try:
        tables = tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise StopRun(_("models.toml is not valid UTF-8 TOML: %(cause)s") % {"cause": error}) from None
    return {name: _model(name, table, f"models.toml, [{name}]") for name, table in tables.items()}


@lru_cache(maxsize=1)
def _parse_added(data: bytes) -> dict[str, Model]:
    try:
        entries = json.loads(data)
    except ValueError as error:
        raise StopRun(f"{added.FILE}: {error}") from None
    return {name: _model(name, entry, f"{added.FILE}, {name}") for name, entry in entries.items()}


def from_operator() -> dict[str, Model]:
    models = {}
    fields = Model.model_fields.keys() - {"name", "api_key_env", "key_id", "tools", "is_an_agent"}
    values = {name: value for name in fields if (value := os.environ.get(f"PAIRMARK_LLM_{name.upper()}"))}
    if "base_url" in values or "model" in values:
        values["api_key_env"] = "PAIRMARK_LLM_API_KEY"
        models[DEFAULT] = _model(DEFAULT, values, "PAIRMARK_LLM_*")
    path = added.folder() / "models.toml"
    return models | (_parse(path.read_bytes()) if path.exists() else {})


def from_admins() -> dict[str, Model]:
    path = added.folder() / added.FILE
    return _parse_added(path.read_bytes()) if path.exists() else {}


def configured() -> dict[str, Model]:
    """Read afresh each time, so that an edit needs no restart. The operator's come first, and keep their names."""
    models = from_operator()
    return models | {name: model for name, model in from_admins().items() if name not in models}


def usable() -> dict[str, Model]:
    """For pages that only need to know whether there is a model. The rubrics page shows what is wrong."""
    try:
        return configured()
    except StopRun:
        return {}


def how_to_configure() -> str:
    if os.environ.get("PAIRMARK_DEMO"):
        return _("The demo calls no model. To use one, start a server of your own with “pairmark serve”.")
    return _(
        "An admin can add one in the browser, under Server, Models. Or set PAIRMARK_LLM_BASE_URL, PAIRMARK_LLM_MODEL "
        "and PAIRMARK_LLM_API_KEY, or add a table to models.toml in the data folder."
    )


def find(name: str = "") -> Model:
    """The named model, or the first one."""
    models = configured()
    if not models:
        raise StopRun(_("No model is configured.") + " " + how_to_configure())
    if name and name not in models:
        known = ", ".join(models)
        raise StopRun(_("No model is called “%(name)s”. Configured: %(known)s.") % {"name": name, "known": known})
    return models[name] if name else next(iter(models.values()))
