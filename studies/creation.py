"""Creating a study, and setting what its reports' display masks."""

import re
from collections.abc import Mapping

from django.utils.text import slugify
from django.utils.translation import gettext as _

from pairmark import db, ids
from pairmark.errors import UserError
from studies.events import Code, record
from studies.guidelines import follow_protocol
from studies.models import Member, Study
from studies.models.study import existing_studies
from studies.protocol import PRESETS

MOST_PATTERNS = 100


def slug_for(typed: str, name: str) -> str:
    return typed.lower() or slugify(name)[:50] or f"study-{ids.public_id()[:4]}"


def create_study(
    slug: str, preset: str = "logic", settings: Mapping[str, object] | None = None, name: str = ""
) -> Study:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise UserError(_("A study's short name is 1 to 50 lower-case letters, digits, hyphens or underscores."))
    if preset not in PRESETS:
        raise UserError(_("The presets are %(names)s.") % {"names": ", ".join(PRESETS)})
    protocol = PRESETS[preset].changed(settings or {})
    with db.writing("studies"):
        if Study.objects.filter(slug=slug).exists():
            raise UserError(_("A study called “%(slug)s” already exists.") % {"slug": slug})
        study = Study.objects.create(slug=slug, name=name[:120] or slug, protocol_json=protocol.model_dump_json())
        study.protocols.create(version=1, settings=study.protocol_json)
        follow_protocol(study)
        record(study, None, Code.STUDY_CREATED, preset)
    return study


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(existing_studies().values_list("slug", flat=True)[:20]) or "none yet"
    raise UserError(f"There is no study called “{slug}” (studies: {known}). Make it with `pairmark study create`.")


def set_mask_patterns(study: Study, actor: Member | None, lines: list[str]) -> None:
    patterns = list(dict.fromkeys(line.strip() for line in lines if line.strip()))
    if len(patterns) > MOST_PATTERNS:
        raise UserError(_("A study can have up to %(n)d patterns.") % {"n": MOST_PATTERNS})
    for pattern in patterns:
        if not 2 <= len(pattern.replace("*", "")) <= 200 or pattern.count("*") > 4:
            problem = _("“%(pattern)s”: a pattern has 2 to 200 characters and up to four asterisks.")
            raise UserError(problem % {"pattern": pattern[:60]})
    with study.writing():
        study.mask_patterns = patterns
        study.save(update_fields=["mask_patterns"])
        record(study, actor, Code.MASKS_CHANGED, "\n".join(patterns))
