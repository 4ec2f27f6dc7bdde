"""Every way that a call can go, against a real HTTP server."""

import pytest
from pydantic import BaseModel

from pairmark.errors import StopRun, TryLater, Unusable, UserError
from pairmark.llm import catalog
from pairmark.llm.asking import Meter, Question, ask
from pairmark.llm.failures import Transient
from pairmark.llm.usage import Usage
from tests.support.providers import error, limit_in
from tests.support.services import free_port

every_provider = pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"], indirect=True)


class Ping(BaseModel):
    ok: bool


class Till(Meter):
    usage = Usage()

    def complete(self, model, request):
        completion = super().complete(model, request)
        self.usage += completion.usage
        return completion


@pytest.fixture
def provider(request, model, monkeypatch):
    monkeypatch.setenv("PAIRMARK_LLM_PROVIDER", request.param)
    return request.param


def ping(padding="", till=None, **settings):
    question = Question("JSON only.", f'{padding}Say {{"ok": true}}', Ping)
    return ask(catalog.find().model_copy(update=settings), question, till or Till())


@every_provider
def test_each_provider_is_sent_the_schema_and_only_its_own_key(model, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "someone-elses")
    answer = ping()
    [request] = model.requests
    schema = {
        "openai": lambda: request["response_format"]["json_schema"]["schema"],
        "ollama": lambda: request["format"],
        "anthropic": lambda: request["output_config"]["format"]["schema"],
    }[provider]()
    assert answer.value.ok and answer.usage.tokens_in and answer.usage.tokens_out
    assert (schema["required"], schema["additionalProperties"]) == (["ok"], False)
    assert "sk-planted" in str(request["headers"]) and "someone-elses" not in str(request["headers"])


def test_reasoning_and_a_code_fence_around_the_reply_need_no_repair(model):
    model.script = [{"content": '<think>{"ok": false}?</think>```json\n{"ok": true}\n```'}]
    assert ping().value.ok and len(model.requests) == 1


@every_provider
def test_an_invalid_reply_gets_one_repair_and_both_calls_are_charged(model, provider):
    model.script, till = [{"content": {"ok": "perhaps"}, "prompt_tokens": 10}, {"prompt_tokens": 20}], Till()
    assert ping(till=till).usage.tokens_in == till.usage.tokens_in == 30
    assert "ok: Input should be" in model.requests[1]["messages"][-1]["content"]
    model.script = [{"content": "no"}] * 5
    with pytest.raises(UserError, match="also after a repair"):
        ping(edition="2")
    assert len(model.requests) == 4


@every_provider
def test_a_cut_off_reply_is_tried_again_with_more_room_but_not_for_ever(model, provider):
    model.script = [{"finish": "length"}] * 4
    with pytest.raises(UserError, match="cut off each time"):
        ping(max_output_tokens=100)
    assert ping(max_output_tokens=100).value.ok
    assert list(map(limit_in, model.requests)) == [100, 200, 400, 100, 200]


def test_a_reply_that_ran_into_the_context_blames_the_context(model):
    model.script = [{"finish": "length"}]
    with pytest.raises(UserError, match="does not fit"):
        ping(context_tokens=1000)


@every_provider
@pytest.mark.parametrize(
    "trouble",
    [error(500, "planned"), error(502, "upstream is down"), error(429, "Slow down, or see /settings/billing")],
)
def test_a_passing_failure_is_retried_three_times(model, provider, trouble):
    model.script = [trouble] * 7
    with pytest.raises(UserError, match=f"^HTTP {trouble['status']}: {trouble['body']['error']['message']}$"):
        ping()
    assert ping().value.ok and len(model.requests) == 8


@every_provider
def test_a_time_out_may_be_billed_so_it_is_retried_only_once(model, provider):
    model.script = [{"delay": 30}, error(504, "upstream took too long"), {"delay": 30}]
    with pytest.raises(UserError, match="took too long"):
        ping(timeout=0.5)
    assert ping(timeout=0.5).value.ok


@every_provider
@pytest.mark.parametrize("ending", ["error", "insufficient_system_resource", "tool_calls", None])
def test_a_reply_that_did_not_end_normally_is_the_servers_failure(model, provider, ending):
    model.script = [{"finish": ending}] * 4
    with pytest.raises(Transient, match="broke off"):
        ping()


@pytest.mark.parametrize("choice", [{"finish_reason": "length"}, {"finish_reason": "content_filter: PROHIBITED"}])
def test_a_reply_without_a_message_is_charged(model, choice):
    model.script = [
        {"status": 200, "body": {"choices": [choice], "usage": {"prompt_tokens": 9, "total_tokens": 99}}}
    ] * 3
    with pytest.raises(Unusable):
        ping(till=(till := Till()))
    assert till.usage.total == 99 * len(model.requests)


def test_content_in_parts_is_read(model):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": '{"ok": true}'}]
    model.script = [{"status": 200, "body": {"choices": [{"message": {"content": parts}, "finish_reason": "stop"}]}}]
    assert ping().value.ok and len(model.requests) == 1


