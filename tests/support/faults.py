"""Annotators vote, and rubrics are written, while things break. Everything is on loopback."""

import http.client
import json
import random
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

from tests.support.services import Redis, wait_until
from tests.support.site import stop
from tests.support.standin import StandIn
from tests.support.studies import pair_record, side_of


class Crowd(ExitStack):
    """Each sends a vote again until it is acknowledged, as the page does."""

    def __init__(self, site, slug, count=4):
        super().__init__()
        self.site, self.slug, self.callers = site, slug, site.callers(slug, count)
        self.acknowledged, self.outages, self.ending = [], Counter(), threading.Event()

    def __enter__(self):
        pool = self.enter_context(ThreadPoolExecutor(len(self.callers)))
        for voter in [pool.submit(self.work, number) for number in range(len(self.callers))]:
            self.callback(voter.result)
        self.callback(self.ending.set)
        return self

    def insist(self, caller, path, body=None):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                caller.connection.request("POST", f"/api/v1/{path}", body and json.dumps(body), caller.headers)
                reply = caller.connection.getresponse()
                status, data = reply.status, reply.read()
            except OSError, http.client.HTTPException:
                caller.connection.close()
                status = "no answer"
            if status == 200:
                return json.loads(data)
            assert status in (503, "no answer"), (status, data[:300])
            self.outages[status] += 1
            time.sleep(0.1)
        raise TimeoutError(path)

    def work(self, number):
        caller, chance = self.callers[number], random.Random(number)
        while not self.ending.wait(chance.uniform(0.05, 0.25)):
            if shown := self.insist(caller, f"studies/{self.slug}/next/")["assignment"]:
                report, mark = chance.choice("ab"), f"{number}-{shown['id']}"
                self.insist(
                    caller,
                    f"assignments/{shown['id']}/vote/",
                    {"choice": side_of(shown, report), "reason": mark, "next": True},
                )
                self.acknowledged.append((f"p{re.search(r'[0-9]+', shown['query'])[0]}", report, mark))

    def goes_on(self, votes=20):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) >= before + votes, 90)

    def check(self):
        """After it has ended: every acknowledged vote is stored once, for the right report, and there is no other."""
        stored = [(vote["pair_id"], vote["choice"], vote["reason"]) for vote in self.site.export(self.slug, "votes")]
        assert sorted(stored) == sorted(self.acknowledged)
        assert max(Counter(pair for pair, *_rest in stored).values()) == 3
        assert len({(pair, mark.partition("-")[0]) for pair, _choice, mark in stored}) == len(stored)


def begin(site, pairs, rubrics=0):
    site.env["PAIRMARK_JOB_LEASE_SECONDS"] = "2"
    site.run("study", "create", "votes", "--preset", "quick")
    site.import_records("votes", map(pair_record, range(pairs)))
    if rubrics:
        site.run("study", "create", "jobs")
        site.import_records("jobs", map(pair_record, range(rubrics)))


def kill_web(site, server, crowd, times):
    """In turn: everything at once, one web process, and the supervisor alone."""
    for turn in range(times):
        crowd.goes_on()
        family = psutil.Process(server.pid).children()
        if turn % 3 == 1:
            next(each for each in family if "spawn_main" in " ".join(each.cmdline())).kill()
            continue
        if turn % 3:
            server.kill()
            server.wait()
        else:
            stop(server, signal.SIGKILL)
        wait_until(lambda family=family: all(_gone(each) for each in family), ignoring=psutil.Error)
        server = site.serve()
    return server


def _gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def break_everything(site, web_kills, postgres=None, voters=4):
    """With `postgres`, also a Celery worker, Redis and the database. Returns counts."""
    rubrics = 40 + 10 * web_kills
    with StandIn(0.3) as model, ExitStack() as stack:
        site.env |= model.variables(2)
        if postgres:
            broker = stack.enter_context(Redis())
            site.env |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": broker.url}
        begin(site, voters * (200 + 7 * web_kills), rubrics)
        server, worker = site.serve(), postgres and site.start("worker")
        with Crowd(site, "votes", voters) as crowd:
            wait_until(lambda: model.requests, 60)
            if postgres:
                stop(worker, signal.SIGKILL)
                crowd.goes_on()
                site.start("worker")
                # One that finds no database as it starts says so and ends.
                wait_until(lambda: site.log.count("Pairmark worker started.") == 2, 60)
                broker.kill()
                crowd.goes_on(6 * voters)
                broker.start()
                postgres.kill()
                wait_until(lambda: crowd.outages[503])
                postgres.start()
            model.script = [{"status": 503, "headers": {"Retry-After": "0"}}] * 3
            kill_web(site, server, crowd, web_kills)
            crowd.goes_on()
        crowd.check()
        model.latency = 0
        wait_until(lambda: "0 running, 0 waiting, 0 paused" in site.attempt("status").stdout, 120)
        # A job whose worker died under it three times is shown as failed, to be retried.
        failed = int(re.search(r"(\d+) failed", site.attempt("status").stdout)[1])
        written = Counter(each["pair_id"] for each in site.export("jobs", "rubrics"))
        assert set(written.values()) == {1} and len(written) + failed >= rubrics and failed <= web_kills // 10
    assert "Traceback" not in site.log, site.log[-3000:]
    return {
        "votes": len(crowd.acknowledged),
        "retries": crowd.outages.total(),
        "rubrics": len(written),
        "failed jobs": failed,
    }


def fill_disk(site, fill, empty):
    """Votes are refused, none is lost, and voting resumes without a restart."""
    begin(site, 2000)
    server = site.serve()
    with Crowd(site, "votes") as crowd:
        crowd.goes_on()
        fill(server)
        wait_until(lambda: crowd.outages[503] > 20, 120)
        empty(server)
        crowd.goes_on()
    crowd.check()
    return {"votes": len(crowd.acknowledged), "refused": crowd.outages[503]}
