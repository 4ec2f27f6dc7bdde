"""One stage of training with TRL: from a model's folder to another, by way of checkpoints."""

import json
import math
import random
import time
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from datasets import Dataset
from peft import LoraConfig, PeftModel
from peft.tuners.lora import LoraLayer
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from pairmark.errors import UserError
from pairmark.llm.messages import Turn
from training.policy import Base, load, weights_type
from training.recipe import Machine, Recipe, Stage
from training.rollouts import Sample
from training.sizing import Sized, recomputes
from training.tasks import Task, Writer

WORK_BETWEEN_CHECKPOINTS = 20
"""As a multiple of the time that the last one took to write."""
MOST_UNREWARDED = 3
"""Steps in a row in which the scorer gave nothing."""


class Progress(TrainerCallback):
    """A line for each step, also kept in a file, and checkpoints as often as they are cheap."""

    def __init__(self, stage: Stage, curve: Path, say: Callable[[str], None]) -> None:
        self.stage, self.curve, self.say = stage, curve, say

    def on_train_begin(self, args: Any, state: Any, control: Any, **_others: Any) -> None:
        self.began = self.save_at = time.monotonic()
        self.first_step = state.global_step
        if state.is_world_process_zero and self.curve.exists():
            self._forget_steps_after(state.global_step)

    def _forget_steps_after(self, last: int) -> None:
        steps = [json.loads(line) for line in self.curve.read_text().splitlines() if line.endswith("}")]
        kept = [each for each in steps if each["stage"] != self.stage or each["step"] <= last]
        self.curve.write_text("".join(json.dumps(each) + "\n" for each in kept))

    def on_step_end(self, args: Any, state: Any, control: Any, **_others: Any) -> None:
        self.step_ended = time.monotonic()
        if any(gather_object([self.step_ended >= self.save_at])):
            control.should_save = True

    def on_save(self, args: Any, state: Any, control: Any, **_others: Any) -> None:
        now = time.monotonic()
        self.save_at = now + WORK_BETWEEN_CHECKPOINTS * (now - self.step_ended)

    def on_log(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        logs, step = others["logs"], state.global_step
        if "loss" not in logs or not state.is_world_process_zero:
            return
        shown = (
            {"loss": logs["loss"]}
            if self.stage == "sft"
            else {"reward": logs["reward"], "cut off": logs["completions/clipped_ratio"]}
        )
        with self.curve.open("a") as file:
            file.write(json.dumps({"stage": self.stage, "step": step, **shown}) + "\n")
        left = (time.monotonic() - self.began) / max(1, step - self.first_step) * (state.max_steps - step)
        figures = ", ".join(f"{name} {float('nan') if value is None else value:.3g}" for name, value in shown.items())
        self.say(f"{self.stage.upper()} {step}/{state.max_steps}: {figures}, about {left / 60:.0f} min left")


class _GRPOInParts(GRPOTrainer):
    """TRL generates all of a step's rollouts together, and 64 long ones fit on no GPU."""

    def __init__(self, base: Base, **others: Any) -> None:
        super().__init__(**others)
        self.base = base

    def _generate_single_turn(self, prompt_ids: list[list[int]], images: None, num_generations: int) -> Any:
        generate = super()._generate_single_turn
        if self.use_vllm:
            return generate(prompt_ids, images, num_generations)
        # Processes that share a model's weights have to generate the same number of times.
        at_once = min(gather_object([self.base.replies_at_once(prompt_ids, self.model.dtype)]))
        written = [ids for part in batched(prompt_ids, at_once) for ids in generate(list(part), images, 1)[0]]
        return written, None, None


def _adapter(recipe: Recipe, model: Any) -> LoraConfig | None:
    """In a mixture of experts, only attention is adapted, since each expert sees few tokens."""
    has_experts = any("expert" in name for name, _module in model.named_modules())
    targets = ["q_proj", "k_proj", "v_proj", "o_proj"] if has_experts else "all-linear"
    return (
        None
        if recipe.full
        else LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules=targets, task_type="CAUSAL_LM")
    )


def _common(recipe: Recipe, machine: Machine, stage: Stage, sequences: int, folder: Path) -> dict[str, Any]:
    """`sequences` are those of one step on one device."""
    at_once, on_gpu = math.gcd(sequences, machine.at_once), torch.cuda.is_available()
    return {
        "output_dir": str(folder),
        "learning_rate": recipe.rate(stage),
        "max_steps": recipe.steps(stage) or -1,
        "num_train_epochs": 1,
        "per_device_train_batch_size": at_once,
        "gradient_accumulation_steps": sequences // at_once,
        "use_cpu": not on_gpu,
        "bf16": weights_type() == torch.bfloat16 or torch.cpu._is_avx512_bf16_supported() and not on_gpu,
        "seed": recipe.seed,
        "logging_steps": 1,
        "save_steps": 10**9,
        "save_total_limit": 2,
        "report_to": "none",
        "disable_tqdm": True,
        "dataloader_pin_memory": on_gpu,
    }


def _guarded(task: Task) -> Callable[..., Sequence[float | None]]:
    unrewarded = 0

    def reward(completions: Any, **columns: Any) -> Sequence[float | None]:
        nonlocal unrewarded
        found = task.reward(completions, **columns)
        # A malformed reply and a rollout with no report get -1 and 0 without the scorer.
        unrewarded = unrewarded + 1 if None in found and set(found) <= {None, -1, 0} else 0
        if unrewarded == MOST_UNREWARDED:
            raise UserError("The scorer keeps giving no reward, for the cause above. Run the same command to go on.")
        return found

    return reward


