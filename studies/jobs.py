from enum import StrEnum

from pairmark.jobs.kinds import Kind, Payload, declare_sweep
from studies.events import Code, subscribe


class Trait(StrEnum):
    CHANGES_LABELS = "changes labels"
    """Exports, reports and releases wait for such a job."""
    MAKES_PAIRS = "makes pairs"
    """While one is unfinished, an annotator with nothing to do is told to wait."""
    IS_A_SYSTEM = "is a system"
    """Its run has a system's name, and is renamed with it."""


BLINDING_CHECK = Kind("blinding-check", "studies.blinding.check_job", Payload)
PREPARE = Kind("prepare-reports", "studies.preparing.prepare_job", Payload)
for code in (Code.BATCH_PUBLISHED, Code.BATCH_REMOVED, Code.SYSTEM_RENAMED):
    subscribe(code, "studies.blinding.after_an_import")
    subscribe(code, "studies.preparing.after_a_change")
subscribe(Code.MASKS_CHANGED, "studies.preparing.after_a_change")
declare_sweep("studies.preparing.keep_ahead")
