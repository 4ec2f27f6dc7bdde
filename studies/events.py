"""What happens in a study. Recording an event is the only way in which a package reaches one above it."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils.module_loading import import_string

from pairmark import rows
from pairmark.jobs.kinds import load_declarations
from studies.models import Event, Member, Study
from studies.models.events import ROUTINE
from studies.models.events import Code as Code

_subscribers: defaultdict[str, list[str]] = defaultdict(list)


def subscribe(code: Code, path: str) -> None:
    """From a package's `jobs` module. `path` names `handler(event)`, which holds up votes for as long as it takes."""
    _subscribers[code].append(path)


def record(
    study: Study,
    actor: Member | None,
    code: Code,
    detail: str = "",
    pair_id: int | None = None,
    match_up_id: int | None = None,
) -> None:
    """Call in the transaction that causes it, where its subscribers run too. No actor means the server or operator."""
    about = {"detail": detail, "pair_id": pair_id, "match_up_id": match_up_id}
    event = Event(study=study, actor=actor, code=code.value, routine=code in ROUTINE, **about)
    rows.save_new(event)
    load_declarations()
    for path in _subscribers.get(code, ()):
        import_string(path)(event)


def record_on_pairs(study: Study, happenings: Sequence[tuple[Code, str, int]]) -> None:
    """Each is a code, a detail and a pair's id. A recount has so many that they are written together."""
    load_declarations()
    if len(happenings) < 2 or any(code in _subscribers for code, _detail, _pair_id in happenings):
        for happening in happenings:
            record(study, None, *happening)
        return
    columns = [
        {"study_id": study.pk, "code": code.value, "routine": code in ROUTINE, "detail": detail, "pair_id": pair_id}
        for code, detail, pair_id in happenings
    ]
    rows.insert(Event, columns)
