"""Taking a batch out again: one whose import failed, or one that nobody has voted on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from django.db.models import Case, Exists, Model, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Greatest
from django.utils.translation import gettext as _

from adjudication.effects import Effect, rehearse
from adjudication.models import Purpose, Ruling, Vote
from adjudication.settling import settle_all, settle_without_steering
from annotation.models import Assignment, Note
from exchange.jobs import FINISH_UNDO
from exchange.models import Mention
from exchange.storing.completing import forget_facts
from exchange.storing.queries import Topics
from pairmark import db
from pairmark.chunks import in_chunks
from pairmark.errors import Conflict
from pairmark.jobs.models import Job
from pairmark.saving import assign
from rubrics.models import Rubric
from rubrics.versions import jobs_of, withdraw_version
from rubrics.writing import without_orphans
from studies import attachments, preparing
from studies.events import Code, record
from studies.finishing import catch_up, done_once
from studies.models import Batch, Member, Pair, Query, Report, Role, Study, Tally
from studies.sides import AS_IMPORTED, spelt_out
from studies.tallies import steer_tallies

LARGE: tuple[type[Model], ...] = (Vote, Tally, Pair, Report, Query)


def _heir(batch: Batch, kind: Mention.Kind, row: str = "pk") -> Subquery:
    """The first other batch that brought the same row, or null."""
    mentions = Mention.objects.filter(kind=kind, row=OuterRef(row), batch__published=True).exclude(batch=batch)
    return Subquery(mentions.order_by("batch").values("batch")[:1])


def _pairs_with_heirs(batch: Batch) -> QuerySet[Any]:
    """A pair stays if a later file brought it too, or brought its reports to be paired."""

    def holder(side: str) -> Coalesce:
        elsewhere = Report.objects.filter(pk=OuterRef(side)).exclude(batch=batch).values("batch")
        return Coalesce(Subquery(elsewhere), _heir(batch, Mention.Kind.REPORT, side))

    pairs = batch.pairs.annotate(holder_a=holder("a"), holder_b=holder("b"), latest=Greatest("holder_a", "holder_b"))
    both_held = Q(a__pooled=True, holder_a__isnull=False, holder_b__isnull=False)
    paired_again = When(both_held, latest__gt=batch.pk, then="latest")
    return pairs.annotate(heir=Coalesce(_heir(batch, Mention.Kind.PAIR), Case(paired_again)))


@dataclass(frozen=True)
class Undoing:
    batch: Batch

    @property
    def going(self) -> QuerySet[Pair]:
        return _pairs_with_heirs(self.batch).filter(heir=None)

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(pair__in=self.going)

    def refuse_if_worked_on(self) -> None:
        """Votes that came in its own files go with it. Anybody's vote or ruling on a pair that would go keeps it."""
        batch, going = self.batch, self.going
        votes = Vote.objects.filter(tally__pair__batch=batch).exclude(batch=batch).exclude(purpose=Purpose.PRACTICE)
        rulings = Ruling.objects.standing().filter(tally__pair__batch=batch)

        def any_would_go(work: QuerySet[Any]) -> bool:
            """Heirs are sought only for the pairs with such work, which are mostly none."""
            return going.filter(pk__in=work.values("tally__pair")).exists()

        if any_would_go(votes.filter(batch=None)) or any_would_go(rulings) or going.exclude(gold_author=None).exists():
            raise Conflict(_("This batch has votes or rulings, so it cannot be undone. Put it on hold instead."))
        if any_would_go(votes):
            raise Conflict(_("A later batch brought votes on this one's pairs. Undo that one first."))
        if batch.reports.filter(origin__isnull=False).exists():
            raise Conflict(
                _("Models have written reports for this batch, so it cannot be undone. Put it on hold instead.")
            )
        only_here = (
            batch.reports.annotate(heir=_heir(batch, Mention.Kind.REPORT)).filter(pooled=True, heir=None).values("pk")
        )
        if batch.study.pairs.exclude(batch=batch).filter(Q(a__in=only_here) | Q(b__in=only_here)).exists():
            raise Conflict(_("A later batch is paired with this one's reports. Undo that one first."))

    def writings(self) -> Iterator[tuple[Member | None, str]]:
        """What people wrote on the pairs that go, which the study's log keeps."""
        for each in self.assignments.filter(draft__isnull=False).select_related("member", "pair"):
            draft = each.draft or {}
            words = [draft["reason"], *(f"“{quote['quote']}” {quote['note']}" for quote in draft["evidence"])]
            if text := "\n".join(filter(None, words)):
                yield each.member, f"{each.pair.external_id}: {AS_IMPORTED.retold(text, each.sides)}"
        notes = Note.objects.filter(assignment__pair__in=self.going).exclude(text="")
        for note in notes.select_related("assignment__member", "assignment__pair__query"):
            yield note.assignment.member, f"{note.assignment.pair.external_id}: {note.text_for(AS_IMPORTED)}"
        for ruling in Ruling.objects.filter(tally__pair__in=self.going).select_related("member", "tally__pair"):
            yield ruling.member, f"{ruling.tally.pair.external_id}: {AS_IMPORTED.retold(ruling.reason, ruling.sides)}"
        kept_queries = Report.objects.exclude(batch=self.batch).filter(query__batch=self.batch).values("query")
        shared = Q(pair=None, query__batch=self.batch) & ~Q(query__in=kept_queries)
        edited = Rubric.objects.filter(Q(pair__in=self.going) | shared, origin=Rubric.Origin.EDITED)
        for rubric in edited.select_related("author", "query"):
            yield rubric.author, f"{rubric.query.text[:80]}: {spelt_out(orjson.dumps(rubric.content).decode())}"

    @property
    def votes_going(self) -> QuerySet[Vote]:
        orphans = self.batch.votes.annotate(heir=_heir(self.batch, Mention.Kind.VOTE)).filter(heir=None)
        return Vote.objects.filter(pk__in=orphans.values("pk"))

    def effect(self) -> Effect:
        """On the pairs that stay."""
        study = self.batch.study

        def take_out(chunk: list[int]) -> None:
            self.votes_going.filter(tally__in=chunk).delete()
            settle_without_steering(study, list(Tally.objects.filter(pk__in=chunk)))

        staying = Tally.objects.filter(pk__in=self.votes_going.values("tally")).exclude(pair__in=self.going)
        chunks = in_chunks(staying, 200)
        return sum((rehearse(study, Tally.objects.filter(pk__in=c), partial(take_out, c)) for c in chunks), Effect())

    def facts(self) -> list[tuple[str, int]]:
        batch, going = self.batch, self.going.count()
        new_queries = batch.queries.exclude(pk__in=Report.objects.exclude(batch=batch).values("query"))
        counts = [
            (_("Pairs deleted"), going),
            (
                _("Queries deleted"),
                new_queries.annotate(heir=_heir(batch, Mention.Kind.QUERY)).filter(heir=None).count(),
            ),
            (_("Pairs that stay, since a later file has them too"), batch.pairs.count() - going),
            (_("Imported votes deleted"), self.votes_going.count()),
            *self.effect().label_facts(),
            (_("Rubrics deleted"), Rubric.objects.filter(Q(batch=batch) | Q(pair__in=self.going)).count()),
            (_("Queries that lose a topic, language or sources"), batch.mentions.exclude(filled=[]).count()),
            (_("People who have one of its pairs open"), self.assignments.filter(state=Assignment.State.OPEN).count()),
            (_("Drafts, notes and edits, which the log keeps"), sum(1 for _each in self.writings())),
        ]
        return [(name, count) for name, count in counts if count] or counts[:1]


