"""Reading a person's name and groups from what an OpenID provider says of them."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from core.accounts.users import NAME
from core.canonical import sha256
from core.errors import Refusal

Claims = dict[str, Any]


def name_from(claims: Claims) -> str:
    for key in ("preferred_username", "email", "sub"):
        name = "-".join(unicodedata.normalize("NFC", str(claims.get(key) or "")).split())
        if NAME.fullmatch(name):
            return name
    return f"user-{sha256(claims['sub'])[:12]}"


def groups_from(claims: Claims, names: Iterable[str]) -> set[str]:
    """Gather the values of the named claims. One that the provider holds back is not taken for an empty one."""
    groups: set[str] = set()
    for name in names:
        value = _look_up(claims, name)
        if value is None and _is_held_back(claims, name):
            raise Refusal(
                "groups_held_back",
                f"The provider left the claim {name!r} out, as Entra does for someone in over 200 groups. Have it send "
                "only this application's groups, or send app roles and set JUDGECERT_OIDC_GROUPS_CLAIM=roles.",
            )
        # Some providers let people type any address for themselves.
        if name != "email" or claims.get("email_verified") in (True, "true"):
            groups.update(one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))
    return groups


def _look_up(claims: Claims, name: str) -> Any:
    """A name may be a path, as in `realm_access.roles`, or hold dots of its own, as a URL does."""
    if name in claims:
        return claims[name]
    outer, _, rest = name.partition(".")
    return _look_up(claims[outer], rest) if isinstance(claims.get(outer), dict) else None


def _is_held_back(claims: Claims, name: str) -> bool:
    return name in (claims.get("_claim_names") or ()) or (name == "groups" and bool(claims.get("hasgroups")))
