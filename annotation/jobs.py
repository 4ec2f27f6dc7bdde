from pairmark.jobs.kinds import Kind, Payload, declare_sweep
from studies.jobs import Trait


class Rebuild(Payload):
    standings: bool = True
    recount: bool


REBUILD = Kind("rebuild", "annotation.rebuilding.rebuild_job", Rebuild, (Trait.CHANGES_LABELS,))
declare_sweep("annotation.leases.expire_leases")
