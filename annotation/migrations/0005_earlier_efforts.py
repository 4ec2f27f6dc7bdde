from django.db import migrations
from django.db.models import Count

TASKS = {"calibration": "calibration", "label": "votes", "seed": "votes", "ruling": "rulings", "gold": "gold"}


def _rulings(apps):
    """Each person's first on a pair, unless it was part of a bulk action."""
    rulings = apps.get_model("adjudication", "Ruling").objects.exclude(action="accept")
    bulk = set(
        rulings.values_list("public_id").annotate(n=Count("pk")).filter(n__gt=1).values_list("public_id", flat=True)
    )
    taken = apps.get_model("annotation", "Assignment").objects.filter(lane__in=["ruling", "gold"], state="done")
    opened = {(member, tally): at for member, tally, at in taken.values_list("member", "tally", "opened_at")}
    seen = set()
    for ruling in rulings.order_by("pk").iterator():
        if ruling.public_id not in bulk and (key := (ruling.member_id, ruling.tally_id)) not in seen:
            seen.add(key)
            seconds = max(0, (ruling.at - opened.get(key, ruling.at)).total_seconds())
            task = "gold" if ruling.action == "gold" else "rulings"
            yield {"member_id": ruling.member_id, "task": task, "kind": "decision", "seconds": seconds, "at": ruling.at}


def _skips(apps):
    notes = apps.get_model("annotation", "Note").objects.filter(kind="skip", assignment__purpose__in=TASKS)
    for note in notes.select_related("assignment").iterator():
        skipped = note.assignment
        yield {
            "member_id": skipped.member_id,
            "task": TASKS[skipped.purpose],
            "kind": "skip",
            "seconds": max(0, (note.at - skipped.opened_at).total_seconds()),
            "active_seconds": (skipped.draft or {}).get("active_seconds"),
            "at": note.at,
        }


def note_efforts(apps, schema_editor):
    effort = apps.get_model("annotation", "Effort")
    effort.objects.bulk_create([effort(**each) for each in (*_rulings(apps), *_skips(apps))], batch_size=500)


def vouch_for_members(apps, schema_editor):
    """Where one person made every invitation, each account came by that person's link."""
    for study in apps.get_model("studies", "Study").objects.all():
        inviters = set(
            study.events.filter(code="member.added").exclude(actor=None).values_list("actor__user", flat=True)
        )
        if len(inviters) == 1:
            study.members.exclude(user=None).update(vouched_by=inviters.pop())


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_people"), ("adjudication", "0005_people"), ("studies", "0011_people")]
    operations = [migrations.RunPython(step, migrations.RunPython.noop) for step in (note_efforts, vouch_for_members)]
