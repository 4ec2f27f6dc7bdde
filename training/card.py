"""The model card, with how to serve the model and use it in a study."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pairmark.llm.framing import filled_in
from training.measures import Outcome, gain, in_words, measured
from training.recipe import Recipe, What

STAGE_NAMES = {"base": "Before", "sft": "After SFT", "grpo": "After GRPO"}


def results_table(what: What, measure: str, outcomes: Mapping[str, Sequence[Outcome]]) -> str:
    """Markdown. Each gain is over the row above."""
    form, earlier = ".3f" if what == "writer" else ".1%", None
    rows = [["", measure, "Gain", "Usable replies", "n", *(["Cohen's d"] * (what == "rubrics"))]]
    for stage, each in outcomes.items():
        found = measured(what, each)
        change = in_words(gain(earlier, each), f"+{form}") if earlier else ""
        effect = [in_words(found["cohen_d"], ".2f")] if "cohen_d" in found else []
        usable = f"{found['usable'].value or 0:.0%}"
        rows.append(
            [STAGE_NAMES[stage], in_words(found["value"], form), change, usable, str(found["value"].n), *effect]
        )
        earlier = each
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_card(folder: Path, recipe: Recipe, **facts: object) -> None:
    settings = recipe.model_dump(exclude_defaults=True, exclude={"what", "source", "base", "stages"})
    rates = {stage.upper(): f"{recipe.rate(stage):g}" for stage in recipe.stages}
    card = filled_in("training/card.md", recipe=recipe, settings=settings.items(), rates=rates.items(), **facts)
    (folder / "README.md").write_text(card + "\n", encoding="utf-8")
