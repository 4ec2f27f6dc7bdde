import secrets

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark.fields import JSONField
from studies.models import Member, Study


def link_secret() -> str:
    return secrets.token_urlsafe(18)


class OpenLink(models.Model):
    """Its secret is stored as it is, because the owner hands the same link to everyone."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="open_link")
    secret = models.CharField(max_length=24, default=link_secret, unique=True)
    is_on = models.BooleanField(default=False)
    places = models.IntegerField(default=20)
    pairs_each = models.IntegerField(default=5)
    done_code = models.CharField(max_length=64)
    screened_out_code = models.CharField(max_length=64)


class Entry(models.Model):
    """One version of what people go through before their first pair."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="entries", db_index=False)
    version = models.IntegerField()
    consent = models.TextField(blank=True)
    questions = JSONField(default=list)
    checks = JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="entry_version_once")]


class Consent(models.Model):
    member = models.ForeignKey(Member, models.CASCADE, related_name="consents")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+")
    given_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)


class Participant(models.Model):
    """What a member answered on the way in and, for a recruit, how they left."""

    class Outcome(models.TextChoices):
        DONE = "done", _("finished")
        SCREENED_OUT = "screened_out", _("screened out")

    member = models.OneToOneField(Member, models.CASCADE, related_name="participant")
    answers = JSONField(default=dict, help_text="By the question's words. Empty for “prefer not to say”.")
    failed_checks = models.IntegerField(default=0)
    passed_check = models.BooleanField(default=False)
    from_prolific = models.BooleanField(default=False)
    submission_hash = models.CharField(max_length=32, blank=True, help_text="Of the vendor's secret for their place.")
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True, help_text="Whose code they were given.")


class Rates(models.Model):
    """An amount for each `Task`, from one day until the next rates begin. One that is left out is paid as a vote is."""

    class Unit(models.TextChoices):
        PIECE = "piece", _("By the pair")
        HOUR = "hour", _("By the hour of active time")

    study = models.ForeignKey(Study, models.CASCADE, related_name="rates", db_index=False)
    since = models.DateField(default=timezone.localdate, help_text="A study's first rates also cover what came before.")
    time_zone = models.CharField(max_length=64, default="UTC", help_text="In which that day begins.")
    unit = models.CharField(max_length=5, choices=Unit, default=Unit.PIECE)
    currency = models.CharField(max_length=8, blank=True)
    amounts = JSONField(default=dict, help_text="Decimal numbers, as text.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "since"], name="rates_once_a_day")]


class Told(models.Model):
    """How far a member's digests have come, so that none repeats another."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    batch = models.BigIntegerField(default=0)
    guidelines = models.IntegerField(default=0)
    note = models.BigIntegerField(default=0)
    rulings = models.IntegerField(default=0)
