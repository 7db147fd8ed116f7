from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from core.fields import JSONText


class User(AbstractBaseUser):
    name = models.CharField(max_length=150, unique=True)
    roles = JSONText(default=list)
    is_service = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    sso_subject = models.CharField(max_length=255, null=True, unique=True)  # noqa: DJ001 (null, since it is unique)
    links_made = models.IntegerField(default=0)  # Only the latest password link works.

    USERNAME_FIELD = "name"
    objects = BaseUserManager()

    def holds(self, *roles: str) -> bool:
        """Whether the user has at least one of `roles`."""
        return self.is_active and any(role in self.roles for role in roles)


class Token(models.Model):
    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=16, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    surfaces = JSONText(default=list)  # Empty means all.
    revoked_at = models.DateTimeField(null=True)


class LedgerEntry(models.Model):
    """`text` is exactly what was hashed. The other columns repeat parts of it, for searching."""

    seq = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=300)
    text = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta:
        indexes = [
            models.Index(fields=["subject", "seq"], name="ledger_by_subject"),
            models.Index(fields=["kind", "seq"], name="ledger_by_kind"),
        ]


class Job(models.Model):
    """Work that is due. `ticket` counts the times that it was asked for."""

    name = models.CharField(max_length=60)
    key = models.BigIntegerField()
    ticket = models.BigIntegerField()
    due_at = models.DateTimeField(db_index=True)
    held_until = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "key"], name="one_job_per_key")]
