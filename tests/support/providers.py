"""A stand-in for each provider, with the refusals, errors and accounting that its documents describe."""

import json
import os

from tests.support.standin import StandIn, schema_in, text_of

KEY = "sk-planted"
SHORTEST_CACHED = 1024


def error(status, message, headers=None, **more):
    return {"status": status, "body": {"error": {"message": message, **more}}, "headers": headers}


def limit_in(body):
    return body.get("max_tokens") or body.get("max_completion_tokens") or body["options"]["num_predict"]


class Provider(StandIn):
    """It caches a prompt's opening once it has answered it. The schema comes first in what is cached."""

    provider = "compatible"
    cache_mark = ""
    """The key of a content part that ends what is cached. Without one, every opening is."""
    cache_written = 0
    troubles = ()
    """Passing ones, which a run should get through."""
    out_of_credit = error(402, "Insufficient Balance")

    def __init__(self, latency=0):
        super().__init__(latency)
        self.openings = []

    def objection(self, body, headers):
        if headers.get("Authorization") != f"Bearer {KEY}":
            return error(401, "Incorrect API key provided: sk-wr***ng.", code="invalid_api_key")
        return self.refusal_of(body) if body else None

    def refusal_of(self, body):
        return None

    def prompt(self, body):
        return json.dumps(schema_in(body)) + body.get("system", "") + "".join(map(text_of, body["messages"]))

    def cacheable(self, body):
        if not self.cache_mark:
            return self.prompt(body)
        parts = body["messages"][-1]["content"]
        is_marked = isinstance(parts, list) and self.cache_mark in parts[0]
        return self.prompt(body).removesuffix(parts[1]["text"]) if is_marked else ""

    def bill(self, body, text, plan):
        opening = self.cacheable(body)
        shared = max((len(os.path.commonprefix([opening, each])) for each in self.openings[-64:]), default=0)
        is_hit = shared // 4 >= SHORTEST_CACHED and (shared == len(opening) or not self.cache_mark)
        return len(self.prompt(body)) // 4, len(text) // 4, shared // 4 * is_hit

    def after_answering(self, body):
        self.openings.append(self.cacheable(body))

    def reply(self, path, text, bill, plan):
        reply = super().reply(path, text, bill, plan)
        if "choices" in reply:
            reply["usage"] |= {"total_tokens": bill[0] + bill[1], "prompt_tokens_details": {"cached_tokens": bill[2]}}
        return reply

    def configure(self, folder, concurrency=4, **settings):
        table = {"base_url": self.url, "model": "m", "provider": self.provider, "api_key_env": "STAND_IN_KEY"}
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in (table | settings).items())
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "models.toml").write_text(f"[m]\nconcurrency = {concurrency}\n" + "".join(lines))