def test_blank_lines_do_not_keep_a_call_open_for_ever(model):
    model.script = [{"drip": 30}] * 2
    with pytest.raises(Transient, match="did not answer within"):
        ping(timeout=0.3)


@every_provider
def test_a_redirect_is_not_followed(model, provider):
    model.script = [error(307, "Moved.", headers={"Location": f"{model.url}/elsewhere"})]
    with pytest.raises(StopRun, match="its address is wrong"):
        ping()
    assert len(model.requests) == 1


def test_an_error_inside_a_200_is_quoted(model):
    model.script = [error(200, "Upstream fell over", code=502)] * 4
    with pytest.raises(Transient, match="502: Upstream fell over"):
        ping()


def test_a_server_that_takes_no_json_mode_is_asked_in_words_from_then_on(model):
    model.script = [error(400, "Invalid request."), error(422, "Invalid request.")]
    assert ping(model="plain").value.ok and ping(model="plain").value.ok
    assert [each.get("response_format", {}).get("type") for each in model.requests] == [
        "json_schema",
        "json_object",
        None,
        None,
    ]


def test_a_rate_limit_waits_as_long_as_the_server_asks(model, monkeypatch):
    naps = []
    monkeypatch.setattr("pairmark.llm.asking.time", type("Clock", (), {"sleep": naps.append}))
    googles = {"status": 429, "body": [{"error": {"details": [{"retryDelay": "34s"}]}}]}
    model.script = [googles, *(error(429, "busy", headers={"Retry-After": wait}) for wait in ("7", "9000"))]
    with pytest.raises(StopRun, match="long wait"):
        ping()
    assert naps == [34, 7]


@pytest.mark.parametrize("provider", ["openai", "anthropic"], indirect=True)
def test_a_refusal_is_shown_and_not_retried(model, provider):
    model.script = [{"refusal": "Not this.", "content": "Not this."}]
    with pytest.raises(UserError, match="refused: Not this"):
        ping()
    assert len(model.requests) == 1


@every_provider
@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (error(401, "Bad key sk-planted"), "refused the key"),
        (error(400, "API key not valid."), "refused the key"),
        ({"status": 429, "body": {"error": {"code": "insufficient_quota"}}}, "no quota"),
        (error(400, "Your credit balance is too low"), "no quota"),
        (error(404, "no such model"), "does not know"),
    ],
)
def test_what_no_other_job_could_pass_stops_the_run(model, provider, trouble, words):
    model.script = [trouble]
    with pytest.raises(StopRun, match=words) as caught:
        ping()
    assert len(model.requests) == 1 and "sk-planted" not in str(caught.value)


@every_provider
def test_a_server_that_is_down_keeps_the_job_waiting(model, provider):
    with pytest.raises(TryLater, match="cannot be reached"):
        ping(base_url=f"http://127.0.0.1:{free_port()}/v1")


def test_a_reply_that_is_no_completion_points_at_the_address(model):
    model.script = [{"status": 200, "body": "a web page"}] * 4
    with pytest.raises(UserError, match="Check the model's address"):
        ping()


def test_a_prompt_beyond_the_configured_context_is_never_sent(model):
    with pytest.raises(UserError, match="does not fit"):
        ping("word " * 4000, context_tokens=4096)
    assert model.requests == []


@pytest.mark.parametrize(
    "reply",
    [
        {"prompt_tokens": 4096},
        error(400, "This model's maximum context length is 4096 tokens"),
        error(400, "prompt is too long: 12000 tokens"),
        error(500, "the input length exceeds the context length"),
    ],
)
def test_a_prompt_that_the_server_cut_or_refused_fails(model, reply):
    model.script = [reply]
    with pytest.raises(UserError, match="does not fit"):
        ping("word " * 10000)
    assert len(model.requests) == 1


def test_ollama_configured_as_openai_is_asked_again_where_it_cannot_cut(model):
    model.script = [{"fingerprint": "fp_ollama", "content": {"ok": False}}]
    assert ping().value.ok and ping(edition="2").value.ok
    assert [each["path"] for each in model.requests] == ["/v1/chat/completions", "/api/chat", "/api/chat"]
    assert (model.requests[1]["truncate"], model.requests[1]["options"]["num_ctx"]) == (False, 8192)


def test_ollama_behind_a_gateway_still_answers(model):
    model.gateway, model.script = True, [{"fingerprint": "fp_ollama"}]
    assert ping(model="behind-a-gateway").value.ok and len(model.requests) == 1


def test_a_key_is_trimmed_and_one_that_cannot_be_sent_is_named_by_its_variable(model, monkeypatch):
    monkeypatch.setenv("PAIRMARK_LLM_API_KEY", "sk-planted\r\n")
    assert ping().value.ok
    monkeypatch.setenv("PAIRMARK_LLM_API_KEY", "“sk-planted”")
    with pytest.raises(StopRun, match="^PAIRMARK_LLM_API_KEY holds"):
        ping(edition="2")
