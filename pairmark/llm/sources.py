"""The sources that a research agent returns beside its text."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from pairmark.text import storable

MOST = 2000


class Sources(BaseModel):
    model_config = ConfigDict(frozen=True)

    citations: list[dict[str, str]] = []
    """In the order of their numbers in the text."""
    annotations: list[dict[str, Any]] = []
    """Each with the place in the text where it is cited."""

    @property
    def stored(self) -> dict[str, Any] | None:
        return self.model_dump(exclude_defaults=True) or None

    def moved(self, by: int) -> Sources:
        """For the text with so many characters put in front, or taken off."""
        places = ("start_index", "end_index")
        moved = [each | {key: max(0, each[key] + by) for key in places if key in each} for each in self.annotations]
        return Sources(citations=self.citations, annotations=moved)


def _described(entry: object) -> dict[str, str]:
    given = entry if isinstance(entry, dict) else {"url": entry}
    found = {"url": given.get("url") or given.get("link"), "title": given.get("title"), "passage": given.get("snippet")}
    return {key: storable(value) for key, value in found.items() if value and isinstance(value, str)}


def _listed(holder: dict[str, Any], key: str) -> list[Any]:
    return holder[key][:MOST] if isinstance(holder.get(key), list) else []


def sources_in(reply: dict[str, Any], message: dict[str, Any]) -> Sources:
    """`citations` gives the numbers, and `search_results` the titles. Either may come alone."""
    numbered, results = (
        list(map(_described, _listed(reply, key) or _listed(message, key))) for key in ("citations", "search_results")
    )
    by_url = {each.get("url"): each for each in results}
    placed = []
    for entry in (each for each in _listed(message, "annotations") if isinstance(each, dict)):
        inner = entry.get("url_citation") or entry
        places = {key: inner[key] for key in ("start_index", "end_index") if isinstance(inner.get(key), int)}
        if "url" in (described := _described(inner)):
            placed.append({"type": "url_citation"} | described | places)
    return Sources(
        citations=[by_url.get(each.get("url"), {}) | each for each in numbered] or results, annotations=placed
    )
