"""An export: one content in one type of file, streamed from one consistent state of the study."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from django.utils.translation import gettext as _

from dashboards.progress import why_no_labels
from exchange import judge_exports, label_exports
from exchange.export_rows import columns_of
from exchange.label_exports import Selection
from exchange.writers import WRITERS
from judging.training import teachers_named
from pairmark.errors import UserError
from studies.finishing import finished_state
from studies.models import Study


@dataclass(frozen=True)
class Format:
    records: Callable[[Study, Selection], Iterator[Mapping[str, object]]]
    from_labels: bool = False
    """It is a training set of people's preferences, so it has no ties and no test split."""

    @property
    def row(self) -> type:
        return get_args(self.records.__annotations__["return"])[0]


@dataclass(frozen=True)
class LeftOut:
    ties: int = 0
    test_split: int = 0


FORMATS = {
    "gold": Format(label_exports.gold),
    "votes": Format(label_exports.votes),
    "pairs": Format(label_exports.pairs),
    "rubrics": Format(label_exports.rubrics),
    "dpo": Format(label_exports.dpo, from_labels=True),
    "dpo-messages": Format(label_exports.dpo_messages, from_labels=True),
    "openai": Format(label_exports.openai, from_labels=True),
    "verdicts": Format(judge_exports.verdicts),
    "scores": Format(judge_exports.scores),
    "judge-training": Format(judge_exports.judge_training),
    "rubric-training": Format(judge_exports.rubric_training, from_labels=True),
    "judge-labels": Format(judge_exports.judge_labels),
    "writer-training": Format(judge_exports.writer_training),
    "key": Format(label_exports.key),
}


def export(study: Study, name: str, file_type: str = "jsonl", selection: Selection = Selection()) -> Iterator[bytes]:  # noqa: B008
    if name not in FORMATS or file_type not in WRITERS:
        names = {"names": ", ".join(FORMATS), "types": ", ".join(WRITERS)}
        raise UserError(_("The export formats are %(names)s, each as %(types)s.") % names)

    if selection.teachers:
        teachers_named(study, selection.teachers)  # A mistake must show before the download begins.

    def blocks() -> Iterator[bytes]:
        with finished_state(study):
            yield from WRITERS[file_type](FORMATS[name].records(study, selection), columns_of(FORMATS[name].row))

    return blocks()


def left_out(study: Study, name: str, selection: Selection) -> LeftOut:
    """The labels that pass the filters, and that this export does not hold."""
    if not FORMATS[name].from_labels:
        return LeftOut()
    held_out = selection.labelled(study).filter(pair__query__split=selection.held_out).exclude(label="tie")
    return LeftOut(selection.trainable(study).filter(label="tie").count(), held_out.count())


def notes_on(study: Study, name: str, selection: Selection) -> list[str]:
    """What somebody who has only the file would want to know."""
    steps = selection.distilled(study).lines() if name == "judge-training" else []
    notes, absent = [f"{step}: {count}" for step, count in steps], left_out(study, name, selection)
    if FORMATS[name].from_labels:
        notes.append(f"Ties left out: {absent.ties}")
    if absent.test_split:
        notes.append(f"Labels in the test split left out: {absent.test_split}. They come with --filter split=test.")
    if (name == "gold" or FORMATS[name].from_labels) and (why := why_no_labels(study)):
        notes.append(why)
        if study.protocol.votes_per_pair > 1 and not study.protocol.compares:
            notes.append(f"If you are working alone: pairmark study set {study.slug} votes_per_pair=1")
    return notes


class ExportQuery(Selection):
    type: Literal["jsonl", "csv", "xlsx", "parquet"] = "jsonl"
