"""The client against servers that fail."""

import subprocess
import sys

import httpx2
import pytest

from pairmark.client import Client, Refused, Unreachable
from tests.support.services import free_port

BUSY = {"error": {"code": "throttled", "message": "Too many."}}


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr("pairmark.client.connection.time.sleep", waits.append)
    monkeypatch.setattr("pairmark.client.connection.time.monotonic", lambda: sum(waits))
    return waits


def answered_by(*replies):
    def answer(request):
        seen.append(request)
        if isinstance(reply := replies[min(len(seen), len(replies)) - 1], Exception):
            raise reply
        return reply

    client, seen = Client("http://127.0.0.1", "token", progress=None), []
    client.connection.http = httpx2.Client(transport=httpx2.MockTransport(answer))
    return client, seen


def test_it_waits_as_long_as_it_is_asked_to_and_repeats_a_call_under_one_key(slept):
    client, seen = answered_by(
        httpx2.ReadError("lost"),
        httpx2.Response(429, json=BUSY, headers={"Retry-After": "40"}),
        httpx2.Response(502, text="<html>"),
        httpx2.Response(201, json={}),
    )
    client.create_study("one"), client.create_study("two")
    keys = [each.headers["Idempotency-Key"] for each in seen]
    assert slept == [0.25, 40, 1] and len(set(keys[:4])) == 1 and keys[4] != keys[0]


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (httpx2.Response(429, json=BUSY, headers={"Retry-After": "3600"}), Refused, "Too many"),
        (httpx2.Response(301, headers={"Location": "https://there"}), Unreachable, "redirects to https://there"),
        (httpx2.Response(200, text="<html>"), Unreachable, "not as Pairmark does"),
    ],
)
def test_what_waiting_cannot_mend_is_an_error_at_once(slept, reply, error, words):
    with pytest.raises(error, match=words):
        answered_by(reply)[0].studies()
    assert slept == []


def test_an_address_that_never_answered_is_given_up_soon(slept):
    with pytest.raises(Unreachable, match="cannot be reached"):
        Client(f"http://127.0.0.1:{free_port()}", "token").studies()
    assert sum(slept) < 3


def test_it_is_imported_without_django():
    code = "import sys; sys.modules['django'] = None; import pairmark.client"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
