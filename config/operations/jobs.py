from pairmark.jobs.kinds import Kind, Payload
from pairmark.llm.vendors import Provider


class Connection(Payload):
    provider: Provider
    base_url: str
    key_id: str


SERVER = "server"
"""The scope of jobs that belong to no study."""
DELETE_STUDY = Kind("delete-study", "config.operations.removal.deletion_job", Payload)
EMPTY_LOG = Kind("empty-log", "config.operations.people.empty_log_job", Payload)
LIST_MODELS = Kind("list-models", "config.operations.model_setup.listing_job", Connection)
