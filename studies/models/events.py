from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Code(models.TextChoices):
    """What can happen in a study. Programs rely on the values, so none is ever changed or reused."""

    STUDY_CREATED = "study.created", _("Study created")
    STUDY_REOPENED = "study.reopened", _("Study reopened")
    STUDY_PAUSED = "study.paused", _("Study paused")
    STUDY_ARCHIVED = "study.archived", _("Study archived")
    PROTOCOL_CHANGED = "protocol.changed", _("Protocol changed")
    GUIDELINES_CHANGED = "guidelines.changed", _("Guidelines changed")
    MASKS_CHANGED = "masks.changed", _("Mask patterns changed")
    PROMPT_CHANGED = "prompt.changed", _("Prompt changed")
    MEMBER_ADDED = "member.added", _("Member added")
    MEMBER_REMOVED = "member.removed", _("Member removed")
    MEMBER_ERASED = "member.erased", _("Person erased")
    CONSENT_WITHDRAWN = "consent.withdrawn", _("Consent withdrawn")
    ENTRY_CHANGED = "entry.changed", _("Consent or questions changed")
    OPEN_LINK_CHANGED = "open_link.changed", _("Open link changed")
    RATES_CHANGED = "rates.changed", _("Rates changed")
    RATES_REMOVED = "rates.removed", _("Rates removed")
    MEMBER_PAUSED = "member.paused", _("Annotator paused")
    MEMBER_PAUSE_ORDERED = "member.pause_ordered", _("Pause ordered")
    MEMBER_REINSTATED = "member.reinstated", _("Annotator reinstated")
    MEMBER_RETAKE_ALLOWED = "member.retake_allowed", _("Calibration retake allowed")
    MEMBER_VOTES_RESTORED = "member.votes_restored", _("Votes counted again")
    MEMBER_DECISION_UNDONE = "member.decision_undone", _("Decision undone")
    BATCH_PUBLISHED = "batch.published", _("Batch imported")
    BATCH_UNDONE = "batch.undone", _("Batch undone")
    BATCH_WORDS_KEPT = "batch.words_kept", _("Kept from an undone batch")
    PAIR_WITHDRAWN = "pair.withdrawn", _("Pair withdrawn")
    PAIR_RESTORED = "pair.restored", _("Pair restored")
    GOLD_GIVEN = "gold.given", _("Made gold")
    GOLD_CORRECTED = "gold.corrected", _("Gold answer corrected")
    GOLD_RETIRED = "gold.retired", _("Gold answer retired")
    PILOT_STARTED = "pilot.started", _("Pilot started")
    RULING_UNDONE = "ruling.undone", _("Rulings undone")
    MODEL_TRAINED = "model.trained", _("Model trained")
    MODEL_FORGOTTEN = "model.forgotten", _("Model no longer marked as trained")
    RUN_ADDED = "run.added", _("Run added")
    RUN_STARTED = "run.started", _("Run started")
    RUN_FAILED = "run.failed", _("Run failed")
    RUN_DELETED = "run.deleted", _("Run deleted")
    DOCUMENTS_CHANGED = "documents.changed", _("Documents changed")
    QUERY_OVERRULED = "query.overruled", _("Query screening overruled")
    REPORT_OVERRULED = "report.overruled", _("Report screening overruled")
    RELEASE_MADE = "release.made", _("Release made")
    BATCH_RENAMED = "batch.renamed", _("Batch renamed")
    SYSTEM_RENAMED = "system.renamed", _("System renamed")
    MATCH_UP_ENDED = "match_up.ended", _("Match-up ended")
    MATCH_UP_REOPENED = "match_up.reopened", _("Match-up reopened")
    MATCH_UP_STOPPED = "match_up.stopped", _("Match-up stopped")
    MATCH_UP_RESUMED = "match_up.resumed", _("Match-up resumed")
    MATCH_UP_EXTENDED = "match_up.extended", _("More precision asked for")
    MATCH_UP_VOTED_ON = "match_up.voted_on", _("Match-up voted on")
    MATCH_UP_RESIZED = "match_up.resized", _("Match-up gained or lost pairs")
    RUN_FINISHED = "run.finished", _("Run finished")
    BATCH_FINISHED = "batch.finished", _("Batch finished")
    OWNER_NEEDED = "owner.needed", _("Something needs the owner")
    BATCH_REMOVED = "batch.removed", _("Batch removed")
    LABEL_DECIDED = "label.decided", _("Label decided")
    LABEL_WITHDRAWN = "label.withdrawn", _("Label withdrawn")


ROUTINE = (
    Code.BATCH_REMOVED,
    Code.LABEL_DECIDED,
    Code.LABEL_WITHDRAWN,
    Code.MATCH_UP_VOTED_ON,
    Code.MATCH_UP_RESIZED,
    Code.RUN_FINISHED,
    Code.BATCH_FINISHED,
    Code.OWNER_NEEDED,
)
"""These are for subscribers. They would drown the log that people read."""


class EventQuerySet(models.QuerySet["Event"]):
    def logged(self) -> EventQuerySet:
        return self.filter(routine=False)


class Event(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="events", db_index=False)
    actor = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    pair = models.ForeignKey("Pair", models.CASCADE, null=True, related_name="events")
    match_up = models.ForeignKey("MatchUp", models.SET_NULL, null=True, related_name="events")
    code = models.CharField(max_length=40)
    routine = models.BooleanField(default=False)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    objects = EventQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["study", "routine"], name="event_log")]

    @property
    def title(self) -> str:
        return str(Code(self.code).label)
