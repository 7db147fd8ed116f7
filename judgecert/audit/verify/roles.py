"""Who held the approver role, as the entries read so far have it."""

from core.accounts.roles import Role
from core.ledger.faults import expect
from core.ledger.reading import Entry


class Roles:
    def __init__(self) -> None:
        self.held: dict[str, set[str]] = {}
        self._inactive: set[str] = set()

    def follow(self, entry: Entry) -> None:
        match entry.kind:
            case "user.added" | "user.roles_changed":
                self.held[entry.data["user"]] = set(entry.data["roles"])
            case "user.deactivated":
                self._inactive.add(entry.data["user"])
            case "user.reactivated":
                self._inactive.discard(entry.data["user"])

    def check_approver(self, name: str) -> None:
        expect(Role.APPROVER in self.held.get(name, ()), f"{name} did not hold the approver role.")
        expect(name not in self._inactive, f"{name} had been deactivated.")
