"""A rubric's versions, and the readiness of the pairs that wait for it."""

from collections.abc import Iterable, Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from pairmark import db, rows
from pairmark.chunks import in_chunks
from pairmark.errors import UserError
from pairmark.jobs.models import Job
from pairmark.jobs.queue import LOCK, WAITING
from rubrics.content import CONTENT_TYPES, Content, kind_of
from rubrics.jobs import RUBRIC
from rubrics.models import Rubric
from rubrics.subjects import Subject
from studies.models import Pair, Query, Study, Tally
from studies.protocol import STORED_ARMS
from studies.tallies import requeued


def jobs_of(study: Study) -> QuerySet[Job]:
    return RUBRIC.jobs(study.scope)


def drop_orphans(subjects: Mapping[int, Subject]) -> None:
    """Of these jobs, by id, delete those about a pair or query that has been undone or withdrawn."""
    pairs = Pair.objects.only("pk").in_bulk({each.pair_id for each in subjects.values() if each.pair_id})
    queries = Query.objects.only("pk").in_bulk({each.query_id for each in subjects.values()})
    orphans = [
        pk
        for pk, each in subjects.items()
        if each.query_id not in queries or (each.pair_id and each.pair_id not in pairs)
    ]
    for at in range(0, len(orphans), 500):
        with db.writing(LOCK):
            Job.objects.filter(pk__in=orphans[at : at + 500]).delete()


def _forget_jobs(study: Study, subject: Subject) -> None:
    """It has a rubric that can be used, which a job from before must not replace."""
    jobs_of(study).filter(key=subject.key, state__in=[*WAITING, Job.State.FAILED]).delete()


def content_of(rubric: Rubric) -> Content:
    return CONTENT_TYPES[rubric.kind].model_validate(rubric.content)


def current_rubric(study: Study, pair: Pair, arm: str) -> Rubric | None:
    arm = arm or study.protocol.rubric
    if arm not in STORED_ARMS:
        return None
    current = db.is_true('"current"')
    own = None if arm == "weighted" else rows.find(Rubric, current, pair_id=pair.pk, arm=arm)
    if own or arm == "context":
        return own
    return rows.find(Rubric, f"{current} AND pair_id IS NULL", query_id=pair.query_id, arm=arm)


def add_version(study: Study, subject: Subject, content: Content, origin: Rubric.Origin, **facts: object) -> Rubric:
    """Assignments that are already open keep the version that they were opened with."""
    with study.writing():
        study.refresh_rules()
        waits = origin == Rubric.Origin.GENERATED and study.protocol.approve_rubrics
        rubric = Rubric(
            study=study,
            arm=subject.arm,
            query_id=subject.query_id,
            pair_id=subject.pair_id,
            kind=kind_of(content),
            content=content.model_dump(),
            origin=origin,
            status=Rubric.Status.UNAPPROVED if waits else Rubric.Status.READY,
            **facts,
        )
        make_current(study, rubric)
    return rubric


def make_current(study: Study, rubric: Rubric) -> None:
    """Store a new or staged rubric as its subject's next version. Call inside `writing`."""
    subject = Subject.of(rubric)
    if latest := subject.latest_number():
        subject.versions().update(current=False)
    rubric.version, rubric.current = latest + 1, True
    rubric.save()
    subject.tallies(study).update(ready=rubric.status == Rubric.Status.READY, turn=requeued())
    _forget_jobs(study, subject)


def withdraw_version(study: Study, rubric: Rubric, in_use: bool) -> None:
    """The version before it is current again. One that is `in_use` by an assignment stays on record."""
    subject = Subject.of(rubric)
    with study.writing():
        if in_use:
            Rubric.objects.filter(pk=rubric.pk).update(current=False, status=Rubric.Status.WITHDRAWN, batch=None)
        else:
            Rubric.objects.filter(pk=rubric.pk).delete()
        if before := subject.live_versions().order_by("version").last():
            Rubric.objects.filter(pk=before.pk).update(current=True)
        refresh_readiness(study, subject.tallies(study))


def set_status(study: Study, rubric: Rubric, status: Rubric.Status, complaint: str = "") -> None:
    with study.writing():
        if not Rubric.objects.filter(pk=rubric.pk, current=True).update(status=status, complaint=complaint):
            raise UserError(_("This rubric has a newer version."))
        Subject.of(rubric).tallies(study).update(ready=status == Rubric.Status.READY, turn=requeued())
        if status == Rubric.Status.READY:
            _forget_jobs(study, Subject.of(rubric))


def approve(study: Study, rubrics: Iterable[Rubric]) -> None:
    for rubric in rubrics:
        set_status(study, rubric, Rubric.Status.READY)


def has_rubric(arm: str, **conditions: object) -> Q:
    """A condition on tallies."""
    rubrics = Rubric.objects.filter(arm=arm, current=True, **conditions)
    own = Q(Exists(rubrics.filter(pair=OuterRef("pair"))))
    return own if arm == "context" else own | Q(Exists(rubrics.filter(query=OuterRef("pair__query"), pair=None)))


def refresh_readiness(study: Study, tallies: QuerySet[Tally]) -> None:
    """After an import or a change of protocol: see which of these pairs have the rubric that they now need."""
    for chunk in map(db.listed, in_chunks(tallies, 2000)):
        with study.writing():
            study.refresh_rules()
            for arm in {kind or study.protocol.rubric for kind in _arms_among(chunk)}:
                these = Tally.objects.filter(pk__in=chunk).in_arm(study.protocol, arm)
                served = has_rubric(arm, status=Rubric.Status.READY) if arm in STORED_ARMS else Q(pk__isnull=False)
                these.filter(served, ready=False).update(ready=True, turn=requeued())
                these.filter(~served, ready=True).update(ready=False)
    Study.objects.filter(pk=study.pk).update(rubrics_due=True)


def _arms_among(chunk: RawSQL) -> Iterable[str]:
    return Tally.objects.filter(pk__in=chunk).values_list("arm", flat=True).distinct()
