from pairmark.jobs.kinds import Kind, Payload, declare_sweep
from studies.jobs import Trait


class Rebuild(Payload):
    standings: bool = True
    recount: bool


REBUILD = Kind("rebuild", "annotation.rebuilding.rebuild_job", Rebuild, (Trait.CHANGES_LABELS,))
SUBTOTALS = Kind("subtotals", "annotation.subtotals.subtotals_job", Payload)
declare_sweep("annotation.leases.expire_leases")
declare_sweep("annotation.subtotals.request_subtotals", every=3600)
