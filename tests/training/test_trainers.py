"""Real steps of each trainer, through the command, on a model with random weights."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from candidates.corpus import add_documents
from config.cli import cli
from pairmark.errors import UserError
from pairmark.input_files import InputFile
from tests.support.research import write_corpus
from tests.support.standin import judging
from tests.support.studies import Person, import_records, make_study, pair_record
from tests.support.tiny_model import make_model

pytestmark = pytest.mark.lengthy
SHORT = "--batch 1 --group 2 --reply-tokens 6 --grpo-steps 1"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    prompts = [each.read_text() for each in Path(__file__).parents[2].glob("templates/prompts/*.txt")]
    return make_model(tmp_path_factory.mktemp("base"), prompts)


@pytest.fixture
def owner(db, models):
    """Four labelled pairs. The first one's query is the test split."""
    models(teacher=judging(lambda first, second: "1" if "GOOD" in first else "2"))
    study, records = make_study(0, votes_per_pair=1), []
    for number in range(4):
        records.append(pair_record(number, votes=[{"annotator": "r", "choice": "a"}]))
        records[-1]["report_a"] += " GOOD"
    import_records(study, records)
    study.queries.update(split="train")
    study.queries.filter(text__endswith=" 0?").update(split="test")
    return Person(study, "own", "owner")


@pytest.fixture
def train(base, tmp_path, monkeypatch):
    monkeypatch.setattr("config.commands.prepare", lambda: None)

    def run(words):
        arguments = ["train", *words.split(), "--base", str(base), "-o", str(tmp_path / "mine")]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False).output

    return run


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_a_judge_learns_from_the_train_split_alone_and_resumes_where_it_stopped(
    owner, train, base, tmp_path, monkeypatch
):
    from training import stages

    owner.start("judges", model="teacher", settings={"pairs": "all"})
    given, real_trainer, real_log = [], stages._trainer, stages.Progress.on_log

    def watched(task, base, machine, stage, sized, *others):
        given.append(json.dumps(sized.rows))
        return real_trainer(task, base, machine, stage, sized, *others)

    def interrupted(self, args, state, control, **others):
        if state.global_step == 2:
            raise KeyboardInterrupt
        real_log(self, args, state, control, **others)

    monkeypatch.setattr(stages, "_trainer", watched)
    monkeypatch.setattr(stages, "WORK_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as stopping:
        stopping.setattr(stages.Progress, "on_log", interrupted)
        assert "SFT 1/2" in train(command := f"judge study --sft-steps 2 {SHORT}")
    with pytest.raises(UserError, match="holds a run with another source, seed"):
        train(f"{command.replace('study', 'other')} --seed 1")
    assert not owner.study.trained_models.exists()
    said = train(command)
    assert "SFT 1/2" not in said and "SFT 2/2" in said and "GRPO 1/1" in said
    assert all("topic 1?" in rows and "topic 0?" not in rows for rows in given)
    run = tmp_path / owner.study.trained_models.get().name
    assert weights(run / "model") != weights(base)
    results = json.loads((run / "results.json").read_text())
    assert {stage: found["value"]["n"] for stage, found in results.items()} == {"base": 1, "sft": 1, "grpo": 1}
    assert "pairmark judge study --model mine" in (run / "README.md").read_text()


def test_a_rubric_generator_trains_from_an_exported_folder(owner, train, base, tmp_path):
    owner.start("scorers", settings={"source": "generator", "generator": "default"})
    CliRunner().invoke(cli, ["train", "export", "study", "-o", str(folder := tmp_path / "rows")])
    said = train(f"rubrics {folder} --stages sft,grpo --sft-steps 1 {SHORT}")
    assert "SFT: 3 rows" in said and "GRPO 1/1: reward -1" in said and "Cohen's d" in said
    assert weights(tmp_path / "mine/model") != weights(base)
    shutil.copy(folder / "rubric-training.test.jsonl", folder / "rubric-training.train.jsonl")
    with pytest.raises(UserError, match="holds rows of another split"):
        train(f"rubrics {folder} --dry-run")


@pytest.mark.parametrize("workflow", ["react", "mams"])
def test_a_writer_trains_on_a_workflows_rollouts(owner, train, tmp_path, workflow):
    command = f"writer study --workflow {workflow} --generator default --turns 1 --calls 2 {SHORT}"
    with pytest.raises(UserError, match="no documents to search"):
        train(command)
    add_documents(owner.study, None, [InputFile.in_place(write_corpus(tmp_path / "corpus", 2))])
    assert "GRPO 1/1" in train(command)
    assert len(json.loads((tmp_path / "mine/rubrics.json").read_text())) == 4
    assert json.loads((tmp_path / "mine/results.json").read_text())["grpo"]["gain"]["n"] == 1


def test_a_dry_run_gives_sizes_and_rows_past_the_context_are_refused_and_never_cut(owner, train, tmp_path):
    command = "judge study --stages grpo --reply-tokens 4000"
    said = train(f"{command} --dry-run")
    assert "GRPO: 6 rows" in said and "6 too long" in said and "Memory: about" in said and "Each reply" in said
    assert not (tmp_path / "mine").exists()
    with pytest.raises(UserError, match="nothing is ever cut"):
        train(command)
    with pytest.raises(UserError, match="SFT needs verdicts"):
        train("judge study")


def test_replies_are_generated_in_parts_that_fit_the_free_memory(owner, train, monkeypatch):
    from transformers import GenerationMixin

    counts, generate = [], GenerationMixin.generate

    def watched(model, **given):
        assert not model.use_kernels  # They would be downloaded.
        counts.append(len(given["input_ids"]))
        return generate(model, **given)

    monkeypatch.setattr(GenerationMixin, "generate", watched)
    monkeypatch.setattr("training.policy.free_bytes", lambda: 1)
    assert "GRPO 1/1" in train(f"judge study --stages grpo {SHORT}")
    assert counts == [1] * 6  # Both orders before and after, and a group of two.


def test_merging_into_bfloat16_keeps_changes_too_small_for_it(base):
    import torch
    from peft import LoraConfig, get_peft_model

    from training.policy import load
    from training.stages import merged

    adapted = get_peft_model(load(base).bfloat16(), LoraConfig(r=1, lora_alpha=1, target_modules=["up_proj"]))
    layer = adapted.get_base_model().model.layers[0].mlp.up_proj
    torch.nn.init.constant_(weight := layer.base_layer.weight, 1)
    torch.nn.init.constant_(layer.lora_A.default.weight, 1)
    torch.nn.init.constant_(layer.lora_B.default.weight, change := 0.003)
    assert torch.tensor(1 + change).bfloat16() == 1
    assert "lora" not in str(merged(adapted, seed=0))
    assert weight.float().mean().item() - 1 == pytest.approx(change, rel=0.2)