class OpenAI(Provider):
    """A reasoning model from before explicit cache breakpoints."""

    provider = "openai"
    troubles = (
        error(429, "Rate limit reached. See /account/billing.", {"retry-after": "0"}, code="rate_limit_exceeded"),
        error(500, "The server had an error while processing your request."),
    )
    out_of_credit = error(429, "You exceeded your current quota.", code="insufficient_quota")

    def refusal_of(self, body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "prompt_cache_breakpoint" in json.dumps(body["messages"]) and not self.cache_mark:
            return error(400, "Unknown parameter: 'messages[1].content[0].prompt_cache_breakpoint'.")
        return None


class Azure(OpenAI):
    provider, cache_mark = "azure", "prompt_cache_breakpoint"
    troubles = (error(429, "Requests have exceeded the token rate limit of your tier.", {"Retry-After": "0"}),)
    moderated = error(400, "The prompt triggered the content management policy.", code="content_filter")


class Anthropic(Provider):
    provider, cache_mark = "anthropic", "cache_control"
    troubles = (error(529, "Overloaded", type="overloaded_error"), {"finish": "pause_turn"})
    out_of_credit = error(
        400, "You have reached your specified API usage limits. You will regain access on 2027-02-01."
    )

    def objection(self, body, headers):
        if headers.get("x-api-key") != KEY or "Authorization" in headers or "anthropic-version" not in headers:
            return error(401, "invalid x-api-key", type="authentication_error")
        schema = json.dumps(schema_in(body))
        if "maxItems" in schema:
            return error(400, "output_config.format.schema: For 'array' type, property 'maxItems' is not supported")
        return error(400, "The compiled grammar is too large.") if len(schema) > 3000 else None

    def bill(self, body, text, plan):
        sent, made, cached = super().bill(body, text, plan)
        plan["written"] = (
            0 if cached or len(opening := self.cacheable(body)) < 4 * SHORTEST_CACHED else len(opening) // 4
        )
        self.cache_written += plan["written"]
        return sent, made, cached

    def reply(self, path, text, bill, plan):
        reply = super().reply(path, text, bill, plan)
        reply["usage"]["input_tokens"] -= bill[2] + plan["written"]
        reply["usage"] |= {"cache_read_input_tokens": bill[2], "cache_creation_input_tokens": plan["written"]}
        return reply


def _googles(status, message, *details):
    return {"status": status, "body": [{"error": {"code": status, "message": message, "details": list(details)}}]}


class Gemini(Provider):
    provider, thinking = "gemini", 300
    troubles = (
        _googles(429, "You exceeded your current quota, check your plan and billing details.", {"retryDelay": "0.01s"}),
        _googles(503, "The model is overloaded."),
    )
    out_of_credit = _googles(429, "Quota exceeded.", {"quotaId": "GenerateRequestsPerDay"}, {"retryDelay": "30s"})

    def refusal_of(self, body):
        has_numbered_enum = '"enum": [1, 2]' in json.dumps(schema_in(body))
        return (
            _googles(400, "Invalid value at 'properties[0].value.enum[0]' (TYPE_STRING)") if has_numbered_enum else None
        )

    def listing(self):
        return {"data": [{"id": "models/m"}]}

    def bill(self, body, text, plan):
        sent, made, cached = super().bill(body, text, plan)
        return sent, made + self.thinking, cached

    def reply(self, path, text, bill, plan):
        reply = super().reply(path, text, bill, plan)
        reply["usage"]["completion_tokens"] -= self.thinking
        return reply


class DeepSeek(Provider):
    """Configured as any compatible server would be."""

    provider = "openai"
    troubles = ({"finish": "insufficient_system_resource", "content": "It broke o"}, error(503, "Server overloaded"))

    def refusal_of(self, body):
        assert "max_tokens" in body, "It would ignore any other limit"
        if schema_in(body):
            return error(400, "This response_format type is unavailable now")
        if "response_format" in body and "json" not in self.prompt(body):
            return error(400, "Prompt must contain the word 'json' in some form to use 'response_format'.")
        return None

    def reply(self, path, text, bill, plan):
        reply = super().reply(path, text, bill, plan)
        reply["usage"]["prompt_cache_hit_tokens"] = reply["usage"].pop("prompt_tokens_details")["cached_tokens"]
        return reply


class OpenRouter(Provider):
    provider, cache_mark = "openrouter", "cache_control"
    troubles = (
        error(402, "In-flight budget exhausted.", {"Retry-After": "0"}, code=402),
        error(200, "Provider returned error", code=502),
        {"finish": "error", "content": "It broke o"},
    )
    out_of_credit = error(402, "Insufficient credits.", code=402)
    moderated = error(
        403, "This model requires moderation. ", code=403, metadata={"flagged_input": "My credit balance?"}
    )

    def listing(self):
        return {"data": [{"id": "m", "pricing": {"prompt": "0.000003", "completion": "0.000015"}}]}


class Ollama(Provider):
    provider = "ollama"
    troubles = (error(503, "server busy, please try again"), {"finish": "unload", "content": "It broke o"})

    def objection(self, body, headers):
        return None

    def listing(self):
        return {"models": [{"name": "m"}]}

    def cacheable(self, body):
        return ""


PROVIDERS = [OpenAI, Azure, Anthropic, Gemini, DeepSeek, OpenRouter, Ollama]
