"""Statistics and a release at a million simulated votes, or at as many millions as are given."""

import tempfile

from benchmarks import scale
from benchmarks.cycle import timed_command
from tests.support.site import Site
from tests.support.standin import StandIn


def run(millions=1):
    with tempfile.TemporaryDirectory() as folder, StandIn() as model, Site(folder, **model.variables()) as site:
        scale.build(site, scale.VOTED, 0)
        site.python(f"from benchmarks.large_study import multiply; multiply({4 * int(millions)})")
        for command in ("stats bench", "release bench v1"):
            yield command, timed_command(site, *command.split())
