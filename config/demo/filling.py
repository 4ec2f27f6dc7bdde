"""What the demo's two studies are both filled with."""

import json
from collections.abc import Iterable

from django.conf import settings

from config.demo.samples import Record
from exchange.importing import import_files
from pairmark.input_files import InputFile
from studies import membership
from studies.models import Member, Study


def import_samples(study: Study, name: str, records: Iterable[Record]) -> None:
    path = settings.DATA_DIR / name
    path.write_text("\n".join(map(json.dumps, records)))
    import_files(study, [InputFile(path, name)])


def join(study: Study, name: str, role: str) -> Member:
    member = membership.add_member(study, f"{name}@demo.invalid", role)
    membership.admit_directly(member)
    if name.startswith("simulated"):
        member.pseudonym = name
        member.save()
    return member
