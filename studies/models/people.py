from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import ids, rows
from pairmark.accounts.models import Link, User
from pairmark.fields import JSONField
from studies.models.study import Study

MUST_ENTER, FAILED_CHECK = -1, -2
"""Values of `Member.entered` below every version."""


class Role(models.TextChoices):
    ANNOTATOR = "annotator", _("annotator")
    ADJUDICATOR = "adjudicator", _("adjudicator")
    OWNER = "owner", _("owner")
    VIEWER = "viewer", _("viewer")
    IMPORTED = "imported", _("imported rater")
    MODEL = "model", _("model")


class Standing(models.TextChoices):
    NEW = "new", _("not started")
    CALIBRATING = "calibrating", _("calibrating")
    REVIEW = "review", _("awaiting review")
    FAILED = "failed", _("did not pass")
    ACTIVE = "active", _("active")
    PAUSED = "paused", _("paused")


class Member(models.Model):
    """A person in a study, or the name behind imported votes. `user` is empty until an invitation is accepted."""

    ROLES = (Role.ANNOTATOR, Role.ADJUDICATOR, Role.VIEWER, Role.OWNER)
    WORKING = (Standing.NEW, Standing.ACTIVE)

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    public_id = models.CharField(max_length=24, default=ids.public_id, unique=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="memberships")
    invitation = models.ForeignKey(Link, models.SET_NULL, null=True, related_name="members")
    name = models.CharField(max_length=254, help_text="An email address, or the name in an imported file.")
    full_name = models.CharField(max_length=100, blank=True, help_text="As an owner gave it.")
    vendor_id = models.CharField(max_length=64, blank=True, help_text="Of a recruit, who came by the open link.")
    vouched_by = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="Whose link their account accepted."
    )
    pseudonym = models.CharField(max_length=254)
    role = models.CharField(max_length=12, choices=Role)
    languages = JSONField(default=list, help_text="Empty for any.")
    topics = JSONField(default=list, help_text="Empty for any.")
    quota = models.IntegerField(null=True)
    removed = models.BooleanField(default=False)
    through_admin = models.BooleanField(
        default=False, help_text="An admin who opened the study, and is not in its team."
    )
    added_at = models.DateTimeField(default=timezone.now)
    guidelines_read = models.IntegerField(default=0)
    entered = models.IntegerField(
        default=0, help_text="The entry version that they last passed. -1 if they must again."
    )
    withdrew = models.BooleanField(default=False, help_text="Their consent, and with it their votes.")

    # Derived from their votes, and kept here so that serving a pair need not count them.
    standing = models.CharField(max_length=12, choices=Standing, default=Standing.NEW)
    suspicion = models.FloatField(default=0, help_text="From missed seeds. It pauses.")
    doubt = models.FloatField(default=0, help_text="From misses and from disagreement. It only brings more seeds.")
    reliability = models.FloatField(null=True)
    debriefed = JSONField(default=list, help_text="Keys of the reports whose answer they were shown.")
    done = models.IntegerField(default=0)
    skipped = models.IntegerField(default=0)
    done_today = models.IntegerField(default=0)
    day_ends_at = models.DateTimeField(null=True)
    stretch_began_at = models.DateTimeField(null=True)
    last_vote_at = models.DateTimeField(null=True)
    cursor = models.BigIntegerField(default=0, help_text="No started pair with a turn up to this is theirs to take.")

    class Meta:
        indexes = [models.Index(fields=["vendor_id"], name="member_by_vendor_id")]
        constraints = [
            models.UniqueConstraint(fields=["user", "study"], name="member_once"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="pseudonym_once"),
            models.UniqueConstraint(
                fields=["study", "name"],
                condition=Q(role__in=["annotator", "adjudicator", "viewer", "owner"]),
                name="invited_once",
            ),
        ]

    def __str__(self) -> str:
        return self.full_name or (self.user and self.user.name) or self.address

    @property
    def address(self) -> str:
        """By which an owner reaches and pays them."""
        return self.vendor_id or self.name

    @property
    def has_no_account(self) -> bool:
        """None that another study could depend on, so an owner may erase them."""
        return bool(self.vendor_id) or (self.user_id is None and self.name != self.pseudonym)

    @property
    def is_viewer(self) -> bool:
        return self.role == Role.VIEWER and not self.manages

    @property
    def must_enter(self) -> bool:
        """Whether consent, the questionnaire or the comprehension check stands between them and their next pair."""
        return self.entered < self.study.entry_version and not self.is_owner

    @property
    def shown_standing(self) -> Standing:
        """Somebody who began before there was gold is at work, though they have not been tested."""
        return Standing.ACTIVE if self.standing == Standing.NEW and self.done else Standing(self.standing)

    @property
    def was_spared_calibration(self) -> bool:
        others_take_it = self.study.has_gold and self.study.protocol.calibration_pairs > 0
        return others_take_it and not self.is_owner and self.shown_standing != self.standing

    @property
    def failed_check(self) -> bool:
        return self.entered == FAILED_CHECK

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @property
    def manages(self) -> bool:
        """An admin owns every study, whatever their role in it."""
        return bool(self.user and self.user.is_admin) or (self.is_owner and not self.through_admin)

    @classmethod
    def operator_of(cls, study: Study) -> Member:
        """Stands in for whoever runs a command on the server's own machine. It is never saved."""
        return cls(study=study, role=Role.OWNER)

    @property
    def as_actor(self) -> Member | None:
        """Whom their actions are noted under. The operator's are noted under nobody."""
        return self if self.pk else None

    def acts_as(self, roles: tuple[Role, ...]) -> bool:
        return (self.role in roles and not self.through_admin) or self.manages

    @property
    def public_name(self) -> str:
        """In results that may be shared. Only a model goes by its own name, and never by an address."""
        return self.name if self.role == Role.MODEL and "@" not in self.name else self.pseudonym

    @property
    def adjudicates(self) -> bool:
        return self.role in (Role.OWNER, Role.ADJUDICATOR)

    @property
    def may_work(self) -> bool:
        return self.standing in self.WORKING and not self.removed

    def refresh_under_lock(self) -> None:
        """Their standing or the protocol may have changed while this request waited its turn."""
        rows.reload(self, along="study")

    def covers(self, language: str, topic: str) -> bool:
        """A pair whose language or topic is unknown is anyone's."""
        return (not self.languages or language in ("", *self.languages)) and (
            not self.topics or topic in ("", *self.topics)
        )
