"""Systems' names that differ only in letter case are one system, unless the study already has both."""

from django.utils.translation import gettext as _

from pairmark.errors import UserError
from pairmark.input_files import InputFile
from studies.models import Study


class Spellings:
    def __init__(self, study: Study, only: str = "") -> None:
        """With `only`, every report that comes by itself is that system's."""
        self._only, self._replaced = only, set[str]()
        self._stored = set(study.systems)
        self._first = {name.casefold(): name for name in study.systems}
        self.met: set[str] = set()

    def of(self, system: str) -> str:
        if system not in self._stored:
            system = self._first.setdefault(system.casefold(), system)
        self.met.add(system)
        return system

    def of_report(self, system: str, source: InputFile) -> str:
        if source.is_unnamed and not (system or self._only):
            raise UserError(_("These reports name no system. Say whose they are, or give them a “system” column."))
        if self._only and system != source.stem:
            self._replaced.add(system)
        if len(self._replaced) > 1:
            problem = _("These are the reports of several systems (%(names)s), so they cannot have one name.")
            raise UserError(problem % {"names": ", ".join(sorted(self._replaced))})
        return self.of(self._only or system)
