"""Telling somebody at a terminal how runs are getting on."""

import time
from collections.abc import Callable

from pairmark.wire.runs import Pace

UNREACHABLE_SECONDS = 10


class Follower:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say, self.told, self.moved = say, "", time.monotonic()

    def gives_up(self, pace: Pace) -> bool:
        """Says the progress when it changes. True once a hitch has kept it the same for too long."""
        if pace.progress != self.told:
            self.told, self.moved = pace.progress, time.monotonic()
            if pace.progress:
                self.say(pace.progress)
        return bool(pace.hitch) and time.monotonic() - self.moved > UNREACHABLE_SECONDS
