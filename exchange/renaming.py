"""Giving a system or a batch another name."""

from django.db.models import Q
from django.utils.translation import gettext as _

from exchange.jobs import RENAME, Renaming
from exchange.storing.pairs import pair_digest
from pairmark import rows
from pairmark.chunks import in_chunks
from pairmark.errors import Conflict, UserError
from pairmark.jobs.kinds import with_trait
from pairmark.jobs.models import Job, Run
from pairmark.saving import assign
from pairmark.text import storable
from studies.events import Code, record
from studies.finishing import catch_up, done_once
from studies.jobs import Trait
from studies.models import Batch, Member, Pair, Report, Study
from studies.narrowing import refuse_unknown

LONGEST = 200


def _tidy(name: str) -> str:
    if not 0 < len(name := " ".join(storable(name).split())) <= LONGEST:
        raise UserError(_("A name has 1 to %(n)d characters.") % {"n": LONGEST})
    return name


def rename_batch(batch: Batch, actor: Member | None, name: str) -> None:
    with batch.study.writing():
        batch.refresh_from_db()
        if (name := _tidy(name)) != batch.name:
            record(batch.study, actor, Code.BATCH_RENAMED, f"{batch.name} → {name}")
            assign(batch, name=name)


def rename_system(study: Study, actor: Member | None, old: str, new: str) -> None:
    """Everywhere that it is stored. Its old name stays masked in reports."""
    new = _tidy(new)
    with study.importing():
        catch_up(study)
        with study.writing():
            study.refresh_from_db()
            if new in study.systems and (old == new or (old in study.former_systems and old not in study.systems)):
                return
            refuse_unknown(_("System"), old or "–", study.systems)
            runs = Run.objects.filter(scope=study.scope, kind__in=with_trait(Trait.IS_A_SYSTEM))
            taken = {*study.systems, *runs.values_list("name", flat=True)} - {old}
            if new.casefold() in map(str.casefold, taken):
                raise Conflict(_("The study already has a system called “%(name)s”.") % {"name": new})
            systems = sorted({*study.systems, new} - {old})
            assign(study, systems=systems, former_systems=sorted({*study.former_systems, old} - {new}))
            runs.filter(name=old).update(name=new)
            study.match_ups.filter(first=old).update(first=new)
            study.match_ups.filter(second=old).update(second=new)
            record(study, actor, Code.SYSTEM_RENAMED, f"{old} → {new}")
            RENAME.enqueue(study.scope, old, Renaming(old=old, new=new))
        catch_up(study)


@done_once
def rename_job(study: Study, job: Job) -> None:
    told = RENAME.told(job)
    for chunk in in_chunks(Report.objects.filter(batch__study=study, system=told.old), 100):
        with study.writing():
            Report.objects.filter(pk__in=chunk).update(system=told.new)
    columns = ("pk", "query__key", "a__digest", "a__system", "b__digest", "b__system")
    for chunk in in_chunks(study.pairs.filter(Q(system_a=told.old) | Q(system_b=told.old))):
        renamed = [
            (Pair(pk=pk), {"system_a": a, "system_b": b, "digest": pair_digest(key, (text_a, a), (text_b, b))})
            for pk, key, text_a, a, text_b, b in Pair.objects.filter(pk__in=chunk).values_list(*columns)
        ]
        with study.writing():
            rows.update_each(renamed)
