"""A job's calls to models. Each is in the ledger and under the limits on spending, and none is paid for twice."""

from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel

from pairmark import db, ids
from pairmark.errors import TryLater, UserError
from pairmark.jobs import ending, ledger, spending
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import LOCK, MODEL_CHANNEL
from pairmark.llm import asking, catalog
from pairmark.llm.asking import Answer, Meter, Question
from pairmark.llm.catalog import Model
from pairmark.llm.failures import Unanswered
from pairmark.llm.messages import Completion, Ending, Request, Turn
from pairmark.llm.models import Call
from pairmark.llm.sources import Sources
from pairmark.saving import assign

CACHE_LIFE = timedelta(minutes=5)
"""The shortest that providers keep a prompt's opening."""


@dataclass
class _Entry(Meter):
    """The meter for one question, which may take several calls."""

    job: Job
    model: Model
    step: str
    question_hash: str
    last_call: int = 0

    def earlier(self) -> Answer[str] | None:
        kept = Call.objects.filter(scope=self.job.scope, question_hash=self.question_hash).first()
        return Answer(kept.text, kept.usage, Sources(**kept.sources or {})) if kept else None

    def complete(self, model: Model, request: Request) -> Completion:
        """A job that was interrupted gets the replies that it had before, and goes on from there."""
        asked = ids.digest(self.job.public_id, self.question_hash, request.messages, request.max_tokens)
        replies = Call.objects.filter(request_hash=asked, state__in=[Ending.WHOLE, Ending.CUT_OFF, Ending.REFUSED])
        if had := replies.first():
            self.last_call = had.pk
            return Completion(had.text, had.usage, Ending(had.state), Sources(**had.sources or {}))
        about = {"scope": self.job.scope, "job": self.job.public_id, "step": self.step, "model": model.name}
        call = Call(state=Call.SENT, request_hash=asked, **about, **asdict(request.most))
        call.billed = asdict(model.bill(request.most))
        with ending.put_off():
            while not self._enter(call):
                self.wait(0.2, "")  # Close to a limit, fewer calls run at once.
            self.last_call = call.pk
            db.release()
            try:
                completion = super().complete(model, request)
            except Unanswered:
                ledger.write_off([call])
                raise
            except UserError:
                ledger.strike(call)
                raise
            ledger.settle(call, completion, model.bill(completion.usage))
        return completion

    def _enter(self, call: Call) -> bool:
        with db.writing(LOCK):
            call.run, call.at = self._run_if_it_goes_on(), timezone.now()
            if fits := spending.has_room(call, self.model, call.run):
                call.save()
            return fits

    def _run_if_it_goes_on(self) -> Run | None:
        """A retry or a repair is a new call, which a pause or a cancellation forbids."""
        run = Run.objects.filter(pk=self.job.run_id or 0, state=Run.State.RUNNING).first()
        if self.job.run_id and not run:
            raise TryLater("")
        return run

    def wait(self, seconds: float, why: str) -> None:
        if why:
            with db.writing(LOCK):
                assign(self.job, setback=why)
        while seconds > 0:
            self._run_if_it_goes_on()
            db.release()
            if ending.asked.wait(min(seconds, 1)):
                raise TryLater("")
            seconds -= 1

    def accept(self, text: str, sources: Sources) -> None:
        with db.writing(LOCK):
            Call.objects.filter(pk=self.last_call).update(
                question_hash=self.question_hash, text=text, sources=sources.stored
            )
            if self.job.setback:
                assign(self.job, setback="")


class Caller:
    """By default it calls the model that the job was queued for. A step may name another."""

    def __init__(self, job: Job) -> None:
        self.job, self.model = job, catalog.find(job.channel.removeprefix(MODEL_CHANNEL))

    def _entry(self, model: Model | None, step: str, *question: object) -> _Entry:
        model = model or self.model
        return _Entry(self.job, model, step or self.job.kind, ids.digest(model.base_url, model.model, *question))

    def window(self) -> int | None:
        from pairmark.llm.providers import window_of

        return window_of(self.model)

    def _shares_its_opening(self) -> bool:
        """With a job that is about to run or has just run. Otherwise caching it would only add a fee."""
        alike = Job.objects.filter(opening=self.job.opening, channel=self.job.channel).exclude(pk=self.job.pk)
        close = Q(state__in=[Job.State.QUEUED, Job.State.RUNNING]) | Q(finished_at__gt=timezone.now() - CACHE_LIFE)
        return bool(self.job.opening) and alike.filter(close).exists()

    def ask[Reply: BaseModel](
        self, question: Question[Reply], step: str = "", model: Model | None = None
    ) -> Answer[Reply]:
        """A question that was answered before, by any job of this scope, costs nothing."""
        entry = self._entry(model, step, question.instructions, question.material + question.rest, question.edition)
        if earlier := entry.earlier():
            return Answer(question.reply.model_validate_json(earlier.value), earlier.usage)
        answer = asking.ask(entry.model, question, entry, self._shares_its_opening())
        entry.accept(answer.value.model_dump_json(), answer.sources)
        return answer

    def write(
        self, messages: list[Turn], temperature: float | None, step: str = "", model: Model | None = None
    ) -> Answer[str]:
        """Prose. Only another try at the same subject of the same run reuses it, so each gets its own sample."""
        entry = self._entry(model, step, self.job.run.public_id if self.job.run else "", self.job.key, step, messages)
        if earlier := entry.earlier():
            return earlier
        answer = asking.write(entry.model, messages, entry, temperature)
        entry.accept(answer.value, answer.sources)
        return answer