def _rollouts_of(task: Writer, base: Base) -> Callable[[list[str], Any], dict[str, Any]]:
    """TRL wants one prompt and completion for each row, and a rollout has many.

    So each rollout fills `calls` rows, with a random choice of its calls, and they all get its report's reward.
    """
    calls = task.recipe.calls

    def rollouts(prompts: list[str], trainer: Any) -> dict[str, Any]:
        queries, in_company = prompts[::calls], PartialState().num_processes > 1

        def reply(conversations: Sequence[list[Turn]]) -> list[Sample]:
            asked = list(map(base.ids_of, conversations))
            # Processes that share a model's weights or a vLLM server have to ask for the same number.
            padding = [base.ids_of([{"role": "user", "content": "OK"}])] * (len(queries) - len(asked)) * in_company
            written, logprobs, _masks = trainer._generate_single_turn(asked + padding, None, 1)
            return [
                Sample(base.text_of(written[at]), ids, written[at], logprobs and logprobs[at])
                for at, ids in enumerate(asked)
            ]

        chance = random.Random(f"{task.recipe.seed} {trainer.state.global_step} {PartialState().process_index}")
        done = task.rollouts(queries, reply, base.window, lambda busy: any(gather_object([busy])))
        chosen = [call for each in done for call in (chance.sample(each.calls, len(each.calls)) * calls)[:calls]]
        return {
            "prompt_ids": [each.prompt_ids for each in chosen],
            "completion_ids": [each.completion_ids for each in chosen],
            "logprobs": [each.logprobs for each in chosen] if chosen[0].logprobs else None,
            "report": [each.report for each in done for _call in range(calls)],
        }

    return rollouts


def _trainer(
    task: Task, base: Base, machine: Machine, stage: Stage, sized: Sized, start: str | Path, folder: Path
) -> Any:
    recipe, model, rows = task.recipe, load(start, to_tune=task.recipe.full), sized.rows
    saving = {"activation_checkpointing": recomputes(base, machine, min(base.context, max(sized.lengths)))}
    shared = {"model": model, "processing_class": base.tokenizer, "peft_config": _adapter(recipe, model)}
    if stage == "sft":
        settings = SFTConfig(max_length=None, **saving, **_common(recipe, machine, stage, recipe.batch, folder))
        return SFTTrainer(args=settings, train_dataset=Dataset.from_list(rows), **shared)
    group = recipe.group * (recipe.calls if isinstance(task, Writer) else 1)
    # TRL leaves out a last batch that is not full, so the rows go round to fill it.
    step = recipe.batch * PartialState().num_processes
    filled = (rows * step)[: math.ceil(len(rows) / step) * step]
    papers = GRPOConfig(
        num_generations=group,
        max_completion_length=base.reply_tokens,
        beta=0,
        epsilon=0.2,
        temperature=1,
        lr_scheduler_type="constant",
        use_vllm=machine.vllm,
        **saving,
        **_common(recipe, machine, stage, recipe.batch * group, folder),
    )
    rollouts = _rollouts_of(task, base) if isinstance(task, Writer) else None
    return _GRPOInParts(
        base,
        args=papers,
        train_dataset=Dataset.from_list(filled),
        reward_funcs=_guarded(task),
        rollout_func=rollouts,
        **shared,
    )


def train(
    task: Task,
    base: Base,
    machine: Machine,
    stage: Stage,
    sized: Sized,
    start: str | Path,
    folder: Path,
    progress: Progress,
) -> None:
    """Leaves what it has learnt in `folder / "learnt"`: an adapter, or all the weights."""
    set_seed(task.recipe.seed)
    trainer = _trainer(task, base, machine, stage, sized, start, folder)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(progress)
    # Its state is written last, so a checkpoint that was cut short has none.
    whole = [each.parent for each in folder.glob("checkpoint-*/trainer_state.json")]
    last = max(whole, key=lambda each: int(each.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=last and str(last))
    trainer.save_model(folder / "learnt")


def _rounded_at_random(exact: torch.Tensor, chance: torch.Generator) -> torch.Tensor:
    """To bfloat16, which is the upper half of float32: up or down, with odds that keep the mean."""
    noise = torch.randint(1 << 16, exact.shape, generator=chance, dtype=torch.int32)
    return ((exact.view(torch.int32) + noise) & -(1 << 16)).view(torch.float32).bfloat16()


@torch.no_grad()
def merged(adapted: PeftModel, seed: int) -> Any:
    """An adapter moves most weights by less than half a step of bfloat16, which rounding to the nearest would undo."""
    if adapted.dtype != torch.bfloat16:
        return adapted.merge_and_unload()
    chance = torch.Generator().manual_seed(seed)
    for layer in adapted.modules():
        if isinstance(layer, LoraLayer):
            weight = layer.get_base_layer().weight
            weight.copy_(_rounded_at_random(weight.float() + layer.get_delta_weight("default"), chance))
    return adapted.unload()


def make_whole(recipe: Recipe, base: Base, start: str | Path, learnt: Path, target: Path) -> None:
    """A folder that any server can load, which answers greedily unless it is asked not to."""
    model = load(learnt) if recipe.full else merged(PeftModel.from_pretrained(load(start), learnt), recipe.seed)
    model.config.use_cache = True
    model.generation_config.update(do_sample=False, temperature=None, top_p=None, top_k=None)
    model.save_pretrained(partial := target.with_suffix(".partial"))
    base.tokenizer.save_pretrained(partial)
    partial.replace(target)
