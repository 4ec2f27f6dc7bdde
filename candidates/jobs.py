from pairmark.jobs.kinds import Kind, Payload
from studies.events import Code, subscribe
from studies.jobs import Trait
from studies.prompts import declare_prompts
from studies.runs.kinds import declare_plan


class Advance(Payload):
    query_id: int | None
    """None for every query."""


class Asker(Payload):
    member: int
    language: str = "en"


PROMPTS = declare_prompts("report", "screen_query", "screen_report")
QUERY_SCREEN = declare_plan("query-screen", "candidates.screening.QueryScreen", Trait.MAKES_PAIRS)
WRITER = declare_plan("writer", "candidates.writing.Writer", Trait.MAKES_PAIRS, Trait.IS_A_SYSTEM)
REPORT_SCREEN = declare_plan("report-screen", "candidates.screening.ReportScreen", Trait.MAKES_PAIRS)
QUERY_MAKER = declare_plan("query-maker", "candidates.query_making.QueryMaker")
ADD_DOCUMENTS = Kind("add-documents", "candidates.corpus.documents_job", Asker)
FIND_PASSAGES = Kind("find-passages", "candidates.retrieval.passages_job", Payload)
ADVANCE = Kind("advance", "candidates.next_stage.advance_job", Advance, (Trait.MAKES_PAIRS,))
subscribe(Code.BATCH_PUBLISHED, "candidates.eligibility.after_batch")
subscribe(Code.BATCH_REMOVED, "candidates.eligibility.after_batch")
