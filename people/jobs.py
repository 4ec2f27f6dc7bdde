from pairmark.jobs.kinds import Kind, Payload, declare_sweep

DIGESTS = Kind("digests", "people.digests.digests_job", Payload)
declare_sweep("people.digests.request_digests", every=3600)
