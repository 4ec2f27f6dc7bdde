"""A language model with random weights, made on the spot, that is small enough to train in a test."""

CHAT = (
    "{% for message in messages %}<s>{{ message.role }}\n{{ message.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)


def make_model(folder, texts, context=4096, width=16, layers=1, vocabulary=1000):
    """Its tokenizer is fitted to the texts, which keeps prompts like them short."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, logging, set_seed

    fitted = ByteLevelBPETokenizer()
    fitted.train_from_iterator(texts, vocabulary, 1, show_progress=False, special_tokens=["<pad>", "<s>", "</s>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=fitted._tokenizer, pad_token="<pad>", bos_token="<s>", eos_token="</s>", chat_template=CHAT
    )
    shape = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=context,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    logging.disable_progress_bar()
    set_seed(0)
    LlamaForCausalLM(shape).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def teach(folder, conversations, steps):
    """Has the model in this folder learn to hold conversations like these."""
    from datasets import Dataset, disable_progress_bars
    from transformers import PrinterCallback
    from trl import SFTConfig, SFTTrainer

    disable_progress_bars()
    quietly = {"save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}
    settings = SFTConfig(
        str(folder), max_steps=steps, learning_rate=5e-3, max_length=None, use_cpu=True, bf16=False, **quietly
    )
    trainer = SFTTrainer(str(folder), settings, train_dataset=Dataset.from_dict({"messages": conversations}))
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    trainer.save_model()
    return folder
