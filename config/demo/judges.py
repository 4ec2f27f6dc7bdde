"""The demo's judges, scores and probes. No model is called: the results are simulated, and named so."""

import random

from config.demo import samples
from judging.models import Probe, Score, Verdict
from judging.pairwise import Judge, JudgeOptions
from judging.probes import BIAS, ProbeWriter
from judging.questions import ORDERS, OVERALL
from judging.scoring import Scorer
from pairmark.jobs.models import Run
from pairmark.llm.framing import prompt
from pairmark.markdown import render_report
from pairmark.saving import assign
from studies.models import Report, Study

# How much each weighs a report's length against its merit, and how much it likes the first.
JUDGES = {"simulated-careful": (0.1, 0.0), "simulated-wordy": (0.9, 0.1), "simulated-hasty": (0.2, 1.3)}


def _run(study: Study, kind: str, name: str, settings: dict[str, object]) -> Run:
    return Run.objects.create(scope=study.scope, kind=kind, name=name, model="simulated", settings=settings)


def add_judges(study: Study, strength: dict[str, float]) -> None:
    chance, keys = random.Random(3), [*(each.key for each in study.protocol.dimensions), OVERALL]
    options = JudgeOptions(pairs="all", instructions=prompt("judge"), dimensions=study.protocol.dimensions)
    probes = _add_probes(study)
    for name, (wordy, hasty) in JUDGES.items():
        run = _run(study, Judge.kind.name, name, options.model_dump(mode="json"))
        leads: list[tuple[dict[str, object], dict[str, float]]] = [
            (
                {"pair": pair},
                dict.fromkeys(keys, (1 - wordy) * merit + wordy * (pair.measures[0][0] - pair.measures[1][0]) / 800),
            )
            for pair in study.pairs.filter(gold="")
            for merit in [strength[pair.system_a] - strength[pair.system_b]]
        ]
        leads += [
            (
                {"probe": probe},
                dict.fromkeys(keys, -wordy * (probe.kind in BIAS))
                | ({} if probe.kind in BIAS else {probe.kind: 1 - wordy}),
            )
            for probe in probes
        ]
        for subject, lead in leads:
            seen = [
                {key: chance.gauss(lead[key] + hasty * (1 if sides.left == "a" else -1), 0.25) for key in keys}
                for sides in ORDERS
            ]
            choices = [
                {key: "tie" if abs(gap) < 0.25 else "a" if gap > 0 else "b" for key, gap in each.items()}
                for each in seen
            ]
            Verdict.objects.create(
                run=run, choices=choices, reasons=[dict.fromkeys(keys, "Simulated verdict.")] * 2, **subject
            )
    for source, noise in (("none", 0.3), ("study", 0.08)):
        run = _run(study, Scorer.kind.name, f"simulated + {source}", {"source": source})
        for report in Report.objects.filter(batch__study=study, system__in=strength).order_by("pk"):
            Score.objects.create(run=run, report=report, value=chance.gauss(0.5 + strength[report.system] / 5, noise))


def _add_probes(study: Study) -> list[Probe]:
    """Returns those that are accepted. One of each sort is left for the visitor to screen."""
    run = _run(study, ProbeWriter.kind.name, "sample probes", {"reports": 1})
    assign(run, state=Run.State.CANCELLED)  # The samples cover only some kinds, and no model can write the rest.
    report = Report.objects.filter(batch__study=study, system="sample-thorough").earliest("pk")
    original = render_report(report.text).for_model()
    for kind, note, old, new in samples.load("probes")["probes"]:
        at, status = original.index(old), "proposed" if kind in ("qualifiers", "causal_display") else "accepted"
        edits = [(at, at + len(old), new)]
        study.probes.create(run=run, report=report, kind=kind, note=note, status=status, original=original, edits=edits)
    return list(study.probes.filter(status=Probe.Status.ACCEPTED).order_by("pk"))
