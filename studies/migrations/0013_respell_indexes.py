"""Django 6.1 writes a flag as `= 1` on SQLite, where an index that an earlier version spelt otherwise goes unused."""

from django.db import migrations, models
from django.db.models import F, Q

FREE = Q(ready=True, wanted__gt=F("leased"))


class Migration(migrations.Migration):
    dependencies = [("studies", "0012_imported_reports_index")]

    operations = [
        operation
        for index in (
            models.Index(fields=["study", "turn"], condition=FREE & Q(turn__isnull=False), name="tally_started"),
            models.Index(fields=["study", "rank"], condition=FREE & Q(turn__isnull=True), name="tally_fresh"),
            models.Index(fields=["study", "rank"], condition=Q(gold=True), name="tally_gold"),
        )
        for operation in (migrations.RemoveIndex("tally", index.name), migrations.AddIndex("tally", index))
    ]
