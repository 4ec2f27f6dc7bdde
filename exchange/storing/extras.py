"""Keeping what comes with a report's text: its figures, its sources and its original file."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from exchange import images
from exchange.documents.tree import Tree
from exchange.parsing import Parsed
from exchange.records import PairRecord, ReportRecord
from exchange.storing.draft import DraftBatch
from pairmark.input_files import suffix_of
from pairmark.markdown import pictures, render_report
from pairmark.markdown.changes import Change
from studies.attachments import keep
from studies.models.content import Extras

MOST_FIGURES = 300


def figures_in(
    parsed: Parsed, record: ReportRecord | PairRecord, side: str, tree: Tree
) -> Iterator[tuple[str, images.Stripped | None]]:
    """By reference, with None for one that did not come. Raises ValueError past a limit."""
    if not pictures.may_have_figures(text := getattr(record, f"report{side}")):
        return
    wanted = dict.fromkeys(render_report(text).changes.get(Change.MISSING, ()))
    if len(wanted) > MOST_FIGURES:
        raise ValueError(_("a report can have up to %(n)d figures.") % {"n": MOST_FIGURES})
    embedded = {**pictures.lift_embedded(text)[1], **(parsed.figures or {})}
    given = getattr(record, f"figures{side}", None)
    paths = given if isinstance(given, dict) else {}  # Somebody else's column of that name may hold anything.
    for reference in wanted:
        data = embedded.get(reference)
        places = (tree.image(parsed.source, str(each)) for each in (paths.get(reference), reference) if each)
        if data is None and (path := next(filter(None, places), None)):
            with path.open("rb") as file:
                data = file.read(images.LARGEST_FILE + 1)
        yield reference, images.stripped(data) if data else None


class ExtrasStore:
    def __init__(self, draft: DraftBatch, tree: Tree) -> None:
        self.draft, self.tree = draft, tree

    def of(self, parsed: Parsed, record: ReportRecord | PairRecord, side: str = "") -> Extras | None:
        """`side` is "_a" or "_b" in a pair."""
        extras, summary, study = Extras(), self.draft.summary, self.draft.study
        for name in ("citations", "annotations", "metadata"):
            if given := getattr(record, name + side):
                extras[name] = given
        system = getattr(record, f"system{side}")
        try:
            for reference, image in figures_in(parsed, record, side, self.tree):
                if image:
                    name = keep(study, image.data, image.suffix)
                    extras.setdefault("figures", {})[reference] = (name, image.width, image.height)
                    summary.figures += 1
                else:
                    summary.missing_figures[system] = summary.missing_figures.get(system, 0) + 1
        except ValueError as error:
            raise parsed.row.place.error(str(error)) from None
        if parsed.figures is not None:
            kept = keep(study, parsed.source.path.read_bytes(), suffix_of(parsed.source.name)[1:])
            extras["original"] = (kept, PurePosixPath(parsed.source.name).name)
        return extras or None
