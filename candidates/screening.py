"""A model's screening of queries and of reports, and an owner's overruling of it."""

from collections.abc import Collection, Iterable
from typing import ClassVar, NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field

from candidates import eligibility
from candidates.composing import TYPICAL_TOKENS
from candidates.eligibility import Use
from candidates.jobs import QUERY_SCREEN, REPORT_SCREEN
from candidates.models import Flaw, QueryScreening, ReportScreening
from candidates.writing import active_writers
from exchange.storing.queries import query_digest, query_key
from pairmark.errors import Conflict, UserError
from pairmark.jobs.models import Job, Run
from pairmark.llm import catalog
from pairmark.llm.asking import Question
from pairmark.llm.framing import framed, prompt, query_parts
from pairmark.llm.usage import Usage
from pairmark.markdown import Rendered
from rubrics.content import Words
from rubrics.models import Rubric
from studies import prompts
from studies.display import rendered
from studies.events import Code, record
from studies.models import Member, Query, Report, Study
from studies.runs.plans import Caller, OnQuery, Options, Plan, Subject
from studies.runs.steering import add_run


class _QueryReply(BaseModel):
    reason: Words
    needs_report: bool
    topic: Words = Field(max_length=200)
    rewrite: Words


class _ReportReply(BaseModel):
    reason: Words
    evident_errors: bool
    mere_aggregation: bool
    rating: int = Field(ge=1, le=10)


class _Screen[About: Subject](Plan[Options, About]):
    options_type, page = Options, "generate"
    prompt_kind: ClassVar[str]

    def _basis(self) -> dict[str, str]:
        """What its decisions rest on. Those that rest on another model or prompt are to do again."""
        own = self.study.prompts.filter(kind=self.prompt_kind, chosen=True).values_list("digest", flat=True).first()
        model = catalog.usable().get(self.run.model)
        return {"model": model.model if model else self.run.served_as, "prompt": own or ""}

    def gave_up(self, subject: About | None) -> None:
        if subject is None:
            eligibility.request_advance(self.study)


class QueryScreen(_Screen[OnQuery]):
    kind, title, subject_type = QUERY_SCREEN, gettext_lazy("Query screen"), OnQuery
    prompt_kind = "screen_query"

    def _due(self) -> QuerySet[Query]:
        """What an owner has overruled stands."""
        outdated = QueryScreening.objects.filter(use=F("proposed")).exclude(**self._basis())
        due = Q(pk__in=eligibility.unscreened(self.study)) | Q(pk__in=outdated.values("query"))
        return eligibility.originals(self.study).filter(due)

    def missing(self) -> list[OnQuery]:
        return OnQuery.each_of(self._due().filter(batch__held=False))

    def describe(self, subject: OnQuery) -> str:
        return subject.text()

    def _question(self, subject: OnQuery) -> Question[_QueryReply]:
        instructions = [prompts.instructions(self.study, self.prompt_kind), prompt("screen_reply", of_query=True)]
        return framed(instructions, [("query", subject.text())], _QueryReply)

    def usage(self, subject: OnQuery) -> Usage:
        return Usage(self._question(subject).size, 150)

    def do(self, subject: OnQuery, caller: Caller) -> None:
        waiting, basis = self._due().filter(pk=subject.query_id), self._basis()
        waiting.get()
        reply = caller.ask(self._question(subject)).value
        with self.study.writing():
            query = waiting.get()
            if reply.topic and not query.topic:
                # The digest stays, so that the same file imported again still finds this query.
                query.topic = reply.topic
                query.save(update_fields=["topic"])
            rewrite = None if query.messages else _rewritten(query, reply.rewrite)
            wording = Use.REWRITE if rewrite and reply.rewrite else Use.ORIGINAL
            use = wording if reply.needs_report else Use.DROP
            decision = {"rewrite": rewrite, "proposed": use, "use": use, "reason": reply.reason}
            QueryScreening.objects.update_or_create(query=query, defaults=decision | basis)
            for each in filter(None, (query, rewrite)):
                eligibility.request_advance(self.study, each.pk)


def _rewritten(query: Query, text: str) -> Query | None:
    """None if the study has that wording already. An earlier rewrite stays once anything was made from it."""
    if earlier := Query.objects.filter(rewrite_of__query=query).first():
        if earlier.text == text or earlier.reports.exists() or Rubric.objects.filter(query=earlier).exists():
            return earlier
        earlier.delete()
    if not text or query.study.queries.filter(key=query_key(text)).exists():
        return None
    kept = {
        name: getattr(query, name)
        for name in ("study", "batch_id", "external_id", "topic", "language", "split", "context")
    }
    digest = query_digest(text, query.topic, query.language, query.context, None)
    return Query.objects.create(key=query_key(text), digest=digest, text=text, **kept)


class Written(NamedTuple):
    report_id: int


class Unwritten(NamedTuple):
    """It counts in the estimate, and is screened once its system has written it."""

    query_id: int
    system: str


