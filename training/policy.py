"""The model in training: its tokenizer, its size, and its replies."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from pairmark.errors import UserError
from pairmark.llm.messages import Turn
from training.recipe import REPLY_TOKENS, Recipe
from training.rollouts import Sample

MEASURED_AT_ONCE = 16
USABLE_SHARE = 0.75
"""Of a GPU's free memory. A cache that grows with each token leaves gaps."""
LARGEST_WINDOW = 65_536
"""For a workflow's prompts. More would only cost memory."""


def weights_type(to_tune: bool = False) -> torch.dtype:
    """Weights that are tuned need 32 bits: in 16, a step of 1e-6 rounds to nothing."""
    has_bfloat16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported()
    return torch.bfloat16 if has_bfloat16 and not to_tune else torch.float32


def free_bytes() -> int | None:
    """On this process's GPU, counting what torch holds and does not use. None without one."""
    if not torch.cuda.is_available():
        return None
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def load(path: str | Path, to_tune: bool = False) -> Any:
    # By default, the first step on a GPU downloads kernels, and fails on a machine with no network.
    return AutoModelForCausalLM.from_pretrained(path, dtype=weights_type(to_tune), use_kernels=False)


class Base:
    """What is known of a model without its weights."""

    def __init__(self, recipe: Recipe) -> None:
        try:
            self.config = AutoConfig.from_pretrained(recipe.base)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(recipe.base, padding_side="left")
        except (OSError, ValueError) as error:
            raise UserError(f"The base model “{recipe.base}” cannot be loaded: {str(error).splitlines()[0]}") from None
        if not self.tokenizer.chat_template:
            raise UserError(f"“{recipe.base}” has no chat template. Choose its instruction-tuned version.")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.context: int = self.config.get_text_config().max_position_embeddings
        self.window = min(self.context, LARGEST_WINDOW)
        self.reply_tokens = recipe.reply_tokens or min(REPLY_TOKENS[recipe.what], self.context // 4)
        if self.reply_tokens >= self.context:
            raise UserError(f"--reply-tokens must leave room for a prompt in the model's {self.context:,} tokens.")

    def ids_of(self, messages: list[Turn]) -> list[int]:
        asks = messages[-1]["role"] != "assistant"
        return self.tokenizer.apply_chat_template(messages, add_generation_prompt=asks, return_dict=False)

    def text_of(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True)

    @cached_property
    def parameters(self) -> int:
        with torch.device("meta"):
            return AutoModelForCausalLM.from_config(self.config).num_parameters()

    def bytes_to_reply(self, prompt: int, dtype: torch.dtype) -> int:
        """For one prompt of so many tokens: its cache, one layer's work on it, and the mask for its padding."""
        shape = self.config.get_text_config()
        hidden, heads = shape.hidden_size, shape.num_attention_heads
        head = getattr(shape, "head_dim", None) or hidden // heads
        cached = 2 * shape.num_hidden_layers * getattr(shape, "num_key_value_heads", heads) * head
        worked = 3 * getattr(shape, "intermediate_size", 4 * hidden) + 4 * hidden
        whole = min(prompt + self.reply_tokens, self.context)
        return (whole * cached + prompt * worked) * dtype.itemsize + 3 * prompt**2

    def replies_at_once(self, prompts: Sequence[Sequence[int]], dtype: torch.dtype) -> int:
        """To how many of these there is memory to reply together."""
        if (free := free_bytes()) is None or not prompts:
            return max(1, len(prompts))
        return max(1, int(USABLE_SHARE * free / self.bytes_to_reply(max(map(len, prompts)), dtype)))


class Speaker:
    """Greedy replies, for measuring. A prompt that leaves no room for a reply gets an empty one."""

    def __init__(self, base: Base, path: str | Path, device: torch.device) -> None:
        self.base, self.model, self.cut_off = base, load(path).to(device).eval(), 0

    def _batch(self, prompts: list[list[int]]) -> list[Sample]:
        tokenizer, given = self.base.tokenizer, self.base.tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
        own = self.model.generation_config.eos_token_id
        ends = [tokenizer.eos_token_id, *(own if isinstance(own, list) else [own] * (own is not None))]
        room = min(self.base.reply_tokens, self.base.context - (width := given["input_ids"].shape[1]))
        settings = GenerationConfig(
            max_new_tokens=room, do_sample=False, eos_token_id=ends, pad_token_id=tokenizer.pad_token_id
        )
        written = self.model.generate(**given.to(self.model.device), generation_config=settings)[:, width:].tolist()
        self.cut_off += sum(set(ends).isdisjoint(ids) for ids in written)
        return [Sample(self.base.text_of(ids), prompt, ids) for prompt, ids in zip(prompts, written, strict=True)]

    def __call__(self, conversations: Sequence[list[Turn]]) -> list[Sample]:
        prompts = list(map(self.base.ids_of, conversations))
        replies = [Sample("", prompt, []) for prompt in prompts]
        fitting = sorted(
            (at for at, each in enumerate(prompts) if len(each) < self.base.context), key=lambda at: len(prompts[at])
        )
        at_once = self.base.replies_at_once([prompts[at] for at in fitting], self.model.dtype)
        for some in batched(fitting, min(at_once, MEASURED_AT_ONCE)):
            for at, sample in zip(some, self._batch([prompts[at] for at in some]), strict=True):
                replies[at] = sample
        return replies
