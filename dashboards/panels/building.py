"""A panel, and what every panel is built with."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext

from dashboards.panels import markup
from dashboards.panels.cells import Cell
from dashboards.panels.charts import Series
from dashboards.schema import Figures
from studies.models import Study


@dataclass
class Panel:
    key: str
    title: str
    about: str
    columns: list[str]
    rows: list[list[Cell]]
    empty: str = ""
    note: str = ""
    heat: bool = False
    chart: Series | None = None

    @property
    def table(self) -> str:
        return markup.table(self.columns, self.rows, self.heat)

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(cell.why for row in self.rows for cell in row if cell.why))

    @property
    def fades(self) -> bool:
        return any(cell.shade == "faint" for row in self.rows for cell in row)

    @property
    def file_types(self) -> list[str]:
        drawn = self.heat or self.chart or any(cell.plot for row in self.rows for cell in row)
        return ["csv", "tex", "svg"][: 3 if drawn else 2] if self.rows else []


@dataclass
class Builder:
    study: Study
    figures: Figures
    public: bool

    def page(self, name: str, *args: str) -> str:
        return "" if self.public else reverse(name, args=[self.study.slug, *args])

    @cached_property
    def _pairs_page(self) -> str:
        return self.page("pairs")

    def pairs(self, **more: object) -> str:
        """The list of the pairs behind a figure."""
        return self.narrowed(self._pairs_page, **{"show": "voted"} | more)

    def narrowed(self, page: str, **more: object) -> str:
        return page and f"{page}?{urlencode(self.figures['filters'] | more)}"

    @cached_property
    def _names(self) -> dict[str, str]:
        return {} if self.public else {each.pseudonym: str(each) for each in self.study.members.select_related("user")}

    def person(self, name: str) -> str:
        return self._names.get(name, name)

    def dimension(self, key: str) -> str:
        names = {each.key: each.name for each in self.study.protocol.dimensions}
        return gettext(names[key]) if key in names else gettext("Overall")
