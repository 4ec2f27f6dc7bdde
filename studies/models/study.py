import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pairmark import db, ids
from pairmark.errors import Archived
from pairmark.fields import JSONField
from pairmark.markdown import Masks
from pairmark.markdown.masking import MASK, is_telling
from studies.protocol import Protocol, load_protocol


class Study(models.Model):
    class Status(models.TextChoices):
        OPEN = "open", _("open")
        PAUSED = "paused", _("paused")
        ARCHIVED = "archived", _("archived")
        DELETED = "deleted", _("being deleted")

    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=120)
    seed = models.CharField(max_length=24, default=ids.public_id, help_text="Behind every random draw. A secret.")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    protocol_json = models.TextField()
    protocol_version = models.IntegerField(default=1)
    guidelines_version = models.IntegerField(default=1)
    entry_version = models.IntegerField(default=0, help_text="Of the consent that its workers must have given, if any.")
    systems = JSONField(default=list)
    former_systems = JSONField(default=list, help_text="Names from before a renaming, which reports may still use.")
    keep_notes = models.BooleanField(default=False, help_text="Reports are shown with their working notes.")
    seen_signs = JSONField(default=list, help_text="The blinding check's findings that an owner has seen.")
    mask_patterns = JSONField(default=list)
    has_gold = models.BooleanField(default=False)
    rubrics_due = models.BooleanField(default=False, help_text="Some pairs may lack a rubric that no job is writing.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def protocol(self) -> Protocol:
        return load_protocol(self.protocol_json)

    def protocol_at(self, version: int) -> Protocol:
        if version == self.protocol_version:
            return self.protocol
        return load_protocol(self.protocols.get(version=version).settings)

    @property
    def masks(self) -> Masks:
        return Masks((*self.systems, *self.former_systems), tuple(self.mask_patterns), self.keep_notes)

    def without_systems(self, text: str, query: str, sparing: Callable[[re.Match[str]], bool] | None = None) -> str:
        """For people's words about a pair. A system that the query itself names is its subject."""
        longest_first = sorted(filter(is_telling, self.systems + self.former_systems), key=len, reverse=True)
        spelt = (r"[\s_-]?".join(map(re.escape, re.split(r"[\s_-]+", name))) for name in longest_first)
        names = (rf"(?<![A-Za-z\d]){name}(?![A-Za-z\d])" for name in spelt)
        pattern = "|".join(name for name in names if not re.search(name, query, re.I))
        if not pattern:
            return text
        return re.sub(pattern, lambda name: name[0] if sparing and sparing(name) else MASK, text, flags=re.I)

    @property
    def scope(self) -> str:
        """What the study is called by packages that know nothing of studies."""
        return f"study:{self.pk}"

    def writing(self) -> AbstractContextManager[None]:
        """Every change to a study's work happens inside this, one at a time."""
        return db.writing(self.scope)

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Like `writing`, but all that is written is taken back at the end."""
        with self.writing():
            yield
            transaction.set_rollback(True)

    def refuse_if_archived(self) -> None:
        if self.status == self.Status.ARCHIVED:
            raise Archived(str(_("This study is archived, so nothing in it can change. An owner can reopen it.")))

    def importing(self) -> AbstractContextManager[None]:
        """One thing at a time adds or removes a study's pairs. Votes do not wait for it."""
        return db.exclusive(f"import-{self.pk}")

    def refresh_rules(self) -> None:
        """Call inside `writing`: the protocol may have changed while this request waited its turn."""
        sql = "SELECT protocol_json, protocol_version, status FROM studies_study WHERE id = %s"
        self.protocol_json, self.protocol_version, self.status = db.fetch(sql, [self.pk])[0]


def existing_studies() -> models.QuerySet[Study]:
    return Study.objects.exclude(status=Study.Status.DELETED)


def pk_in(scope: str) -> int:
    return int(scope.removeprefix("study:"))


def study_of(scope: str) -> Study:
    return Study.objects.get(pk=pk_in(scope))


class ProtocolVersion(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    version = models.IntegerField()
    settings = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="protocol_version_once")]


class Guidelines(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="guidelines")
    version = models.IntegerField()
    text = models.TextField()
    protocol_version = models.IntegerField(null=True, help_text="For the built-in ones, which follow the protocol.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="guidelines_version_once")]


class Prompt(models.Model):
    """Instructions that were used or saved in a study. The chosen one of a kind replaces the built-in one."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="prompts")
    kind = models.CharField(max_length=20)
    digest = models.CharField(max_length=32)
    chosen = models.BooleanField(default=False)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "digest"], name="prompt_once")]
