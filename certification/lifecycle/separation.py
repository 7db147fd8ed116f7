"""Who may approve a cell. Under the two-person rule, not whoever shaped its contract or its labels."""

from django.conf import settings

from certification.labels.holds import report_imports
from certification.models import Candidacy, Label, SetAside
from certification.rules.truth import Source
from core.accounts.access import require
from core.accounts.roles import Role
from core.errors import Forbidden
from core.locks import Lock, hold
from core.models import User


def require_approver(candidacy: Candidacy, approver: User) -> None:
    hold(Lock.LEDGER)  # Roles change under this lock, so the role still holds when the approval is recorded.
    require(User.objects.get(pk=approver.pk), [Role.APPROVER])
    if bar := two_person_bar(candidacy, approver):
        raise Forbidden("two_person", bar)


def two_person_bar(candidacy: Candidacy, approver: User) -> str:
    """Say why the two-person rule bars this approver; "" if it does not."""
    if not settings.TWO_PERSON:
        return ""
    imported = Label.objects.filter(
        source=Source.IMPORT,
        entered_by=approver.name,
        surface=candidacy.cell.surface_id,
        question_digest__in=[dimension.question_digest for dimension in candidacy.identity.dimensions],
    ).exclude(imported__set_aside=SetAside.WITHDRAWN)
    if approver.name in (candidacy.staged_by, None if candidacy.staged else candidacy.cell.changed_by):
        return "You last changed this cell's contract, so another approver must approve it."
    if approver.name in report_imports(candidacy.cell.surface_id, candidacy.identity.dimensions).attested_by:
        return "You attested labels for this cell, so another approver must approve it."
    if imported.exists():
        return "You imported labels for this cell, so another approver must approve it."
    return ""
