"""`python -m benchmarks faults` runs the same with 50 kills and a disk that really fills."""

import resource
import shutil

import psutil
import pytest

from tests.support import faults
from tests.support.services import free_port, need, postgres_program, running_postgres

pytestmark = pytest.mark.processes


def test_killing_the_server_loses_and_doubles_no_vote_and_strands_no_job(site):
    assert faults.break_everything(site, web_kills=2)["retries"] > 0


def test_nor_does_killing_the_worker_redis_and_postgresql(site):
    need("PostgreSQL and Redis", postgres_program("initdb") and shutil.which("redis-server"))
    with running_postgres(durable=True) as postgres:
        assert faults.break_everything(site, 3, postgres)["retries"] > 0


def test_votes_that_cannot_be_written_are_refused_and_arrive_later(site):
    def limit(size):
        def apply(server):
            for each in psutil.Process(server.pid).children():
                each.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        return apply

    need("Limits on other processes", hasattr(psutil.Process, "rlimit"))
    assert faults.fill_disk(site, limit(100_000), limit(resource.RLIM_INFINITY))["refused"]
    assert "storage unavailable" in site.log


def test_voting_goes_on_while_the_model_is_down(site):
    site.env |= {"PAIRMARK_LLM_BASE_URL": f"http://127.0.0.1:{free_port()}/v1", "PAIRMARK_LLM_MODEL": "absent"}
    faults.begin(site, 200, rubrics=20)
    site.serve("--workers", 1)
    with faults.Crowd(site, "votes") as crowd:
        crowd.goes_on(200)
    crowd.check()
    assert not crowd.outages and " 0 failed" in site.run("status")
