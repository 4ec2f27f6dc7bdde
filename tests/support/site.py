"""Pairmark as its users run it: the real command, in its own processes and data folder."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.services import free_port, wait_until

COMMAND = str(Path(sys.executable).with_name("pairmark"))
# An installed package is compiled once, not at every start.
_NOT_INHERITED = "PAIRMARK_|DJANGO_|DATABASE_URL|REDIS_URL|PYTHONDONTWRITEBYTECODE"
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Caller:
    """An API client on one kept-alive connection."""

    def __init__(self, port, token):
        self.token, self.connection = token, http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, method, path, body=None):
        self.connection.request(method, f"/api/v1/{path}", body and json.dumps(body), self.headers)
        reply = self.connection.getresponse()
        data = reply.read()
        assert reply.status < 300, (reply.status, data[:500])
        return data

    def post(self, path, body=None):
        return json.loads(self.send("POST", path, body))


class Site(ExitStack):
    """Use it in a `with`, which stops the processes that it started."""

    def __init__(self, folder, **variables):
        super().__init__()
        self.folder, self.port = Path(folder), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not re.match(_NOT_INHERITED, k)}
        self.env = inherited | {"PAIRMARK_DATA_DIR": str(self.folder / "data")} | variables

    def attempt(self, *args):
        return subprocess.run([COMMAND, *map(str, args)], env=self.env, capture_output=True, text=True, timeout=600)

    def run(self, *args):
        done = self.attempt(*args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        """Runs code with Django set up on this site's data, and returns what it prints."""
        command = [sys.executable, "-c", f"from config.startup import prepare; prepare()\n{code}"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *args):
        with (self.folder / "log").open("a") as log:
            command = [COMMAND, *map(str, args)]
            process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, start_new_session=True)
        self.callback(stop, process)
        return process

    def serve(self, *args, command="serve", port=None):
        port = port or self.port
        process = self.start(command, "--port", port, *args)

        def ready():
            assert process.poll() is None, self.log
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200

        wait_until(ready, 60, OSError)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def cookie(self, slug, role="owner"):
        """A new member's session, as name=value."""
        return self.python(
            "from django.conf import settings; from django.test import Client\n"
            "from studies import creation, membership as m\n"
            f"client, member = Client(), m.add_member(creation.find_study('{slug}'), '{role}@example.org', '{role}')\n"
            "client.force_login(m.admit_directly(member)); member.guidelines_read = 1; member.save()\n"
            "print(client.cookies[settings.SESSION_COOKIE_NAME].OutputString([]))"
        ).strip()

    def callers(self, slug, count, role="annotator"):
        tokens = self.python(
            "from studies import creation, membership as m; from pairmark.accounts.tokens import issue_token\n"
            f"for n in range({count}):\n"
            f" member = m.add_member(creation.find_study('{slug}'), f'{role}{{n}}@example.org', '{role}')\n"
            " print(issue_token(m.admit_directly(member), 'test'))"
        )
        return [Caller(self.port, token) for token in tokens.split()]

    def import_records(self, slug, records, name="records.jsonl"):
        with (self.folder / name).open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        return self.run("import", slug, self.folder / name)

    def export(self, slug, name):
        return [json.loads(line) for line in self.run("export", slug, "--format", name).split("\n") if line]


def stop(process, how=signal.SIGTERM):
    """Ends a process that `Site.start` began, with its children."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, how)
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            stop(process, signal.SIGKILL)
