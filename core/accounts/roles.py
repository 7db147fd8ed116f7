"""The five roles, and the sets of them that share a permission."""

from enum import StrEnum


class Role(StrEnum):
    PRODUCER = "producer"
    OPERATOR = "operator"
    REVIEWER = "reviewer"
    APPROVER = "approver"
    AUDITOR = "auditor"


EVERYONE = tuple(Role)
READERS = (Role.OPERATOR, Role.APPROVER, Role.AUDITOR)
STOPPERS = (Role.OPERATOR, Role.APPROVER)
PEOPLE_ONLY = (Role.REVIEWER, Role.APPROVER)
