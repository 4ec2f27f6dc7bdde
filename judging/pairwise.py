"""A pairwise judge: one model and rubric, asked about each pair in both orders."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field

from judging.jobs import JUDGE
from judging.models import Probe, Verdict
from judging.questions import ORDERS, OVERALL, read_verdict, verdict_question
from pairmark.errors import Unusable
from pairmark.jobs.models import Run
from pairmark.llm import catalog
from pairmark.llm.asking import Question
from pairmark.llm.framing import prompt, query_parts
from pairmark.llm.usage import Usage
from pairmark.text import Text
from rubrics.content import Context
from rubrics.models import Rubric
from rubrics.questions import prepare, typical_reply
from rubrics.subjects import Subject
from studies import prompts
from studies.dimensions import LOGIC, Dimension
from studies.display import rendered_pair, with_text
from studies.models import Member, Pair, Query, State, Study, Tally
from studies.runs.plans import Caller, Options, Plan
from studies.runs.steering import add_run
from studies.sides import Sides

RUBRIC_NAMES = {
    "none": gettext_lazy("no rubric"),
    "general": gettext_lazy("general rubric"),
    "context": gettext_lazy("context-aware rubric"),
}
TOKENS_A_CALL = 70


class JudgeChoice(Options):
    rubric: Literal["none", "general", "context"] = "general"
    pairs: Literal["labelled", "all"] = Field("labelled", description="“all” gives a leaderboard and training data.")
    instructions: Text = Field("", max_length=prompts.LONGEST, description="In place of the built-in prompt.")


class JudgeOptions(JudgeChoice):
    """Fixed when the judge is added, so that all its verdicts answer the same question."""

    dimensions: tuple[Dimension, ...]


def options_for(study: Study, choice: JudgeChoice) -> JudgeOptions:
    instructions = prompts.tidy(choice.instructions) or prompt("judge")
    return JudgeOptions(**choice.model_dump() | {"instructions": instructions, "dimensions": study.protocol.dimensions})


def add_judge(study: Study, actor: Member | None, model: str, name: str, choice: JudgeChoice) -> Run:
    options, model = options_for(study, choice), catalog.find(model).name
    name = name.strip() or (model if choice.rubric == "general" else f"{model}-{choice.rubric}")
    # Which pairs it sees changes no verdict, so a judge can be widened later.
    for known in Judge.runs(study).filter(name=name, model=model):
        if Judge(known, study).options.model_copy(update={"pairs": choice.pairs}) == options:
            known.settings = options.model_dump(mode="json")
            known.save(update_fields=["settings"])
    return add_run(study, actor, Judge, model, name, options)


def labelled(study: Study) -> QuerySet[Tally]:
    return Tally.objects.of(study).filter(main=True, state=State.DECIDED)


def _no_verdict(error: Unusable) -> tuple[dict[str, str], dict[str, str]]:
    return {}, {OVERALL: str(error)}


class Judged(NamedTuple):
    """A pair, or else a probe."""

    pair_id: int | None = None
    probe_id: int | None = None


class Judge(Plan[JudgeOptions, Judged]):
    kind, title = JUDGE, gettext_lazy("Judge")
    options_type, subject_type = JudgeOptions, Judged
    shuffled = True

    def summary(self) -> str:
        which = _("all pairs") if self.options.pairs == "all" else _("labelled pairs")
        return f"{RUBRIC_NAMES[self.options.rubric]} · {which}"

    def why_idle(self) -> str:
        return _("No pair has a label yet, and no probe is accepted.")

    def missing(self) -> list[Judged]:
        tallies = labelled(self.study)
        if self.options.pairs == "all":
            tallies = Tally.objects.of(self.study).filter(main=True).exclude(state__in=[State.GOLD, State.DISCARDED])
        given = self.run.verdicts
        # Asked apart, the indexes answer each and no verdict is read.
        unasked = tallies.filter(~Exists(given.filter(pair=OuterRef("pair")))).values_list("pair", flat=True)
        unanswered = given.filter(Exists(tallies.filter(pair=OuterRef("pair"))), whole=False)
        pairs = sorted({*unasked, *unanswered.values_list("pair", flat=True)})
        probes = self.study.probes.filter(
            ~Exists(given.filter(probe=OuterRef("pk"), whole=True)), status=Probe.Status.ACCEPTED
        )
        return [*map(Judged, pairs), *(Judged(probe_id=pk) for pk in probes.values_list("pk", flat=True))]

    def unanswered(self) -> int:
        return self.run.verdicts.filter(whole=False).count()

    def opening(self, subject: Judged) -> str:
        return f"pair {subject.pair_id}" if subject.pair_id else f"probe {subject.probe_id}"

    def place(self, subject: Judged) -> int:
        return subject.pair_id or subject.probe_id or 0

    def describe(self, subject: Judged) -> str:
        if subject.pair_id:
            return Pair.objects.values_list("external_id", flat=True).get(pk=subject.pair_id)
        return Probe.objects.values_list("kind", flat=True).get(pk=subject.probe_id or 0)

    def questions(self, subject: Judged, rubric: Context | None = None) -> list[Question[BaseModel]]:
        dimensions: Sequence[Dimension] = self.options.dimensions
        if subject.pair_id:
            pair = with_text(subject.pair_id)
            a, b = rendered_pair(self.study, pair)
            query, texts = pair.query, (a.for_model(), b.for_model())
        else:
            probe = Probe.objects.get(pk=subject.probe_id or 0)
            query, dimensions = Query.objects.get(reports=probe.report_id), LOGIC
            texts = probe.original, probe.altered
        shown, about = rubric or self.options.rubric != "none", query_parts(query.text, query.context)
        return [
            verdict_question(self.options.instructions, dimensions, shown, about, texts, sides, self.run.name)
            for sides in ORDERS
        ]

    def usage(self, subject: Judged) -> Usage:
        sent, count = sum(each.size for each in self.questions(subject)), len(self.options.dimensions)
        usage = Usage(sent, 2 * TOKENS_A_CALL * (count + 1))
        if self.options.rubric == "context" and subject.pair_id:
            usage += Usage(2 * (rubric := typical_reply(self.study, "context")))
            usage += Usage() if self.stored_rubric(subject.pair_id) else Usage(sent // 2, rubric)
        return usage

    @staticmethod
    def stored_rubric(pair_id: int) -> Context | None:
        found = Rubric.objects.filter(pair=pair_id, kind="context", current=True, status=Rubric.Status.READY)
        content = found.order_by("arm").values_list("content", flat=True).first()
        return Context.model_validate(content) if content else None

    def _rubric(self, pair_id: int, caller: Caller) -> Context:
        """The one that annotators get. Where the pair has none, the judge's model writes one for itself."""
        if stored := self.stored_rubric(pair_id):
            return stored
        subject = Subject("context", Pair.objects.values_list("query", flat=True).get(pk=pair_id), pair_id)
        asking = prepare(self.study, subject, prompts.instructions(self.study, "context"))
        return Context.model_validate(asking.content(caller.ask(asking.question, "rubric").value)[0])

    @staticmethod
    def _answer(question: Question[BaseModel], sides: Sides, caller: Caller) -> tuple[dict[str, str], dict[str, str]]:
        try:
            return read_verdict(caller.ask(question, f"verdict, {sides.left} first").value, sides)
        except Unusable as error:
            return _no_verdict(error)

    def do(self, subject: Judged, caller: Caller) -> None:
        """No verdict counts against the judge, so it is stored. The job fails too, so that the owner sees why."""
        earlier = self.run.verdicts.filter(pair=subject.pair_id, probe=subject.probe_id)
        if earlier.filter(whole=True).exists():
            return
        rubric = None
        try:
            if self.options.rubric == "context" and subject.pair_id:
                rubric = self._rubric(subject.pair_id, caller)
        except Unusable as error:
            answers = [_no_verdict(error) for _sides in ORDERS]
        else:
            asked = zip(self.questions(subject, rubric), ORDERS, strict=True)
            answers = [self._answer(question, sides, caller) for question, sides in asked]
        choices, reasons = zip(*answers, strict=True)
        verdict = Verdict(run=self.run, choices=choices, reasons=reasons, whole=all(choices), **subject._asdict())
        verdict.rubric = rubric and rubric.model_dump()
        self.keep(verdict, in_place_of=earlier.filter(whole=False))
        if not verdict.whole:
            raise Unusable(next(reason[OVERALL] for choice, reason in answers if not choice))
