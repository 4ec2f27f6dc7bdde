"""Phrases, headings and structures that occur mostly in one system's reports, after blinding."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pairmark.markdown.masking import MASK
from pairmark.markdown.rendering import Rendered
from pairmark.text import HAN, N_

MOST_LISTED = 60
_HEADING = re.compile(r"<h\d[^>]*>(?:[\d.]+[.、\s]\s*|[一二三四五六七八九十]+[、.\s]\s*|[IVX]+\. )?([^<]{2,60})</h\d>")
_OPENING = re.compile(rf"(?:^|[.!?。！？：:] ?)(?:\[\d+\])* ?((?:[A-Za-z'’]+,? ){{2}}[A-Za-z'’]+|[{HAN}，]{{5}})", re.M)
_STRUCTURES = {
    N_("table"): "<table>",
    N_("code"): "<pre>",
    N_("quotation"): "<blockquote>",
    N_("formula"): "<math",
    N_("figure"): 'class="picture"',
    N_("diagram"): 'class="picture diagram"',
    N_("missing figure"): 'class="missing"',
    N_("masked name"): MASK,
}
FEWEST_REPORTS = 5


@dataclass(frozen=True)
class Giveaway:
    kind: str
    text: str
    system: str
    share: float
    """Of this system's reports."""
    elsewhere: float
    """The share among all the other systems' reports."""
    reports: int


def _features(report: Rendered) -> set[tuple[str, str]]:
    body, _tag, sources = report.html.partition('<ol class="sources">')
    found = {(N_("heading"), html.unescape(heading).strip().lower()) for heading in _HEADING.findall(body)}
    found |= {(N_("phrase"), phrase.lower()) for phrase in _OPENING.findall(Rendered(body, report.changes).text)}
    found |= {(N_("structure"), name) for name, sign in _STRUCTURES.items() if sign in body}
    absent = {N_("no title"): not body.startswith("<h"), N_("no citations"): "data-source" not in body}
    absent[N_("no sources")] = "<li" not in sources
    return found | {("structure", name) for name, holds in absent.items() if holds}


def find_giveaways(reports: Iterable[tuple[str, Rendered]]) -> list[Giveaway]:
    """What a tenth or more of one system's reports have, and the others' have at most a fifth as often."""
    totals: Counter[str] = Counter()
    counts: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for system, report in reports:
        totals[system] += 1
        counts[system].update(_features(report))
    found = []
    for system, own in counts.items():
        others = totals.total() - totals[system]
        for feature, count in own.items():
            if others and count >= max(FEWEST_REPORTS, totals[system] / 10):
                elsewhere = sum(counts[other][feature] for other in counts if other != system) / others
                if elsewhere * 5 <= count / totals[system]:
                    found.append(Giveaway(*feature, system, count / totals[system], elsewhere, count))
    return sorted(found, key=lambda giveaway: (giveaway.elsewhere - giveaway.share, giveaway.text))[:MOST_LISTED]
