"""Timing a running site's pages and API calls, as its owner."""

import http.client
import time
from statistics import median

from tests.support.services import wait_until


class Owner:
    def __init__(self, site, slug):
        self.port, self.headers = site.port, {"Cookie": site.cookie(slug)}

    def fetch(self, path):
        """Milliseconds, and the reply."""
        began, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", path.removesuffix("."), headers=self.headers)
        reply = connection.getresponse()
        text = reply.read().decode(errors="replace")
        assert reply.status == 200, path
        return (time.perf_counter() - began) * 1000, text

    def slowest(self, root, paths, **ids):
        """Each one's median of three, once any job has computed its figures."""
        times = {}
        for path in paths:
            address = root + path.format(**ids)
            wait_until(lambda address=address: "being computed" not in self.fetch(address)[1] or time.sleep(1), 120)
            times[path] = median(self.fetch(address)[0] for _ in range(3))
        slowest = sorted(times, key=times.get, reverse=True)[:12]
        return {"median of all": median(times.values())} | {path: times[path] for path in slowest}
