"""The page that shows what an action would do, before it is done."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from pairmark import ids

Facts = Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Alternative:
    """Another way to go about it, offered beside the action."""

    label: str
    url: str


@dataclass(frozen=True)
class Confirmation:
    title: str
    about: str
    facts: Facts
    button: str
    cancel_url: str
    alternative: Alternative | None = None

    @property
    def stamp(self) -> str:
        return ids.digest(self.title, self.about, *self.facts)

    def confirmed_by(self, request: HttpRequest) -> bool:
        """Only for these very numbers. If they have moved since, the question is put again."""
        return request.POST.get("confirmed") == self.stamp

    def page(self, request: HttpRequest) -> HttpResponse:
        """Its button sends the same form again."""
        own = ("confirmed", "back", "csrfmiddlewaretoken")
        fields = [(name, value) for name, values in request.POST.lists() if name not in own for value in values]
        moved = "confirmed" in request.POST
        return render(
            request, "confirm.html", {"question": self, "fields": fields, "moved": moved, "address": self.cancel_url}
        )
