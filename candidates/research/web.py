"""A web search service that the operator has configured. No page is fetched from here."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from candidates.research.passages import Passage, passages_of
from pairmark.errors import StopRun, UserError, describe
from pairmark.text import Text
from pairmark.translation import gettext as _

if TYPE_CHECKING:
    from httpx2 import Response

TIMEOUT = 60
PAUSES = (1.0, 4.0, 12.0)
LONGEST_PAGE = 300_000
PASSAGES_A_PAGE = 3
_TAVILY = "https://api.tavily.com"


class Hitch(UserError):
    """The same search may work in a moment."""


class _Hit(BaseModel):
    url: Text = ""
    title: Text | None = None
    content: Text | None = None
    raw_content: Text | None = None


class _Reply(BaseModel):
    results: list[_Hit]
    unresponsive_engines: list[object] = []


class Service(BaseModel):
    model_config = ConfigDict(frozen=True)

    provider: Literal["searxng", "tavily"] = "searxng"
    url: str = Field(pattern="^https?://")
    api_key: str = Field("", repr=False, pattern=r"^[!-~]*$")
    study_cap: int = Field(5000, ge=0)

    def search(self, words: str, pages: int) -> list[Passage]:
        """Each page's best passage comes before any page's second."""
        hits = [hit for hit in self._ask(words, pages).results if hit.url.startswith(("http://", "https://"))]
        each_page = [_best_of(hit, words) for hit in hits[:pages]]
        return [passage for rank in zip_longest(*each_page) for passage in rank if passage]

    def search_patiently(self, words: str, pages: int, wait: Callable[[float], object] = time.sleep) -> list[Passage]:
        for pause in PAUSES:
            with suppress(Hitch):
                return self.search(words, pages)
            wait(pause)
        try:
            return self.search(words, pages)
        except Hitch as error:
            raise StopRun(str(error)) from None

    def _ask(self, words: str, pages: int) -> _Reply:
        import httpx2

        address = f"{self.url.rstrip('/').removesuffix('/search')}/search"
        try:
            if self.provider == "tavily":
                wanted = {
                    "query": words[:400],
                    "max_results": min(pages, 20),
                    "include_raw_content": True,
                }  # Its limits.
                headers = {"Authorization": f"Bearer {self.api_key}"}
                reply = httpx2.post(address, json=wanted, headers=headers, timeout=TIMEOUT)
            else:
                # To SearXNG, "!" and ":" in front of a word choose an engine or a language, or redirect.
                plain = " ".join(word.lstrip("!:?<") for word in words.split())
                reply = httpx2.get(address, params={"q": plain, "format": "json"}, timeout=TIMEOUT)
        except httpx2.HTTPError:
            raise Hitch(_("The search service cannot be reached.")) from None
        return _read(reply)


def _read(reply: Response) -> _Reply:
    problem = _("The search service answered with status %(status)d.") % {"status": reply.status_code}
    if reply.status_code == 429 or reply.is_server_error:
        raise Hitch(problem)
    if not reply.is_success:
        advice = _("Check its address, key and credit, and that SearXNG allows the json format.")
        raise StopRun(f"{problem} {advice}")
    try:
        found = _Reply.model_validate_json(reply.content)
    except ValidationError:
        raise StopRun(_("The reply does not come from a search service. Check its address.")) from None
    if found.unresponsive_engines and not found.results:  # That must not be kept as "nothing was found".
        raise Hitch(_("The search service's engines did not answer."))
    return found


def _best_of(hit: _Hit, words: str) -> list[Passage]:
    """Of a long page, the few passages that bear most on the search."""
    passages = passages_of(hit.title or "", hit.url, (hit.raw_content or hit.content or "")[:LONGEST_PAGE])
    if len(passages) <= PASSAGES_A_PAGE:
        return passages
    from candidates.research.index import Index

    best = Index(enumerate(each.text for each in passages)).find(words, PASSAGES_A_PAGE)
    return [passages[at] for at in best or [0]]


def configured() -> Service | None:
    values = {name: os.environ.get(f"PAIRMARK_SEARCH_{name.upper()}", "").strip() for name in Service.model_fields}
    given = {name: value for name, value in values.items() if value}
    if not given.keys() & {"url", "provider"}:
        return None
    if (provider := given.get("provider", "searxng").lower()) == "tavily":
        given.setdefault("url", _TAVILY)
    try:
        return Service.model_validate(given | {"provider": provider})
    except ValidationError as error:
        raise StopRun(f"PAIRMARK_SEARCH_*: {describe(error)}") from None