def undo_batch(batch: Batch, actor: Member | None) -> None:
    study, undoing = batch.study, Undoing(batch)
    with study.importing():
        catch_up(study)
        if not study.batches.filter(pk=batch.pk, published=True).exists():
            return
        undoing.refuse_if_worked_on()
        _hand_over(batch)
        with study.writing():
            undoing.refuse_if_worked_on()
            for author, text in undoing.writings():
                record(study, author, Code.BATCH_WORDS_KEPT, text)
            # From here on nobody can vote on these pairs, and so no vote can be lost with them.
            undoing.assignments.update(state=Assignment.State.WITHDRAWN, holds_slot=False)
            assign(batch, published=False)
            record(study, actor, Code.BATCH_UNDONE, batch.name)
            FINISH_UNDO.enqueue(study.scope, batch.pk)
        catch_up(study)


def _by_heir(chosen: Iterable[tuple[int, int | None]]) -> Iterator[tuple[int, list[int]]]:
    """From pairs of an id and its heir, in groups small enough to write without holding up a vote."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for pk, heir in chosen:
        if heir:
            groups[heir].append(pk)
    for heir, row_ids in groups.items():
        yield from ((heir, row_ids[at : at + 100]) for at in range(0, len(row_ids), 100))


def _hand_over(batch: Batch) -> None:
    """Give later batches what they brought too. Both are published, so nobody sees a difference."""
    study = batch.study
    for heir, pairs in _by_heir(_pairs_with_heirs(batch).values_list("pk", "heir")):
        with study.writing():
            Pair.objects.filter(pk__in=pairs).update(batch=heir)
            (tallies := Tally.objects.filter(pair__in=pairs)).update(batch=heir)
            steer_tallies(study.batches.get(pk=heir), tallies)
            study.members.update(cursor=0)
    in_later_pairs: dict[int, int] = {}
    for a, b, later in (
        study.pairs.exclude(batch=batch).filter(Q(a__batch=batch) | Q(b__batch=batch)).values_list("a", "b", "batch")
    ):
        in_later_pairs |= {a: later, b: later}
    kinds: dict[Mention.Kind, type[Model]] = {
        Mention.Kind.REPORT: Report,
        Mention.Kind.RUBRIC: Rubric,
        Mention.Kind.VOTE: Vote,
    }
    for kind, model in kinds.items():
        heirs = model._default_manager.filter(batch=batch).annotate(heir=_heir(batch, kind)).values_list("pk", "heir")
        in_use = in_later_pairs if model is Report else {}
        for heir, row_ids in _by_heir((pk, heir or in_use.get(pk)) for pk, heir in heirs):
            with study.writing():
                model._default_manager.filter(pk__in=row_ids).update(batch=heir)


@done_once
def finish_job(study: Study, job: Job) -> None:
    """Take back what a batch that is now hidden did to the rest of the study, and delete it."""
    if batch := study.batches.filter(pk=int(job.key)).first():
        settle_all(study, Tally.objects.filter(pk__in=batch.votes.values("tally")).exclude(batch=batch))
        _release_queries(batch)
        on_others = batch.rubrics.exclude(pair__batch=batch).exclude(query__batch=batch)
        for rubric in on_others.defer("content"):
            withdraw_version(study, rubric, in_use=Assignment.objects.filter(rubric=rubric).exists())
        discard(batch)
    with study.writing():
        record(study, None, Code.BATCH_REMOVED, job.key)
        systems = Report.objects.filter(batch__study=study).exclude(system="").values_list("system", flat=True)
        assign(study, systems=sorted(systems.distinct()), has_gold=study.tallies.filter(gold=True).exists())


def _release_queries(batch: Batch) -> None:
    """Those that other batches use go to them. All lose the topic, language and sources that only this batch gave."""
    study, topics = batch.study, Topics(batch.study)
    by_reports = Report.objects.filter(query=OuterRef("pk")).exclude(batch=batch).order_by("batch").values("batch")[:1]
    heirs = batch.queries.annotate(heir=Coalesce(_heir(batch, Mention.Kind.QUERY), Subquery(by_reports)))
    for heir, queries in _by_heir(heirs.values_list("pk", "heir")):
        with study.writing():
            for pk in queries:
                forget_facts(study, pk, topics)
            Query.objects.filter(pk__in=queries).update(batch=heir)
    for chunk in in_chunks(batch.mentions.exclude(filled=[]), 100):
        with study.writing():
            for pk, filled in Mention.objects.filter(pk__in=chunk).values_list("row", "filled"):
                forget_facts(study, pk, topics, filled)
            Mention.objects.filter(pk__in=chunk).delete()


def discard(batch: Batch) -> None:
    """Delete a hidden batch. The large tables go without the ORM's collector, which would load every report."""
    study = batch.study
    with study.writing():
        Assignment.objects.filter(tally__batch=batch).delete()
        Vote.objects.filter(tally__batch=batch, batch=None).delete()
        for model in LARGE:
            for link in model._meta.related_objects:
                if (attached := link.related_model) not in LARGE:
                    attached._default_manager.filter(**{f"{link.field.name}__batch": batch}).delete()
    tables: list[type[Model]] = [Mention, *LARGE]
    for model in tables:
        for chunk in in_chunks(model._default_manager.filter(batch=batch), 200):
            with db.writing(f"import:{study.pk}"):
                db.delete_rows(model._meta.db_table, chunk)
    with study.writing():
        batch.delete()
        study.members.filter(role__in=[Role.IMPORTED, Role.MODEL], votes=None).delete()
        study.match_ups.exclude(Exists(Tally.objects.filter(match_up=OuterRef("pk")))).delete()
    without_orphans(jobs_of(study))
    attachments.tidy(study)
    preparing.tidy(study)
