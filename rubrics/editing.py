"""A rubric as boxes of text, and back. In the boxes, Report 1 is report a."""

from dataclasses import asdict

from django.utils.translation import gettext as _
from pydantic import ValidationError

from pairmark.errors import Stale, UserError, describe
from rubrics.content import Content, Context, Cue, Weighted
from rubrics.cues import CueCount, check_cues
from rubrics.models import Rubric
from rubrics.neutrality import fault_in, mask_systems
from rubrics.subjects import Subject
from rubrics.versions import add_version
from studies.display import rendered_pair, with_text
from studies.models import Member, Study
from studies.sides import AS_IMPORTED

_TEXTS = ("question", "hint", "good_example", "bad_example")
EDITABLE = (*_TEXTS, "cues_a", "cues_b", "title", "description", "weight")
SPARE_ITEMS = 2
Entry = dict[str, str]
"""The boxes for one item or one dimension, by name."""


def entries_of(study: Study, content: Content) -> list[Entry]:
    if isinstance(content, Weighted):
        items = [item.model_dump() | {"weight": f"{item.weight:.12g}"} for item in content.items]
        return items + [{"title": "", "description": "", "weight": ""}] * SPARE_ITEMS
    if not isinstance(content, Context):
        return []
    names = {dimension.key: _(dimension.name) for dimension in study.protocol.dimensions}
    return [
        {"key": guide.key, "name": names.get(guide.key, guide.key)}
        | {name: AS_IMPORTED.shown_text(getattr(guide, name)) for name in _TEXTS}
        | {
            f"cues_{side}": "\n".join(" ".join(c.quote.split()) for c in guide.cues if c.report == side)
            for side in "ab"
        }
        for guide in content.dimensions
    ]


def _guide(entry: Entry, wording: str) -> dict[str, object]:
    cues = [
        {"report": side, "quote": line} for side in "ab" for line in entry[f"cues_{side}"].splitlines() if line.strip()
    ]
    return {"key": entry["key"], "cues": cues} | {
        name: AS_IMPORTED.stored_text(entry[name], wording) for name in _TEXTS
    }


def _refuse(cue: Cue) -> None:
    raise UserError(_("“%(quote)s” is in neither report. A cue is a quotation.") % {"quote": cue.quote[:120]})


def edit_rubric(study: Study, actor: Member, rubric: Rubric, entries: list[Entry], made_from: int) -> Rubric:
    """An item whose title is emptied is dropped. `made_from` is the latest version that the editor knew of."""
    content: Context | Weighted
    try:
        if rubric.pair_id and rubric.kind == "context":
            pair = with_text(rubric.pair_id)
            content = Context.model_validate({"dimensions": [_guide(entry, pair.wording) for entry in entries]})
            cues = check_cues(content, rendered_pair(study, pair), dropped=_refuse)
        else:
            content, cues = Weighted.model_validate({"items": [each for each in entries if each["title"]]}), CueCount()
    except ValidationError as error:
        raise UserError(describe(error)) from None
    if isinstance(content, Weighted) and sum(item.weight for item in content.items) <= 0:
        raise UserError(_("a rubric's weights must add up to more than 0."))
    if fault := fault_in(content):
        raise UserError(fault)
    mask_systems(study, content, study.queries.get(pk=rubric.query_id).text)
    subject = Subject.of(rubric)
    with study.writing():
        current = subject.versions().filter(current=True, status=Rubric.Status.READY).first()
        if current and current.content == content.model_dump():
            return current
        if subject.latest_number() != made_from:
            raise Stale(
                _("This rubric got a newer version after you opened it. Look at that, or save again to replace it.")
            )
        return add_version(study, subject, content, Rubric.Origin.EDITED, author=actor, **asdict(cues))
