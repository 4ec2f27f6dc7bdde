"""A calibration that was passed in one study, standing for another."""

from django.db.models import Q

from adjudication.models import Purpose
from annotation.monitoring import mark_exam
from annotation.standing import record_of
from studies.models import Member, Role, Standing, Tally
from studies.sides import opposite


def gold_for(member: Member) -> dict[tuple[int, int], str]:
    """The answers of the gold pairs in their languages and topics, by their reports' keys."""
    gold = Tally.objects.of(member.study).filter(gold=True, main=True)
    rows = gold.values_list("pair__key_a", "pair__key_b", "pair__gold", "language", "topic")
    answerable = member.study.protocol.choices
    return {(a, b): answer for a, b, answer, *about in rows if answer in answerable and member.covers(*about)}


def _elsewhere(member: Member) -> list[Member]:
    """Only in studies that share an owner with this one, since nobody else's word or work may show here."""
    owning = Q(role=Role.OWNER, removed=False, through_admin=False)
    owners = member.study.members.filter(owning).exclude(user=None).values("user")
    theirs = Member.objects.filter(owning, user__in=owners).values("study")
    others = Member.objects.filter(user=member.user_id, study__in=theirs, standing=Standing.ACTIVE, withdrew=False)
    return list(others.exclude(pk=member.pk).select_related("study"))


def has_passed_elsewhere(member: Member, size: int) -> bool:
    """On the same dimensions, and on at least `size` of this study's gold pairs, by its answers and pass mark."""
    protocol, gold = member.study.protocol, gold_for(member)
    for earlier in _elsewhere(member):
        places = [answer.place for answer in record_of(earlier).exam_answers]
        votes = earlier.votes.filter(purpose=Purpose.CALIBRATION, pk__in=places)
        given = list(votes.values_list("tally__pair__key_a", "tally__pair__key_b", "choice"))
        marks = [choice == gold[a, b] for a, b, choice in given if (a, b) in gold]
        marks += [opposite(choice) == gold[b, a] for a, b, choice in given if (b, a) in gold and (a, b) not in gold]
        is_alike = earlier.study.protocol.dimensions == protocol.dimensions and len(marks) >= size
        if is_alike and mark_exam(sum(marks), len(marks), protocol.pass_mark, retake=False) == Standing.ACTIVE:
            return True
    return False
