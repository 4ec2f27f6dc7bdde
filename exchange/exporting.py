"""An export: one content in one type of file, streamed from one consistent state of the study."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from django.db.models import Count, Q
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
    records: Callable[[Study, Selection], Iterable[Mapping[str, object]]]
    from_labels: bool = False
    """It is a training set of people's preferences, so it has no ties and no test split."""

    @property
    def row(self) -> type:
        return get_args(self.records.__annotations__["return"])[0]


@dataclass(frozen=True)
class Labels:
    """How many pass the filters: those that a training set holds, and those that it leaves out."""

    total: int
    trainable: int
    ties: int
    test_split: int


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


def count_labels(study: Study, selection: Selection) -> Labels:
    tie, held_out = Q(label="tie"), Q(pair__query__split=selection.held_out)
    kinds = {"total": Q(), "trainable": ~tie & ~held_out, "ties": tie, "test_split": ~tie & held_out}
    return Labels(**selection.labelled(study).aggregate(**{name: Count("pk", filter=q) for name, q in kinds.items()}))


@dataclass
class Remarks:
    """What somebody who has only the file would want to know."""

    notes: list[str] = field(default_factory=list)
    ties: int = 0
    test_split: int = 0
    filter_counts: dict[str, int] | None = None


def remarks_on(study: Study, name: str, selection: Selection) -> Remarks:
    remarks = Remarks()
    notes = remarks.notes
    if name == "judge-training":
        distilled = selection.distilled(study)
        remarks.filter_counts = distilled.counts
        notes += [f"{step}: {count}" for step, count in distilled.lines()]
    if FORMATS[name].from_labels:
        labels = count_labels(study, selection)
        remarks.ties, remarks.test_split = labels.ties, labels.test_split
        notes.append(f"Ties left out: {labels.ties}")
        if held_out := labels.test_split:
            notes.append(f"Labels in the test split left out: {held_out}. They come with --filter split=test.")
    if (name == "gold" or FORMATS[name].from_labels) and (why := why_no_labels(study)):
        notes.append(why)
        if study.protocol.votes_per_pair > 1 and not study.protocol.compares:
            notes.append(f"If you are working alone: pairmark study set {study.slug} votes_per_pair=1")
    return remarks


class ExportQuery(Selection):
    type: Literal["jsonl", "csv", "xlsx", "parquet"] = "jsonl"
