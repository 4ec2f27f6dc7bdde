from dataclasses import dataclass, field

from pairmark.text import N_
from pairmark.translation import gettext as _
from pairmark.wire.comparing import ComingMatchUp

MOST_NAMED = 30
_LABELS = {
    "pairs": N_("Pairs added"),
    "pairs_known": N_("Pairs already there"),
    "gold": N_("Gold pairs"),
    "priors": N_("Preferences with no voter's name, kept as prior labels"),
    "queries": N_("Queries added"),
    "queries_completed": N_("Queries given a topic, language or sources"),
    "queries_differing": N_("Queries that keep another topic, language or sources from an earlier batch"),
    "reports": N_("Reports added"),
    "reports_known": N_("Reports already there"),
    "figures": N_("Figures"),
    "unmatched": N_("Reports with no other on their query"),
    "empty": N_("Pairs with an empty report"),
    "identical": N_("Pairs of identical reports"),
    "repaired": N_("Records whose NUL or lone surrogates became U+FFFD"),
    "rejected": N_("Records rejected"),
    "votes": N_("Votes added"),
    "votes_known": N_("Votes already there"),
    "votes_replacing": N_("Votes that replace the same voter's earlier one"),
    "foreign_dimensions": N_("Votes on dimensions that this study lacks, which its statistics leave out"),
    "rubrics": N_("Rubrics added"),
    "rubrics_known": N_("Rubrics already there"),
    "rubrics_held": N_("Rubrics held for you to read, because they seem to say which report is better"),
    "rubrics_unused": N_("Rubrics of a kind that this study does not show"),
}


@dataclass
class Summary:
    pairs: int = 0
    pairs_known: int = 0
    gold: int = 0
    priors: int = 0
    figures: int = 0
    queries: int = 0
    queries_completed: int = 0
    queries_differing: int = 0
    reports: int = 0
    reports_known: int = 0
    unmatched: int = 0
    empty: int = 0
    identical: int = 0
    repaired: int = 0
    rejected: int = 0
    votes: int = 0
    votes_known: int = 0
    votes_replacing: int = 0
    foreign_dimensions: int = 0
    rubrics: int = 0
    rubrics_known: int = 0
    rubrics_held: int = 0
    rubrics_unused: int = 0
    models: list[str] = field(default_factory=list)
    """The voters whose votes are a model's, and so never count."""
    people: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    """Systems that came under a name which another has had."""
    unused_fields: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Files in a folder that are no query's report, each with the reason."""
    missing_figures: dict[str, int] = field(default_factory=dict)
    """By system."""
    match_ups: list[ComingMatchUp] = field(default_factory=list)
    """Those that got pairs, in a study that stops when answered."""

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _LABELS}

    @property
    def adds_something(self) -> bool:
        return any((self.pairs, self.reports, self.queries, self.queries_completed, self.votes, self.rubrics))

    def lines(self) -> list[tuple[str, int]]:
        return [(_(_LABELS[name]), count) for name, count in self.counts.items() if count or name == "pairs"]

    def names(self) -> list[tuple[str, str]]:
        """What it found and what it left, for the owner to check."""
        missing = [f"{system or '–'} ({count})" for system, count in self.missing_figures.items()]
        lists = (
            (_("Systems"), self.systems),
            (_("New systems under a name that was changed earlier"), self.renamed),
            (_("Voters who are people"), self.people),
            (_("Voters that are models, whose votes never count"), self.models),
            (_("Fields that were not used"), self.unused_fields),
            (_("Files that were left out"), self.left_out),
            (_("Figures that did not come with their reports, and show as missing"), missing),
        )
        return [
            (label, ", ".join(names[:MOST_NAMED]) + (f" … ({len(names)})" if names[MOST_NAMED:] else ""))
            for label, names in lists
            if names
        ]
