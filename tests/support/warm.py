"""A site whose commands skip the two seconds that loading Pairmark takes.

One process loads it, and forks for each command. What `start` begins, such as a server, still starts from nothing.
"""

import json
import os
import subprocess
import sys
import threading
from tempfile import NamedTemporaryFile

from tests.support.site import Site

_FORKING = """
import gc, json, os, signal, sys
from config import cli, startup
startup.choose_settings()
import django; django.setup()
startup.load_rest_framework_alone()
import config.api_urls, config.commands.local, django.test
gc.freeze()
for request in map(json.loads, sys.stdin):
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    signal.alarm(600)
    sys.stdin, sys.argv = open(os.devnull), ["pairmark", *request["args"]]
    for number, path in enumerate(request["outputs"], 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    exec(request["code"], {"__name__": "__main__"})
    break
"""


class WarmSite(Site):
    def __init__(self, folder, **variables):
        super().__init__(folder, **variables)
        self._loaded, self._turn = {}, threading.Lock()

    def attempt(self, *args):
        if "PAIRMARK_URL" in self.env:  # Such a command must not touch a data folder.
            return super().attempt(*args)
        return self._forked("from config.cli import main; main()", *map(str, args))

    def python(self, code):
        done = self._forked(f"from config.startup import prepare; prepare()\n{code}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _process(self):
        """Settings are read as it loads, so other variables need another. A restored secret is not read again."""
        key = (os.getcwd(), *sorted(self.env.items()))
        if key not in self._loaded:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen([sys.executable, "-c", _FORKING], env=self.env, text=True, **pipes)
            self._loaded[key] = self.enter_context(process)
        return self._loaded[key]

    def _forked(self, code, *args):
        with self._turn, NamedTemporaryFile("r") as out, NamedTemporaryFile("r") as errors:
            process = self._process()
            request = {"code": code, "args": args, "outputs": [out.name, errors.name]}
            print(json.dumps(request), file=process.stdin, flush=True)
            return subprocess.CompletedProcess(args, int(process.stdout.readline()), out.read(), errors.read())
