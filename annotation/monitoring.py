"""The sequential rule that pauses an unreliable annotator. No database, no clock.

Two CUSUM charts (Page, 1954) test "right 90% of the time" against "right half the time". Suspicion sees only
seeds, and pauses. Doubt also sees disagreement with peers, and only makes seeds more frequent until it clears.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import NamedTuple

from adjudication.models import Purpose
from annotation.models import StandingChange
from studies.models import Standing

Kind = StandingChange.Kind
MISS, HIT = math.log(0.5 / 0.1), math.log(0.5 / 0.9)
AGAINST_PEERS, WITH_PEERS = math.log(0.5 / 0.18), math.log(0.5 / 0.82)
PAUSE_AT = 5.7
DOUBT_AT = 3.5
MOST_DOUBT = 7.0
RAISED_RATE = 0.6
SMALLEST_EXAM = 10
"""Fewer pairs cannot hold a newcomer to the pass mark. They stop only a score that is out of the question."""
OUT_OF_THE_QUESTION = 0.02
NEAR_MISS = 0.1
UNTESTED = (Standing.NEW, Standing.CALIBRATING)
UNWATCHED = (Standing.CALIBRATING, Standing.PAUSED)


class Watch(NamedTuple):
    suspicion: float = 0
    doubt: float = 0

    def after_seed(self, right: bool) -> Watch:
        step = HIT if right else MISS
        return Watch(max(0, self.suspicion + step), _bounded(self.doubt + step))

    def after_vote(self, with_peers: bool | None) -> Watch:
        if with_peers is None:
            return self
        return self._replace(doubt=_bounded(self.doubt + (WITH_PEERS if with_peers else AGAINST_PEERS)))

    @property
    def pauses(self) -> bool:
        return self.suspicion >= PAUSE_AT

    def seed_rate(self, usual: float) -> float:
        if not usual or usual >= RAISED_RATE:
            return usual
        return RAISED_RATE if self.doubt >= DOUBT_AT or self.suspicion > MISS else usual


def _bounded(doubt: float) -> float:
    return min(MOST_DOUBT, max(0, doubt))


@cache
def seeds_to_catch(share: float) -> int:
    """How many seeds it takes to pause this share of those who answer by the toss of a coin."""
    unpaused: dict[float, float] = {0: 1}
    seeds = 0
    while 1 - sum(unpaused.values()) < share:
        after: defaultdict[float, float] = defaultdict(float)
        for (suspicion, chance), right in product(unpaused.items(), (True, False)):
            if not (watch := Watch(suspicion).after_seed(right)).pauses:
                after[round(watch.suspicion, 6)] += chance / 2
        unpaused, seeds = after, seeds + 1
    return seeds


def _chance_of_at_most(right: int, size: int, accuracy: float) -> float:
    return sum(math.comb(size, n) * accuracy**n * (1 - accuracy) ** (size - n) for n in range(right + 1))


def mark_exam(right: int, size: int, pass_mark: float, retake: bool) -> str:
    """The standing that a calibration score leads to. A retake is held to the pass mark however short it is."""
    short = round(pass_mark - right / size, 9)
    if short <= 0:
        return Standing.ACTIVE
    if size >= SMALLEST_EXAM:
        return Standing.REVIEW if short <= NEAR_MISS else Standing.FAILED
    if _chance_of_at_most(right, size, pass_mark) < OUT_OF_THE_QUESTION:
        return Standing.FAILED
    return Standing.REVIEW if retake else Standing.ACTIVE


class Answer(NamedTuple):
    place: int
    purpose: str
    right: bool | None = None
    """None for an ordinary vote, and for a known answer that has since been retired."""
    with_peers: bool | None = None


class Change(NamedTuple):
    after_vote: int
    kind: str
    size: int = 0
    pass_mark: float = 0


@dataclass
class Record:
    standing: str = Standing.NEW
    watch: Watch = field(default_factory=Watch)
    doubted: list[tuple[float, float]] = field(default_factory=list)
    """Votes after the first place, up to the second, do not count."""
    exam: Change | None = None
    exam_answers: list[Answer] = field(default_factory=list)
    retake: bool = False
    debriefed_to: int = 0
    before_pause: str = Standing.NEW
    last_sound: int = 0
    """The last right known answer before the present run of misses."""

    def doubts(self, place: int) -> bool:
        return any(start < place <= end for start, end in self.doubted)

    @property
    def doubts_what_comes(self) -> bool:
        return any(start < end == math.inf for start, end in self.doubted)

    @property
    def exam_score(self) -> tuple[int, int]:
        """An answer that has since been retired counts for everyone who met it, as in any exam."""
        return sum(answer.right is not False for answer in self.exam_answers), len(self.exam_answers)

    def _change(self, change: Change) -> None:
        if change.kind in (Kind.PAUSE, Kind.HOLD):
            if self.standing != Standing.PAUSED:
                self._pause(self.last_sound if change.kind == Kind.PAUSE else math.inf)
        elif change.kind == Kind.REFER:
            self._end_exam_early(change.after_vote)
        elif change.kind == Kind.VOUCH:
            self.doubted = [span for span in self.doubted if span[1] == math.inf]
        else:
            self._start_afresh(change)

    def _start_afresh(self, change: Change) -> None:
        if change.kind == Kind.ADMIT and self.standing == Standing.PAUSED and self.before_pause in UNTESTED:
            self.doubted.pop()  # Lifting a pause is no way round calibration.
            self.watch, self.last_sound, self.standing = Watch(), change.after_vote, self.before_pause
            return
        if self.standing == Standing.PAUSED:
            start, _end = self.doubted.pop()
            if change.kind == Kind.CALIBRATE:  # Retraining does not vouch for the votes before it.
                self.doubted.append((start, change.after_vote))
        self.retake = self.exam is not None or self.standing == Standing.PAUSED
        self.watch, self.last_sound, self.standing = Watch(), change.after_vote, Standing.ACTIVE
        if change.kind == Kind.CALIBRATE:
            self.standing, self.exam, self.exam_answers = Standing.CALIBRATING, change, []

    def _answer(self, answer: Answer) -> None:
        if answer.purpose == Purpose.CALIBRATION:
            self._exam_answer(answer)
        elif self.standing in UNWATCHED:
            return
        elif answer.right is None:
            self.watch = self.watch.after_vote(answer.with_peers)
        else:
            self.watch = self.watch.after_seed(answer.right)
            if not self.watch.suspicion:
                self.last_sound = answer.place
            elif self.watch.pauses:
                self._pause(self.last_sound)

    def _exam_answer(self, answer: Answer) -> None:
        if self.standing != Standing.CALIBRATING or not self.exam:
            return
        self.exam_answers.append(answer)
        if answer.right:
            self.last_sound = answer.place
        if len(self.exam_answers) == self.exam.size:
            self.standing, self.debriefed_to = self._marked(self.exam), answer.place

    def _end_exam_early(self, place: int) -> None:
        """Pairs were skipped or retired. Only a short set that is at least half done can still be marked."""
        if self.standing != Standing.CALIBRATING or not self.exam:
            return
        markable = self.exam.size < SMALLEST_EXAM and len(self.exam_answers) * 2 >= self.exam.size
        if not self.exam.pass_mark:
            self.standing = Standing.ACTIVE
        else:
            self.standing = self._marked(self.exam) if markable else Standing.REVIEW
        self.debriefed_to = place

    def _marked(self, exam: Change) -> str:
        return mark_exam(*self.exam_score, exam.pass_mark, self.retake)

    def _pause(self, after: float) -> None:
        self.before_pause, self.standing = self.standing, Standing.PAUSED
        self.doubted.append((after, math.inf))


def replay(changes: Iterable[Change], answers: Iterable[Answer]) -> Record:
    record = Record()
    steps: list[Answer | Change] = [*answers, *changes]
    for step in sorted(steps, key=lambda step: step[0]):  # Stable: a change follows the vote that it names.
        if isinstance(step, Change):
            record._change(step)
        else:
            record._answer(step)
    return record
