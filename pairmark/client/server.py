import os
import sys
from typing import Any

from pairmark.client.calling import Calls
from pairmark.client.connection import Http, Say
from pairmark.client.study import Study
from pairmark.errors import UserError, parsed
from pairmark.wire.studies import NewStudy, StudyListed


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


class Client(Calls):
    def __init__(
        self,
        url: str = "",
        token: str = "",
        *,
        progress: Say | None = _to_stderr,
        patience: float = 600,
        time_zone: str = "",
    ) -> None:
        """By default, the server and token in PAIRMARK_URL and PAIRMARK_TOKEN.

        `progress` gets a line of text now and then. `patience` is the seconds for which one call is tried again while
        the server is busy or away. `time_zone` says where days begin, in place of the account's.
        """
        url, token = url or os.environ.get("PAIRMARK_URL", ""), token or os.environ.get("PAIRMARK_TOKEN", "")
        if not (url.strip() and token.strip()):
            raise UserError(
                "Set PAIRMARK_URL to the server's address, and PAIRMARK_TOKEN to a token from its account page."
            )
        say = progress or (lambda line: None)
        super().__init__(Http(url.strip(), token.strip(), say, patience, time_zone), say)

    def studies(self) -> list[StudyListed]:
        return list(self.listed("studies/", StudyListed))

    def study(self, slug: str) -> Study:
        return Study(self.connection, self.say, slug)

    def create_study(self, slug: str, preset: str = "compare", name: str = "", **settings: Any) -> Study:
        """`settings` change the preset's protocol, as in `votes_per_pair=1`."""
        self.send(
            "POST", "studies/", parsed(NewStudy, {"slug": slug, "preset": preset, "name": name, "settings": settings})
        )
        return self.study(slug)
