"""A voter's words with the systems' names in place of "Report 1" and "Report 2". Never for an annotator's eyes."""

from dataclasses import dataclass

from studies.display import with_text
from studies.sides import Sides, depends_on_wording, from_file, spelt_out


@dataclass(slots=True)
class Naming:
    pair_id: int
    a: str
    b: str
    shown_left: str
    imported: bool

    def system(self, report: str) -> str:
        """Empty for a tie, or where the system has no name."""
        return {"a": self.a, "b": self.b}.get(report, "")

    def text[Written: (str, None)](self, written: Written) -> Written:
        if not written:
            return written
        about = with_text(self.pair_id).wording if depends_on_wording(written) else ""
        stored = from_file(written, about) if self.imported else Sides(self.shown_left).stored_text(written, about)
        return spelt_out(stored, *((self.a, self.b) if self.a != self.b else ()))
