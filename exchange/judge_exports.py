"""What the exports of judges' work and the training sets hold."""

from collections.abc import Iterator
from itertools import chain

import orjson
from pydantic import JsonValue

from exchange.export_rows import RubricTrainingRow, ScoreRow, VerdictRow
from exchange.label_exports import Selection, preferences
from exchange.storing.queries import query_key
from judging.models import RunRubric, Score
from judging.pairwise import Judge, JudgeChoice, Judged, options_for
from judging.questions import ORDERS, OVERALL, spelt_for
from judging.scoring import Generator
from judging.training import Example, judge_examples, teachers_named
from judging.verdicts import sources
from pairmark.chunks import pages
from pairmark.jobs.models import Run
from pairmark.wire.training import JudgeLabelRow, WriterRow
from rubrics.models import Rubric
from rubrics.weighted import weighted_question
from studies import prompts
from studies.models import Study


def _weighted_rubrics(study: Study) -> dict[int, JsonValue]:
    """Their items, by the query's key: the one in use in the study, or else a generator's latest."""
    generated = RunRubric.objects.filter(run__in=Generator.runs(study))
    in_use = Rubric.objects.of(study).filter(kind="weighted", current=True, status=Rubric.Status.READY)
    found = (each.order_by("pk").values_list("query__key", "content").iterator(200) for each in (generated, in_use))
    return {key: content["items"] for key, content in chain(*found)}


def rubric_training(study: Study, selection: Selection) -> Iterator[RubricTrainingRow]:
    instructions = prompts.instructions(study, "weighted")
    references = _weighted_rubrics(study)
    for each in preferences(study, selection):
        items = references.get(query_key(each.query))
        yield RubricTrainingRow(
            prompt=weighted_question(instructions, each.query).messages,
            query=each.query,
            chosen=each.chosen,
            rejected=each.rejected,
            split=each.split,
            context=each.context,
            mask_systems=list(study.masks.systems),
            mask_patterns=study.mask_patterns,
            reference=orjson.dumps({"items": items}).decode() if items else None,
        )


def writer_training(study: Study, selection: Selection) -> Iterator[WriterRow]:
    """Each query once. It needs no labels."""
    instructions, rubrics, seen = prompts.instructions(study, "weighted"), _weighted_rubrics(study), set()
    queries = study.queries.filter(batch__published=True).exclude(split=selection.held_out)
    chosen = queries.filter(
        **selection.model_dump(include={"batch", "topic", "language", "split"}, exclude_defaults=True)
    )
    for key, text, split in chosen.order_by("pk").values_list("key", "text", "split").iterator(200):
        if key not in seen:
            seen.add(key)
            yield WriterRow(
                query=text,
                split=split,
                items=rubrics.get(key),
                rubric_prompt=weighted_question(instructions, text).messages,
                mask_systems=list(study.masks.systems),
                mask_patterns=study.mask_patterns,
            )


def judge_labels(study: Study, selection: Selection) -> Iterator[JudgeLabelRow]:
    """Asked as the first teacher is, or else as a new judge would be."""
    teachers = teachers_named(study, selection.teachers)
    judge = teachers[0] if teachers else Judge(Run(settings=options_for(study, JudgeChoice()).model_dump()), study)
    options, columns = (
        judge.options,
        {"name": "pair__external_id", "text": "pair__query__text", "part": "pair__query__split"},
    )
    for page in pages(selection.trainable(study), 200, "pair_id", "label", **columns):
        for row in page:
            rubric = judge.stored_rubric(row.pair_id) if options.rubric == "context" else None
            for sides, question in zip(ORDERS, judge.questions(Judged(row.pair_id), rubric), strict=True):
                yield JudgeLabelRow(
                    prompt=question.messages,
                    better=spelt_for(row.label, sides),
                    dimensions=[each.key for each in options.dimensions],
                    pair_id=row.name,
                    query=row.text,
                    split=row.part,
                    rubric=options.rubric,
                    instructions=options.instructions,
                )


def judge_training(study: Study, selection: Selection) -> Iterator[Example]:
    return judge_examples(selection.distilled(study))


def verdicts(study: Study, selection: Selection) -> Iterator[VerdictRow]:
    """Laid out as votes, so that another study can import them."""
    for source in (each for each in sources(study) if each.run):
        judged = selection.tallies(study).filter(main=True, pair__verdicts__run=source.run)
        for page in pages(judged, 500, "pair_id", name="pair__external_id"):
            answers = source.with_reasons([row.pair_id for row in page])
            for row, answer in ((each, given) for each in page for given in answers[each.pair_id]):
                choice, reason = answer.choices.pop(OVERALL, None), answer.reasons.pop(OVERALL)
                yield VerdictRow(
                    pair_id=row.name,
                    annotator=source.name,
                    model=True,
                    shown_left=answer.first,
                    choice=choice,
                    dimensions=answer.choices,
                    reason=reason,
                    reasons=answer.reasons,
                )


def scores(study: Study, selection: Selection) -> Iterator[ScoreRow]:
    chosen = Score.objects.filter(
        run__scope=study.scope, report__query__in=selection.tallies(study).values("pair__query")
    )
    renamed = {"scorer": "run__name", "query": "report__query__text", "system": "report__system", "score": "value"}
    for page in pages(chosen, 500, "ratings", "problem", **renamed):
        for row in page:
            yield ScoreRow(
                scorer=row.scorer,
                query=row.query,
                system=row.system,
                score=row.score,
                ratings=row.ratings,
                problem=row.problem,
            )
