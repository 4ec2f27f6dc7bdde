from copy import copy
from dataclasses import asdict, dataclass
from itertools import batched
from json import JSONDecodeError

from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from exchange.models import Mention
from exchange.reading import Place, Row
from exchange.records import QUERY_NAMES, Label, QueryRecord, in_plain_words, own_rubric
from exchange.rubric_layouts import rubric_content
from exchange.storing.draft import DraftBatch
from exchange.storing.queries import query_key
from pairmark.chunks import in_chunks
from rubrics.content import Context, Weighted, kind_of
from rubrics.cues import CueCount, check_cues
from rubrics.models import STAGED, Rubric
from rubrics.neutrality import fault_in, mask_systems
from rubrics.subjects import Subject
from rubrics.versions import make_current
from studies.display import rendered_pair, with_text
from studies.models import Batch, Member, Query, Study

_label = TypeAdapter(Label).validate_python


@dataclass
class _Incoming:
    place: Place
    fields: dict[str, object]
    for_a_pair: bool
    pair_id: str
    query_key: int | None
    arm: str


class RubricStore:
    """Rubrics are checked as they are read and matched once all pairs are stored, and stored before publishing."""

    def __init__(self, draft: DraftBatch, arm: str) -> None:
        self.draft, self.arm = draft, arm
        self.incoming: list[_Incoming] = []
        self.matched: dict[Subject, dict[str, object]] = {}

    def read(self, row: Row, record: QueryRecord | None = None) -> None:
        fields = {"rubric": own_rubric(row.fields)} if record else row.fields
        if fields.get("current") is False:
            return  # An export holds earlier versions too.
        try:
            content = rubric_content(fields, self.draft.study.protocol.dimensions)
            pair_id = _label(row.fields.get("pair_id") or row.fields.get("id") or "")
        except ValidationError as error:
            raise row.place.error(in_plain_words(error)) from None
        except TypeError, KeyError, AttributeError, ZeroDivisionError, JSONDecodeError:
            raise row.place.error(_("its rubric is not laid out in a way that can be read.")) from None
        except ValueError as error:
            raise row.place.error(_("its rubric cannot be read: %(cause)s") % {"cause": error}) from None
        text = record.text if record else next((row.fields[name] for name in QUERY_NAMES if name in row.fields), None)
        if content:
            key = query_key(text) if isinstance(text, str) else None
            arm = self.arm or ("imported" if fields.get("arm") == "imported" else kind_of(content))
            self.incoming.append(_Incoming(row.place, fields, isinstance(content, Context), pair_id, key, arm))
        elif not record:
            raise row.place.error(_("its rubric is empty."))

    def match(self) -> None:
        study = self.draft.study
        for each in self.incoming:
            arm, queries = each.arm, study.queries.filter(key=each.query_key or 0)
            pair = study.pairs.filter(external_id=each.pair_id).values_list("pk", "query", "query__key").first()
            if pair and each.query_key not in (None, pair[2]):
                pair = None
            if each.for_a_pair:
                if not each.pair_id:
                    on_query = study.pairs.filter(query__in=queries).values_list("pk", "query", "query__key")[:2]
                    if len(on_query) > 1:
                        raise each.place.error(_("its query has several pairs. Name the rubric's pair with pair_id."))
                    pair = next(iter(on_query), None)
                subjects = [Subject(arm, pair[1], pair[0])] if pair else []
            else:
                queries = study.queries.filter(key=pair[2]) if pair else queries
                subjects = [Subject(arm, pk) for pk in queries.values_list("pk", flat=True)]
            if not subjects:
                raise each.place.error(_("no pair or query in the study matches this rubric. Import those first."))
            self.matched |= dict.fromkeys(subjects, each.fields)

    def store(self, actor: Member | None) -> None:
        """One for a pair or query of this batch is in use as the batch appears. Any other is staged until then."""
        study, summary = copy(self.draft.study), self.draft.summary
        study.systems = sorted({*study.systems, *self.draft.systems} - {""})
        for chunk in batched(self.matched.items(), 50):
            new, known = [], []
            for subject, fields in chunk:
                rubric = self._prepared(study, subject, fields, actor)
                versions = subject.live_versions().values_list("pk", "content")
                if same := [pk for pk, content in versions if content == rubric.content]:
                    known.append(same[0])
                    continue
                new.append(rubric)
                summary.rubrics_held += bool(rubric.complaint)
                summary.rubrics_unused += subject.arm not in study.protocol.rubric_kinds
            with self.draft.writing():
                Rubric.objects.bulk_create(new)
                self.draft.mention(Mention.Kind.RUBRIC, known)
            summary.rubrics, summary.rubrics_known = summary.rubrics + len(new), summary.rubrics_known + len(known)

    def _prepared(self, study: Study, subject: Subject, fields: dict[str, object], actor: Member | None) -> Rubric:
        pair = with_text(subject.pair_id) if subject.pair_id else None
        query = pair.query if pair else Query.objects.get(pk=subject.query_id)
        content = rubric_content(fields, study.protocol.dimensions, pair.wording if pair else "")
        assert isinstance(content, Context | Weighted)
        mask_systems(study, content, query.text)
        cues = check_cues(content, rendered_pair(study, pair)) if pair and isinstance(content, Context) else CueCount()
        hidden, fault = (pair or query).batch_id == self.draft.batch.pk, fault_in(content)
        return Rubric(
            study=study,
            batch=self.draft.batch,
            arm=subject.arm,
            query_id=subject.query_id,
            pair_id=subject.pair_id,
            kind=kind_of(content),
            content=content.model_dump(),
            version=1 if hidden else STAGED,
            current=hidden,
            status=Rubric.Status.UNAPPROVED if fault else Rubric.Status.READY,
            complaint=fault,
            origin=Rubric.Origin.IMPORTED,
            author=actor,
            **asdict(cues),
        )


def put_staged_in_use(batch: Batch) -> None:
    for chunk in in_chunks(batch.rubrics.filter(version=STAGED), 20):
        with batch.study.writing():
            for rubric in Rubric.objects.filter(pk__in=chunk):
                make_current(batch.study, rubric)
