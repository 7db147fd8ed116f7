"""The role check that pages and routes share."""

from collections.abc import Sequence

from core.errors import Forbidden
from core.models import User
from core.prose import listing


def require(user: User, roles: Sequence[str]) -> None:
    if not user.holds(*roles):
        needed = f"the role {listing(roles, 'or')}" if roles else "a role that nobody has"
        raise Forbidden("forbidden", f"This needs {needed}; {user.name} is {listing(user.roles or ['none'])}.")
