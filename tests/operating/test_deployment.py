import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.services import need, wait_until
from tests.support.site import COMMAND, Site, stop
from tests.support.standin import StandIn
from tests.support.studies import pair_record

pytestmark = pytest.mark.processes
ROOT = Path(__file__).parents[2]


def compose_config(**variables):
    candidates = [
        [program, *rest] for program, *rest in (["docker", "compose"], ["docker-compose"]) if shutil.which(program)
    ]
    working = [each for each in candidates if not subprocess.run([*each, "version"], capture_output=True).returncode]
    command = [*need("Docker Compose", working)[0], "--env-file", os.devnull, "config", "--format", "json"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_the_compose_file_has_no_default_secret_and_publishes_only_the_web_port():
    assert "POSTGRES_PASSWORD" in compose_config().stderr
    services = json.loads(compose_config(POSTGRES_PASSWORD="chosen").stdout)["services"]
    assert services.keys() == {"web", "worker", "scheduler", "postgres", "redis"}
    assert [name for name, each in services.items() if "ports" in each] == ["web"]
    assert all(each["healthcheck"]["test"] for each in services.values())
    assert re.search(r"^USER [1-9]", (ROOT / "Dockerfile").read_text(), re.M)


def test_its_commands_and_health_checks_work_as_plain_processes(site, postgres, redis_url):
    services = json.loads(compose_config(POSTGRES_PASSWORD="chosen").stdout)["services"]

    def local(words):
        changes = {"pairmark": COMMAND, "python": sys.executable, "0.0.0.0": "127.0.0.1"}
        return [changes.get(word, word).replace("8000", str(site.port)) for word in words]

    def healthy(name):
        return not subprocess.run(
            local(services[name]["healthcheck"]["test"][1:]), env=site.env, capture_output=True
        ).returncode

    with StandIn() as model:
        site.env |= model.variables() | {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis_url}
        web, _worker = (site.start(*local(services[name]["command"])[1:]) for name in ("web", "worker"))
        wait_until(lambda: healthy("web") and healthy("worker"), 60)
        assert not healthy("scheduler") and "PROBLEM  Scheduler" in site.attempt("status").stdout
        site.start(*local(services["scheduler"]["command"])[1:])
        site.run("study", "create", "s")
        site.import_records("s", map(pair_record, range(5)))
        wait_until(lambda: healthy("scheduler") and len(site.export("s", "rubrics")) == 5, 60)
    stop(web)
    assert not healthy("web") and "Traceback" not in site.log
    site.env["REDIS_URL"] = f"redis://:planted@127.0.0.1:{site.port}"
    assert "PROBLEM  Broker" in (shown := site.attempt("status").stdout) and "planted" not in shown


def test_the_deployment_check_is_clean_and_other_hosts_are_refused(site):
    site.env["PAIRMARK_PUBLIC_URL"] = "https://labels.example.org/lab"
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=site.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    site.serve("--workers", 1)
    with requests.Session() as visitor:
        visitor.trust_env = False
        for path in ("/lab/", "/lab", "/"):
            assert (
                visitor.get(site.url + path, allow_redirects=False)
                .headers["Location"]
                .startswith("/lab/accounts/login/")
            )
        assert visitor.get(f"{site.url}/lab/healthz", headers={"Host": "elsewhere.example"}).status_code == 400

        def guess(chain):
            return visitor.get(f"{site.url}/lab/join/wrong/", headers={"X-Forwarded-For": chain}).status_code

        # Twice the limit, in case a minute ends in between.
        assert 429 in [guess(f"198.51.100.{number}, 192.0.2.1") for number in range(62)] and guess("192.0.2.2") == 404


def test_a_web_process_loads_no_library_that_only_some_work_needs(site):
    loaded = Site(site.folder).python("import sys, config.wsgi; print(*sys.modules)").split()
    assert "annotation.voting" in loaded
    assert not {"cryptography", "httpx2", "numpy", "pyarrow", "rapidfuzz", "tantivy"} & set(loaded)
