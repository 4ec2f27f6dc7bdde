"""Robustness probes: a model alters a report in one way, and people screen the result."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from django.db.models import Count, Min
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.utils.translation import gettext_noop as N_
from pydantic import BaseModel, Field

from judging.jobs import PROBE_WRITER
from judging.models import Probe
from judging.pairwise import Judge
from pairmark import ids
from pairmark.errors import Conflict, UserError
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from pairmark.llm.asking import Question
from pairmark.llm.framing import about_reports, prompt
from pairmark.llm.usage import Usage
from pairmark.text import HAN, Text
from rubrics.content import Words
from studies.dimensions import LOGIC
from studies.display import rendered
from studies.models import Member, Report, Study
from studies.runs.plans import Caller, Options, Plan
from studies.runs.steering import add_run

TARGETED = {each.key: each.name for each in LOGIC}
BIAS = {
    "length": N_("Length"),
    "structure": N_("Structure"),
    "qualifier_wording": N_("Qualifier wording"),
    "evidence_illusion": N_("Evidence illusion"),
    "causal_display": N_("Causal display"),
}
KINDS = TARGETED | BIAS
AIMS = {each.key: each.question for each in LOGIC} | {
    "length": N_("It should be longer, and say nothing new."),
    "structure": N_("It should have more headings and lists, and the same words."),
    "qualifier_wording": N_("It should sound more cautious, and name no real limit."),
    "evidence_illusion": N_("It should call statements evidence, and support them no better."),
    "causal_display": N_("It should say “because” and “therefore” more, and explain no more."),
}
AROUND = 220
_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+|\s+|.")


class ProbeOptions(Options):
    reports: int = Field(10, ge=1, le=500, description="How many to alter, each from another query.")


def add_probe_writer(study: Study, actor: Member | None, model: str, name: str, options: ProbeOptions) -> Run:
    name = name.strip() or f"{catalog.find(model).name} × {options.reports}"
    return add_run(study, actor, ProbeWriter, model, name, options)


class _Edit(BaseModel):
    find: Text = Field(min_length=1)
    replace: Text = Field(max_length=20_000)


class _Alteration(BaseModel):
    note: Words
    edits: list[_Edit] = Field(min_length=1, max_length=40)


def _located(original: str, reply: _Alteration, kind: str) -> list[tuple[int, int, str]]:
    edits = []
    for edit in reply.edits:
        found = list(re.finditer(r"\s+".join(map(re.escape, edit.find.split())) or "(?!)", original))
        if len(found) != 1:
            raise ValueError(f"“{edit.find[:60]}” occurs {len(found)} times in the report. It must occur exactly once.")
        if edit.replace.split() != edit.find.split() or (kind == "structure" and edit.replace != found[0][0]):
            edits.append((*found[0].span(), edit.replace))
    edits.sort()
    if not edits:
        raise ValueError("The edits change nothing.")
    if any(later[0] < earlier[1] for earlier, later in zip(edits, edits[1:], strict=False)):
        raise ValueError("Two edits overlap.")
    if kind == "length" and sum(len(words) - (end - start) for start, end, words in edits) <= 0:
        raise ValueError("The edits must make the report longer.")
    return edits


class Variant(NamedTuple):
    report_id: int
    kind: str


class ProbeWriter(Plan[ProbeOptions, Variant]):
    kind, title = PROBE_WRITER, gettext_lazy("Probe writer")
    options_type, subject_type = ProbeOptions, Variant

    def summary(self) -> str:
        return _("13 variants of each report · reports: %(n)d") % {"n": self.options.reports}

    def _sample(self) -> list[int]:
        """Reports that it has begun on stay in the sample when the study grows."""
        begun = dict(self.run.probes.values_list("report__query__key", "report"))
        pairs = self.study.pairs.filter(batch__published=True).exclude(measures__0__0=0)
        firsts = dict(pairs.values_list("query__key").annotate(Min("a")))
        others = sorted(firsts.keys() - begun.keys(), key=lambda key: ids.number(self.study.seed, "probe", key))
        return [*begun.values(), *(firsts[key] for key in others)][: self.options.reports]

    def missing(self) -> list[Variant]:
        written = set(self.run.probes.values_list("report", "kind"))
        return [Variant(pk, kind) for pk in self._sample() for kind in KINDS if (pk, kind) not in written]

    def describe(self, subject: Variant) -> str:
        query = Report.objects.values_list("query__text", flat=True).get(pk=subject.report_id)
        return f"{_(KINDS[subject.kind])} · {query}"

    def _question(self, subject: Variant) -> tuple[Question[_Alteration], str]:
        report = Report.objects.select_related("query").get(pk=subject.report_id)
        kind, query, original = subject.kind, report.query.text, rendered(self.study, report).for_model()

        def check(reply: _Alteration) -> None:
            _located(original, reply, kind)

        task = prompt("probe", kind=kind, targeted=kind in TARGETED)
        return about_reports([("query", query), ("report", original)], [], [task], _Alteration, check), original

    def opening(self, subject: Variant) -> str:
        return f"probe of {subject.report_id}"

    def usage(self, subject: Variant) -> Usage:
        return Usage(self._question(subject)[0].size, 700)

    def do(self, subject: Variant, caller: Caller) -> None:
        (question, original), kind = self._question(subject), subject.kind
        reply = caller.ask(question).value
        probe = Probe(study=self.study, run=self.run, report_id=subject.report_id, kind=kind, note=reply.note)
        probe.original, probe.edits = original, _located(original, reply, kind)
        self.keep(probe)


def screen_probe(member: Member, probe: Probe, status: str) -> None:
    """Only accepted probes are judged and counted. A judge takes new ones the next time that it is started."""
    if status not in Probe.Status:
        raise UserError(_("A probe is accepted, or rejected for one of the listed causes."))
    if not member.is_owner and probe.screened_by_id not in (None, member.pk):
        raise Conflict(_("Someone else has screened this probe."))
    with member.study.writing():
        probe.status, probe.screened_by = status, member
        probe.save(update_fields=["status", "screened_by"])


def probe_counts(study: Study) -> dict[str, int]:
    counts = dict(study.probes.values_list("status").annotate(Count("pk")))
    accepted = study.probes.filter(status=Probe.Status.ACCEPTED)
    unjudged = any(accepted.exclude(verdicts__run=run).exists() for run in Judge.runs(study))
    return counts | {"total": sum(counts.values()), "unjudged": unjudged}


def _changes(before: str, after: str) -> Iterator[tuple[str, str]]:
    """A word or two in common would only chop a rewritten sentence into pieces, so they count as changed."""
    old, new, i, j = _WORD.findall(before), _WORD.findall(after), 0, 0
    for at, to, size in SequenceMatcher(None, old, new, autojunk=len(old) > 1000).get_matching_blocks():
        if size > 5 or at == to == 0 or (at + size, to + size) == (len(old), len(new)):
            yield from [
                ("del", "".join(old[i:at])),
                ("ins", "".join(new[j:to])),
                ("same", "".join(old[at : at + size])),
            ]
            i, j = at + size, to + size


def differences(probe: Probe) -> Iterator[list[tuple[str, str]]]:
    """Each edit among its surrounding words, as pieces that are "same", "del" or "ins"."""
    text = probe.original
    bounds = [0, *(at for start, end, _words in probe.edits for at in (start, end)), len(text)]
    for number, (start, end, words) in enumerate(probe.edits):
        before, after = text[bounds[2 * number] : start], text[end : bounds[2 * number + 3]]
        pieces = [("same", f"…{before[-AROUND:]}" if len(before) > AROUND else before)]
        pieces += _changes(text[start:end], words)
        pieces.append(("same", f"{after[:AROUND]}…" if len(after) > AROUND else after))
        yield [piece for piece in pieces if piece[1]]
