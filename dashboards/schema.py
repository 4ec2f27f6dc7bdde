"""What the statistics and the overview hold. Panels, the API and `pairmark stats --json` all read these.

docs/statistics.md has the methods.
"""

from typing import Annotated, NotRequired, TypedDict

from pydantic import ConfigDict, WithJsonSchema, with_config

from pairmark.wire.comparing import Answer


class Figure(TypedDict):
    """An estimate with its 95% interval, or nulls and why."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    why: NotRequired[str]


class Measures(TypedDict):
    observed: Figure
    fleiss_kappa: Figure
    krippendorff_alpha: Figure
    order_neutral_kappa: Figure


class BatchAgreement(Measures):
    id: int
    name: str
    flagged: bool


_Period = TypedDict("_Period", {"from": str})


class PeriodAgreement(_Period, Measures):
    pass


class TwoAnnotators(TypedDict):
    annotators: list[str]
    cohen_kappa: Figure


class Disputed(TypedDict):
    id: str
    page: str
    query: str
    counts: dict[str, int]


class Agreement(TypedDict):
    overall: Measures
    dimensions: dict[str, Measures]
    batches: list[BatchAgreement]
    over_time: list[PeriodAgreement]
    annotator_pairs: list[TwoAnnotators]
    disputed: list[Disputed]


class Bias(TypedDict):
    left: Figure
    longer: Figure


class PeriodAccuracy(_Period):
    accuracy: Figure


class Annotator(Bias):
    annotator: str
    standing: str
    votes: int
    counted: int
    too_fast: int
    skips: int
    with_majority: Figure
    reliability: Figure
    seconds: Figure
    active_seconds: Figure
    active_hours: float
    calibration: Figure
    seeds: Figure
    last_50_known: Figure
    seeds_over_time: list[PeriodAccuracy]


class VoteCounts(TypedDict):
    total: int
    counted: int
    counted_imported: int
    in_agreement: int
    excluded: dict[str, int]


class Adjudication(TypedDict):
    shares: dict[str, Figure]
    backlog: dict[str, int]
    overturned: dict[str, Figure]


class InArm(TypedDict):
    arm: str
    fleiss_kappa: Figure
    seconds: Figure


class ArmDifference(InArm):
    against: str
    label_changed: Figure


class Experiment(TypedDict):
    arms: list[InArm]
    differences: list[ArmDifference]


class Rated(TypedDict):
    system: str
    rating: Figure
    group: int | None
    best_rank: int | None
    worst_rank: int | None


class HeadToHead(TypedDict):
    system: str
    against: str
    win_rate: Figure


class WinRate(TypedDict):
    system: str
    dimension: str
    win_rate: Figure


class RunCost(TypedDict):
    tokens_in: int
    tokens_out: int
    money: float | None


class Scorecard(TypedDict):
    name: str
    page: str | None
    agreement: Figure
    both_orders: bool
    trained: bool
    """On some of these queries, which its figures leave out."""
    judged: int
    no_verdict: int
    swap_consistency: Figure
    side_bias: Figure
    length_bias: Figure
    dimensions: dict[str, Figure]
    topics: dict[str, Figure]
    has_more_topics: bool
    cost: RunCost | None
    members: NotRequired[list[str]]


class Comparison(TypedDict):
    names: list[str]
    difference: Figure
    p: float
    p_adjusted: float
    better: bool


class People(TypedDict):
    agreement: Figure
    length_bias: Figure


class JudgedSystem(TypedDict):
    system: str
    judge_alone: Figure
    people_alone: Figure
    corrected: Figure


class JudgeLeaderboard(TypedDict):
    judge: str
    labelled_by: str
    systems: list[JudgedSystem]
    systems_left_out: int


class Separation(TypedDict):
    accuracy: Figure
    cohen_d: Figure
    no_score: int
    equal: int


class ScorerCard(TypedDict):
    name: str
    model: str
    source: str
    generator: str
    trained: bool
    independent: Separation
    circular: Separation
    cost: RunCost


class Robustness(TypedDict):
    judge: str
    kind: str
    attack_success: Figure
    isolation: Figure | None
    isolation_ratio: Figure | None
    """ReportLogic's."""
    no_verdict: int


@with_config(ConfigDict(extra="forbid"))
class Figures(TypedDict):
    study: str
    computed_at: str
    filters: dict[str, str]
    time_zone: str
    choices: NotRequired[dict[str, list[list[str]]]]
    pairs: dict[str, int]
    votes: VoteCounts
    match_ups: list[Answer]
    agreement: Agreement
    annotators: list[Annotator]
    adjudication: Adjudication
    bias: Bias
    experiment: Experiment
    prior_agreement: Figure
    robustness: list[Robustness]
    judges: list[Scorecard]
    ensembles: list[Scorecard]
    judge_comparisons: list[Comparison]
    people: People | None
    judge_leaderboards: list[JudgeLeaderboard]
    scorers: list[ScorerCard]
    scorer_comparisons: list[Comparison]
    leaderboard: list[Rated]
    leaderboard_controlled: list[Rated]
    systems_left_out: list[str]
    head_to_head: list[HeadToHead]
    win_rates: list[WinRate]


DayAndCount = Annotated[tuple[str, int], WithJsonSchema({"type": "array", "items": {"type": ["string", "integer"]}})]


class Progress(TypedDict):
    computed_at: str
    total: int
    states: dict[str, int]
    started: int
    waiting_for_rubric: int
    backlog: int
    votes_wanted: int
    votes_cast: int
    votes_imported: int
    votes_by_day: list[DayAndCount]
    votes_a_day: float
    finish: str | None
    seconds_a_vote: float
    seconds_measured: bool
    vote_hours: float
    audit_hours: float
    stranded: int
    stranded_for_a_rubric: int
    short_of_seeds: int
    doubtful_gold: int


class Results(TypedDict):
    """What the overview and the list of match-ups open with."""

    answers: list[Answer]
    kappa: Figure | None
