"""Deleting a study."""

import shutil

from django.conf import settings
from django.db.models import SET_NULL, ForeignObjectRel, QuerySet
from django.utils.translation import gettext as _

from annotation.models import Assignment, Subtotal
from candidates.models import StoredPassage
from config.operations.jobs import DELETE_STUDY, SERVER
from exchange.models import Mention, Release
from exchange.releases import tidy_releases
from judging.models import Score, Verdict
from pairmark import db, ids
from pairmark.accounts.models import Link, User
from pairmark.chunks import in_chunks
from pairmark.errors import UserError
from pairmark.jobs.models import Job, Run
from pairmark.jobs.queue import cancel_run
from pairmark.llm.models import Call
from pairmark.saving import assign
from studies import attachments, preparing
from studies.models import Report, Study


def request_deletion(study: Study, confirmation: str) -> Job:
    """It is gone for everyone at once, and its short name is free. A job removes the rows."""
    if confirmation != study.slug:
        raise UserError(
            _("Nothing was deleted. To confirm, give the study's short name: %(slug)s") % {"slug": study.slug}
        )
    with study.writing():
        assign(study, status=Study.Status.DELETED, slug=f"deleted.{ids.public_id()}", rubrics_due=False)
        Link.objects.filter(members__study=study).delete()
        study.members.update(removed=True)
        for run in Run.objects.filter(scope=study.scope):
            cancel_run(run)
        return DELETE_STUDY.enqueue(SERVER, study.pk)


def deletion_job(job: Job) -> None:
    with tidy_releases():
        Release.objects.filter(study=int(job.key)).delete()
    if study := Study.objects.filter(pk=int(job.key)).first():
        _delete_rows(study)


def _delete_all(study: Study, chosen: QuerySet) -> None:
    """In short transactions, so that other studies' votes go on. The ORM's collector would load each row."""
    model = chosen.model
    links = [each for each in model._meta.get_fields(include_hidden=True) if isinstance(each, ForeignObjectRel)]
    for chunk in in_chunks(chosen, 200 if model is Report else 2000):
        with study.writing():
            # They go first, so that nothing can be attached to them after what is attached has gone.
            with db.references_unchecked():
                db.delete_rows(model._meta.db_table, chunk)
            for link in links:
                attached = link.field.model._base_manager.filter(**{f"{link.field.name}__in": db.listed(chunk)})
                if link.on_delete is SET_NULL:
                    attached.update(**{link.field.name: None})
                else:
                    attached.delete()


def _delete_rows(study: Study) -> None:
    owned: list[QuerySet] = [
        Job.objects.filter(scope=study.scope),
        Assignment.objects.filter(member__study=study),
        Subtotal.objects.filter(member__study=study),
        Mention.objects.filter(batch__study=study),
        StoredPassage.objects.filter(document__study=study),
        study.searches.all(),
        study.events.all(),
        Verdict.objects.filter(run__scope=study.scope),
        Score.objects.filter(run__scope=study.scope),
        study.votes.all(),
        study.rubrics.all(),
        study.tallies.all(),
        study.pairs.all(),
        Report.objects.filter(batch__study=study),
        study.queries.all(),
        User.objects.filter(is_recruit=True, memberships__study=study),
        Call.objects.filter(scope=study.scope),
        Run.objects.filter(scope=study.scope),
    ]
    with study.importing():
        with db.unsynced(log_pages=20_000):
            for chosen in owned:
                _delete_all(study, chosen)
        attachments.tidy(study)
        preparing.tidy(study)
        for upload in (settings.DATA_DIR / "uploads").glob(f"{study.pk}-*"):
            shutil.rmtree(upload)
        with study.writing():
            study.delete()