class ReportScreen(_Screen[Written | Unwritten]):
    kind, title, subject_type = REPORT_SCREEN, gettext_lazy("Report screen"), Written
    prompt_kind = "screen_report"

    def unscreened(self) -> QuerySet[Report]:
        """Imported reports too, on a query where they compete with generated ones."""
        generated = eligibility.candidates(self.study).filter(origin__isnull=False)
        outdated = ReportScreening.objects.filter(ruling="").exclude(**self._basis())
        due = Q(screening=None) | Q(pk__in=outdated.values("report"))
        return eligibility.candidates(self.study).filter(due, query__in=generated.values("query"))

    def missing(self) -> list[Written | Unwritten]:
        return [*map(Written, self.unscreened().order_by("pk").values_list("pk", flat=True)), *self.waiting()]

    def waiting(self) -> set[Unwritten]:
        return {
            Unwritten(each.query_id, writer.run.name)
            for writer in active_writers(self.study)
            for each in set(writer.missing()) - writer.failed()
        }

    def enqueue(self, subjects: Iterable[Written | Unwritten], last: Collection[Written | Unwritten] = ()) -> None:
        super().enqueue((subject for subject in subjects if isinstance(subject, Written)), last)

    def describe(self, subject: Written | Unwritten) -> str:
        assert isinstance(subject, Written)
        return " · ".join(Report.objects.values_list("system", "query__text").get(pk=subject.report_id))

    def _question(self, query: Query, text: str) -> Question[_ReportReply]:
        instructions = [prompts.instructions(self.study, self.prompt_kind), prompt("screen_reply")]
        return framed(instructions, [*query_parts(query.text, query.context), ("report", text)], _ReportReply)

    def _rendered(self, report: Report) -> Rendered:
        return rendered(self.study, report)

    def usage(self, subject: Written | Unwritten) -> Usage:
        if isinstance(subject, Unwritten):
            return Usage(self._question(Query.objects.get(pk=subject.query_id), "").size + TYPICAL_TOKENS, 120)
        report = Report.objects.select_related("query").get(pk=subject.report_id)
        return Usage(self._question(report.query, self._rendered(report).for_model()).size, 120)

    def do(self, subject: Written | Unwritten, caller: Caller) -> None:
        assert isinstance(subject, Written)
        report, basis = Report.objects.select_related("query").get(pk=subject.report_id), self._basis()
        if ReportScreening.objects.filter(Q(**basis) | ~Q(ruling=""), report=report).exists():
            return
        rendered = self._rendered(report)
        reply = caller.ask(self._question(report.query, rendered.for_model())).value
        broken = [number for number in rendered.unlisted_citations if number > len(report.query.context)]
        found = {Flaw.CITATIONS: broken, Flaw.ERRORS: reply.evident_errors, Flaw.AGGREGATION: reply.mere_aggregation}
        facts: dict[str, object] = {"flaws": [flaw.value for flaw in found if found[flaw]], **basis}
        numbers = "".join(f"[{number}]" for number in broken[:10])
        lead = _("It has no source for %(numbers)s.") % {"numbers": numbers} if broken else ""
        facts |= {"rating": reply.rating, "reason": f"{lead} {reply.reason}".strip()}
        with self.study.writing():
            ReportScreening.objects.update_or_create(report=report, defaults=facts)
            eligibility.request_advance(self.study, report.query_id)


SCREENS: dict[str, type[QueryScreen | ReportScreen]] = {"queries": QueryScreen, "reports": ReportScreen}


def add_screen(study: Study, actor: Member | None, of: str, model: str) -> Run:
    """A study has one of each. Naming another model replaces it. Its decisions stay until they are made again."""
    if of not in SCREENS:
        raise UserError(_("A screen is of queries or of reports."))
    plan, model = SCREENS[of], catalog.find(model).name
    with study.writing():
        others = plan.runs(study).exclude(model=model)
        if others.filter(jobs__state__in=Job.UNFINISHED).exists():
            raise Conflict(_("Another model is screening these. Cancel its run first."))
        others.delete()
        return add_run(study, actor, plan, model, of, Options())


def overrule_query(member: Member, query: Query, use: str) -> None:
    """Reports stay. Pairs of a wording that is no longer used are withdrawn, unless work on them has begun."""
    with member.study.writing():
        screening = QueryScreening.objects.filter(query=query).first() or QueryScreening(query=query)
        if use not in Use or (use == Use.REWRITE and not screening.rewrite_id):
            raise UserError(_("A query is kept, dropped, or replaced by its rewrite if it has one."))
        screening.use = use
        screening.save()
        record(member.study, member, Code.QUERY_OVERRULED, f"{use}: {query.text[:80]}")
        for wording in filter(None, (query.pk, screening.rewrite_id)):
            eligibility.request_advance(member.study, wording)


def overrule_report(member: Member, report: Report, ruling: str) -> None:
    """A kept report goes ahead of all others. An empty ruling gives the decision back to the model."""
    if ruling not in ("", *ReportScreening.Ruling.values):
        raise UserError(_("A report is kept or rejected."))
    with member.study.writing():
        ReportScreening.objects.update_or_create(report=report, defaults={"ruling": ruling})
        ReportScreening.objects.filter(report=report, ruling="", rating=0).delete()
        record(member.study, member, Code.REPORT_OVERRULED, f"{ruling or '–'}: {report.system}")
        eligibility.request_advance(member.study, report.query_id)
