from dataclasses import dataclass

from django.db.models import Max, QuerySet

from rubrics.models import STAGED, Rubric
from studies.models import Study, Tally


@dataclass(frozen=True)
class Subject:
    """What a rubric is for: one pair, or all the pairs of a query, in one arm."""

    arm: str
    query_id: int
    pair_id: int | None = None

    @classmethod
    def of(cls, rubric: Rubric) -> Subject:
        return cls(rubric.arm, rubric.query_id, rubric.pair_id)

    @classmethod
    def for_pair(cls, arm: str, pair_id: int, query_id: int) -> Subject:
        return cls(arm, query_id, None if arm == "weighted" else pair_id)

    @property
    def key(self) -> str:
        """Of its job, whichever run that is in."""
        return f"{self.arm}:{self.query_id}:{self.pair_id or ''}"

    def versions(self) -> QuerySet[Rubric]:
        if self.pair_id:
            return Rubric.objects.filter(arm=self.arm, pair=self.pair_id)
        return Rubric.objects.filter(arm=self.arm, query=self.query_id, pair=None)

    def live_versions(self) -> QuerySet[Rubric]:
        return self.versions().filter(version__gt=STAGED).exclude(status=Rubric.Status.WITHDRAWN)

    def latest_number(self) -> int:
        return self.versions().aggregate(latest=Max("version"))["latest"] or 0

    def tallies(self, study: Study) -> QuerySet[Tally]:
        about = {"pair": self.pair_id} if self.pair_id else {"pair__query": self.query_id}
        return Tally.objects.in_arm(study.protocol, self.arm).filter(**about)
