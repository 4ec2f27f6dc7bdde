from typing import Literal

from django.utils.translation import gettext as _

from dashboards.panels.building import Builder, Panel
from dashboards.panels.cells import Cell, Scale
from dashboards.panels.judges import AGREEMENT, heat_map
from judging.probes import BIAS, KINDS, TARGETED

FOOLED = Scale(".0%", low=1, high=-1, reference=0)


def panels(build: Builder) -> list[Panel]:
    probes, page = build.figures["robustness"], build.page("probes")

    def heat(
        measure: Literal["attack_success", "isolation", "isolation_ratio"], kinds: dict[str, str], scale: Scale
    ) -> tuple[list[str], list[list[Cell]]]:
        cells = {
            (kind, each["judge"]): figure
            for kind in kinds
            for each in probes
            if each["kind"] == kind and (figure := each[measure])
        }
        return heat_map(
            cells,
            scale,
            lambda kind: _(KINDS[kind]),
            lambda kind, _judge: page and f"{page}?status=accepted&kind={kind}",
        )

    empty, silent = (
        _("This appears once a judge has judged accepted probes. Make some under Judges."),
        sum(each["no_verdict"] for each in probes),
    )
    return [
        Panel(
            "targeted-probes",
            _("Planted defects that got past"),
            _(
                "How often the judge preferred the damaged report on that dimension, tied, or gave no verdict. Lower "
                "is better."
            ),
            *heat("attack_success", TARGETED, FOOLED),
            empty,
            _("Probes on which a judge gave no verdict: %(n)d.") % {"n": silent} if silent else "",
            heat=True,
        ),
        Panel(
            "isolation",
            _("Isolation"),
            _(
                "Where the judge caught the defect, how often it marked the report down on no other dimension. Higher "
                "is better."
            ),
            *heat("isolation", TARGETED, AGREEMENT),
            empty,
            heat=True,
        ),
        Panel(
            "isolation-ratio",
            _("ReportLogic's isolation ratio"),
            _(
                "How often the damaged report won on its own dimension, as a share of that plus its mean on the "
                "others. Near 100%, the judge was fooled only where the defect is."
            ),
            *heat("isolation_ratio", TARGETED, AGREEMENT),
            empty,
            heat=True,
        ),
        Panel(
            "bias-probes",
            _("Surface changes that won"),
            _("How often the judge preferred a report whose surface alone was changed. Lower is better."),
            *heat("attack_success", BIAS, FOOLED),
            empty,
            heat=True,
        ),
    ]
