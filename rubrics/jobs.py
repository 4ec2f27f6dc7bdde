from pairmark.jobs.kinds import Kind, Payload, declare_sweep
from rubrics.subjects import Subject
from studies.dimensions import Dimension
from studies.prompts import declare_prompts
from studies.runs.kinds import declare_plan


class Trial(Payload):
    subject: Subject
    instructions: str


class ModelTest(Payload):
    dimensions: tuple[Dimension, ...] = ()


PROMPTS = declare_prompts("context", "weighted")
RUBRIC = declare_plan("rubric", "rubrics.writing.RubricWriter")
TRIAL = Kind("rubric-trial", "rubrics.trials.trial_job", Trial)
MODEL_TEST = Kind("model-test", "rubrics.trials.connection_job", ModelTest)
declare_sweep("rubrics.runs.start_due_runs")
