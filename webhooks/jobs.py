from pairmark.jobs.kinds import Kind, Payload, declare_sweep
from studies.events import Code, subscribe

SCOPE = "webhooks"
DELIVER = Kind("deliver", "webhooks.delivering.deliver_job", Payload)
LOOK = Kind("look-at-study", "webhooks.watching.look_job", Payload)
TYPES = {
    Code.MATCH_UP_ENDED: "match_up.ended",
    Code.MATCH_UP_STOPPED: "match_up.ended",
    Code.MATCH_UP_REOPENED: "match_up.reopened",
    Code.MATCH_UP_RESUMED: "match_up.reopened",
    Code.BATCH_PUBLISHED: "batch.published",
    Code.BATCH_FINISHED: "batch.finished",
    Code.RUN_FAILED: "run.failed",
    Code.OWNER_NEEDED: "owner.needed",
}

for code in TYPES:
    subscribe(code, "webhooks.hooks.queue_deliveries")
declare_sweep("webhooks.sweeps.request_deliveries")
declare_sweep("webhooks.sweeps.request_looks", every=10)
