from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    is_admin = models.BooleanField(default=False, help_text="Owns every study.")
    confirmed = models.BooleanField(
        default=True, help_text="False if it was made through an owner's link, which that owner could have opened."
    )
    time_zone = models.CharField(max_length=64, default="UTC")
    language = models.CharField(max_length=10, default="en", help_text="For mail.")
    wants_digest = models.BooleanField(default=True)
    digest_at = models.DateTimeField(null=True, help_text="When they were last sent one.")
    is_recruit = models.BooleanField(
        default=False, help_text="They came by an open link. Their address is made up, and they have no account page."
    )

    objects = BaseUserManager()
    USERNAME_FIELD = "email"
    token: Token | None = None
    """The one that this request came with."""

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def is_limited(self) -> bool:
        return bool(self.token and (self.token.scope or self.token.read_only or self.token.expires_at))

    @property
    def is_operator(self) -> bool:
        """An admin is trusted as far as the operator, but their limited token is not."""
        return self.is_admin and not self.is_limited


class Link(models.Model):
    """A secret address that lets someone in once. Only its hash is stored."""

    class Kind(models.TextChoices):
        FIRST = "first"
        INVITATION = "invitation"
        RESET = "reset"
        DEMO = "demo"

    kind = models.CharField(max_length=12, choices=Kind)
    secret_hash = models.CharField(max_length=32, unique=True)
    email = models.EmailField(blank=True)
    from_operator = models.BooleanField(default=False, help_text="Or from an admin, who is trusted as far.")
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="issued_links")
    expires_at = models.DateTimeField()


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    secret_hash = models.CharField(max_length=32, unique=True)
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=40, blank=True, help_text="Of the one study that it opens.")
    read_only = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
