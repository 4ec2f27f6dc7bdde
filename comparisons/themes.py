"""A model reads a match-up's reasons and names what recurs. The counts are ours: one for each quotation that checks."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field

from adjudication.models import Vote
from comparisons.findings import match_ups_of
from comparisons.jobs import THEMES
from comparisons.reasons import for_reading, naming_of, with_words
from pairmark import ids
from pairmark.jobs.models import Run
from pairmark.llm.asking import Question
from pairmark.llm.framing import framed, prompt
from pairmark.llm.usage import Usage
from pairmark.markdown.anchors import letters
from pairmark.text import Text
from pairmark.wire.comparing import Theme, ThemeQuote, ThemeReport
from studies.models import MatchUp, Member, Study
from studies.runs.plans import Caller, Options, Plan
from studies.runs.steering import add_run

FEWEST_READ, MOST_READ, LONGEST_READ = 5, 150, 800
RECURS_FROM, SHORTEST_QUOTATION = 2, 4
TOKENS_A_REASON = 30
ALIASES = ("System X", "System Y")
"""The model is not told the systems' names, so what it has heard of them cannot colour its themes."""
_ALIAS = re.compile(r"(?:System|系统) ?([XY])(?![A-Za-z])", re.I)


class Support(BaseModel):
    reason: int
    quote: Text


class FoundTheme(BaseModel):
    system: Literal["X", "Y"]
    stance: Literal["for", "against"]
    title: Text = Field(min_length=1, max_length=200)
    support: list[Support]


class Reply(BaseModel):
    themes: list[FoundTheme]


class OnMatchUp(NamedTuple):
    match_up_id: int


def _reasons(study: Study, match_up_id: int) -> QuerySet[Vote]:
    return with_words(study).filter(tally__match_up=match_up_id, tally__turn__isnull=False)


def _to_read(study: Study, match_up_id: int) -> list[int]:
    """Of more than fit, a random sample that new reasons change little."""
    found = _reasons(study, match_up_id).values_list("pk", flat=True)
    return sorted(sorted(found, key=lambda pk: ids.number(study.seed, pk))[:MOST_READ])


def _words(vote: Vote) -> tuple[str, str]:
    """Which system it preferred, and what its voter wrote."""
    a, b = ALIASES[::-1] if vote.tally.flipped else ALIASES
    naming = replace(naming_of(vote), a=a, b=b)
    marked = (
        f"Marked in {naming.system(each['report'])}: “{each['quote']}” {naming.text(each['note'])}"
        for each in vote.evidence
    )
    return naming.system(vote.choice) or "neither", " ".join(" ".join([naming.text(vote.reason), *marked]).split())[
        :LONGEST_READ
    ]


def checked(reply: Reply, texts: list[str]) -> list[FoundTheme]:
    """Only quotations that are in the reason which they name, one from each, and only themes that then recur."""
    kept = []
    for theme in reply.themes:
        real = {
            each.reason: each
            for each in theme.support
            if 0 < each.reason <= len(texts) and _is_in(each.quote, texts[each.reason - 1])
        }
        if len(real) >= RECURS_FROM:
            kept.append(theme.model_copy(update={"support": list(real.values())}))
    return kept


def _is_in(quote: str, text: str) -> bool:
    return len(letters(_ALIAS.sub("", quote))) >= SHORTEST_QUOTATION and letters(quote) in letters(text)


class ThemeFinder(Plan[Options, OnMatchUp]):
    kind, title, page = THEMES, gettext_lazy("Themes"), "match-ups"
    options_type, subject_type = Options, OnMatchUp

    def why_idle(self) -> str:
        return _("Themes need a match-up with at least %(n)d written reasons.") % {"n": FEWEST_READ}

    def missing(self) -> list[OnMatchUp]:
        done = dict(self.run.themes.values_list("match_up", "read"))
        voted_on = match_ups_of(self.study).filter(pk__in=with_words(self.study).values("tally__match_up"))
        return [
            OnMatchUp(pk)
            for pk in voted_on.order_by("pk").values_list("pk", flat=True)
            if len(reasons := _to_read(self.study, pk)) >= FEWEST_READ and reasons != done.get(pk)
        ]

    def describe(self, subject: OnMatchUp) -> str:
        return str(MatchUp.objects.get(pk=subject.match_up_id))

    def _question(self, vote_ids: list[int]) -> tuple[Question[Reply], list[str]]:
        said = [_words(vote) for vote in for_reading(Vote.objects.filter(pk__in=vote_ids)).order_by("pk")]
        texts = [text for _preferred, text in said]

        def check(reply: Reply) -> None:
            if any(len(theme.support) >= RECURS_FROM for theme in reply.themes) and not checked(reply, texts):
                raise ValueError("Each quote must be copied exactly from the reason whose number it gives.")

        numbered = "\n".join(f"{at}. (preferred {preferred}) {text}" for at, (preferred, text) in enumerate(said, 1))
        return framed([prompt("themes")], [("reasons", numbered)], Reply, check), texts

    def usage(self, subject: OnMatchUp) -> Usage:
        question, texts = self._question(_to_read(self.study, subject.match_up_id))
        return Usage(question.size, TOKENS_A_REASON * len(texts))

    def do(self, subject: OnMatchUp, caller: Caller) -> None:
        question, texts = self._question(read := _to_read(self.study, subject.match_up_id))
        found = [theme.model_dump() for theme in checked(caller.ask(question).value, texts)]
        with self.study.writing():
            values = {"read": read, "found": found, "written_at": timezone.now()}
            self.run.themes.update_or_create(match_up=MatchUp.objects.get(pk=subject.match_up_id), defaults=values)


def add_theme_finder(study: Study, actor: Member | None, model: str) -> Run:
    return add_run(study, actor, ThemeFinder, model, "", Options())


def themes_of(study: Study, match_up: MatchUp, shown: Callable[[str], str] = str) -> ThemeReport | None:
    """The latest, with the commonest first. A vote that has stopped counting takes its quotation with it."""
    stored = match_up.themes.select_related("run").order_by("written_at").last()
    if stored is None:
        return None
    pairs = dict(_reasons(study, match_up.pk).values_list("pk", "tally__pair__public_id"))
    names = dict(zip("XY", match_up.systems, strict=True))

    def named(text: str) -> str:
        return shown(_ALIAS.sub(lambda alias: names[alias[1].upper()], text))

    themes = []
    for theme in map(FoundTheme.model_validate, stored.found):
        quotations = [
            ThemeQuote(pair=pairs[vote], quote=named(each.quote))
            for each in theme.support
            if (vote := stored.read[each.reason - 1]) in pairs
        ]
        if (count := len(quotations)) >= RECURS_FROM:
            system, title = names[theme.system], named(theme.title)
            themes.append(Theme(system=system, stance=theme.stance, title=title, count=count, quotations=quotations))
    return ThemeReport(
        model=stored.run.model,
        written_at=stored.written_at.isoformat(),
        reasons_read=len(stored.read),
        reasons_now=len(pairs),
        themes=sorted(themes, key=lambda theme: (theme["stance"] != "for", -theme["count"])),
    )
