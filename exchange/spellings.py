"""Systems' names that differ only in letter case are one system, unless the study already has both."""

from studies.models import Study


class Spellings:
    def __init__(self, study: Study) -> None:
        self._stored = set(study.systems)
        self._first = {name.casefold(): name for name in study.systems}
        self.met: set[str] = set()

    def of(self, system: str) -> str:
        if system not in self._stored:
            system = self._first.setdefault(system.casefold(), system)
        self.met.add(system)
        return system
