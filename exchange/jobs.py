from pairmark.jobs.kinds import Kind, Payload
from pairmark.wire.options import Options
from studies.jobs import Trait


class Import(Payload):
    names: list[str]
    options: Options
    member: int
    language: str = "en"
    in_a_command: bool = False


class Published(Payload):
    votes: bool
    """It added votes to pairs that were there before."""


class NewRelease(Payload):
    free_text: bool
    member: int | None


class Renaming(Payload):
    old: str
    new: str


RENAME = Kind("rename-system", "exchange.renaming.rename_job", Renaming, (Trait.CHANGES_LABELS,))
IMPORT = Kind("import", "exchange.uploads.import_job", Import)
FINISH_IMPORT = Kind("finish-import", "exchange.publishing.finish_job", Published, (Trait.CHANGES_LABELS,))
FINISH_UNDO = Kind("finish-undo", "exchange.undoing.finish_job", Payload, (Trait.CHANGES_LABELS,))
RELEASE = Kind("release", "exchange.releases.release_job", NewRelease)
