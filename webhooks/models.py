from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import ids
from pairmark.fields import JSONField
from studies.models import MatchUp, Study


class Hook(models.Model):
    class Form(models.TextChoices):
        STANDARD = "standard", _("For a program: signed JSON")
        CHAT = "chat", _("For a chat such as Slack: one line of text")

    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="+", help_text="Null for every study.")
    host = models.CharField(max_length=300)
    sealed_url = models.TextField()
    form = models.CharField(max_length=10, choices=Form)
    events = JSONField(default=list, help_text="Empty for all.")
    created_at = models.DateTimeField(default=timezone.now)


class Delivery(models.Model):
    """One event for one hook. It is stored in the event's own transaction, so that none is lost."""

    class State(models.TextChoices):
        WAITING = "waiting", _("waiting")
        DELIVERED = "delivered", _("delivered")
        FAILED = "failed", _("failed")

    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    hook = models.ForeignKey(Hook, models.CASCADE, related_name="deliveries")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="+")
    match_up = models.ForeignKey(MatchUp, models.SET_NULL, null=True, related_name="+")
    type = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    body = models.TextField(blank=True, help_text="Written at the first attempt, and the same at every later one.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    outcome = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)


class Watch(models.Model):
    """What has been announced about a study, of the things that no one action causes."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="watch")
    finished_batches = JSONField(default=list)
    needs = JSONField(default=list)
    mark = JSONField(default=list, help_text="Changes whenever something happens in the study.")
    rests_until = models.DateTimeField(null=True)
