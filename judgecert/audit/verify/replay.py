"""Replaying the entries in order, to see that each certificate and grant had what it needed at the time."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from core.ledger.faults import Fault, expect
from core.ledger.reading import Entry
from core.prose import count, listing
from judgecert.audit.verify.certificates import check_certificate, check_identity, terms_of
from judgecert.audit.verify.labels import Labels
from judgecert.audit.verify.roles import Roles

ENDINGS = ("certificate.withdrawn", "grant.revoked")


@dataclass
class Candidacy:
    opened: Entry
    approval: Entry | None = None
    frame: list[str] = field(default_factory=list)
    draws: list[Entry] = field(default_factory=list)
    declined: bool = False


@dataclass
class Grant:
    issued: Entry
    soak_approver: str | None
    revoked: Entry | None = None


@dataclass
class Cell:
    revision: Entry | None = None
    candidacy: Candidacy | None = None
    certificate: Entry | None = None
    grant: Grant | None = None
    frames: dict[int, list[str]] = field(default_factory=dict)
    from_before: bool = False  # Whether it may still rest on a candidacy that opened before the export starts.


def place_of(entry: Entry) -> str:
    return f"entry {entry.seq} ({' of '.join(filter(None, [entry.kind, entry.subject]))})"


class Replay:
    """`partial` says that the export leaves out the start of the history, so what it lacks is not a fault."""

    def __init__(self, *, partial: bool) -> None:
        self.partial = partial
        self.certificates = 0
        self.grants: list[Grant] = []
        self.remarks: list[str] = []
        self.unchecked: list[str] = []
        self._cells: dict[str, Cell] = defaultdict(lambda: Cell(from_before=partial))
        self._labels, self._roles = Labels(), Roles()
        self._unseen: list[str] = []
        self._ending: Entry | None = None  # The change whose revocation must come next.
        self._steps = {
            "cell.revised": self._revised,
            "cell.cut": self._ended,
            "candidacy.opened": self._opened,
            "soak.approved": self._approved,
            "frame.drawn": self._drawn,
            "confirmation.declined": self._declined,
            "certificate.issued": self._certified,
            "certificate.withdrawn": self._withdrawn,
            "grant.issued": self._granted,
            "grant.revoked": self._revoked,
        }

    def follow(self, entry: Entry) -> None:
        """A kind that is not known here is passed over: later releases add kinds."""
        self._roles.follow(entry)
        if entry.kind in (*self._steps, "label.given", "state.changed") and entry.kind not in ENDINGS:
            self._expect_no_revocation_due()
        if entry.kind == "label.given":
            self._labels.add(entry)
        elif entry.kind == "labels.held":
            self._labels.hold(entry, excused=self.partial)
        elif entry.kind == "labels.attested":
            self._labels.attest(entry)
        elif entry.kind == "text.erased":
            self._labels.erase(entry)
        elif step := self._steps.get(entry.kind):
            step(self._cells[entry.subject], entry)
        if self._unseen:
            self.unchecked.append(f"For {place_of(entry)}: {listing(self._unseen)}.")
            self._unseen = []

    def finish(self, *, cut_short: bool) -> None:
        if self._ending and cut_short:
            self.unchecked.append(f"For {place_of(self._ending)}: that it ended the grant.")
        else:
            self._expect_no_revocation_due()

    def _expect_no_revocation_due(self) -> None:
        if self._ending:
            raise Fault("It should have ended the cell's grant, but no revocation follows it.", place_of(self._ending))

    def _lacks(self, what: str, *, excused: bool) -> None:
        expect(excused, f"The history does not hold {what}.")
        self._unseen.append(what)

    def _approver(self, entry: Entry) -> None:
        if self.partial and entry.actor not in self._roles.held:
            self._unseen.append(f"the role of {entry.actor}")
        else:
            self._roles.check_approver(entry.actor)

    def _candidacy(self, cell: Cell, entry: Entry) -> Candidacy | None:
        if cell.candidacy is None:
            self._lacks("its candidacy, with the soak approval and the frame", excused=cell.from_before)
        else:
            expect(cell.candidacy.opened.data["candidacy"] == entry.data["candidacy"], "Its candidacy was not open.")
        return cell.candidacy

    def _revised(self, cell: Cell, entry: Entry) -> None:
        check_identity(entry.data, entry.subject)
        terms_of(entry.data)
        before = cell.revision.data if cell.revision else None
        if before or not self.partial:
            due = before["revision"] + 1 if before else 1
            expect(entry.data["revision"] == due, f"The cell's revision {due} is missing.")
        if before and _is_another_identity(before, entry.data):
            self._ended(cell, entry)
        elif cell.candidacy:
            cell.candidacy.declined = False
        cell.revision = entry
        self._withdrawn(cell, entry)

    def _ended(self, cell: Cell, entry: Entry) -> None:
        cell.candidacy, cell.from_before = None, False
        self._withdrawn(cell, entry)

    def _withdrawn(self, cell: Cell, entry: Entry) -> None:
        cell.certificate = None
        if cell.grant:
            self._ending = self._ending or entry

    def _opened(self, cell: Cell, entry: Entry) -> None:
        self._ended(cell, entry)
        expect(entry.data["candidacy"] not in cell.frames, "That candidacy had been opened before.")
        if cell.revision:
            expect(entry.data["fingerprint"] == cell.revision.data["fingerprint"], "Its identity is not the cell's.")
        cell.candidacy = Candidacy(entry)
        cell.frames[entry.data["candidacy"]] = cell.candidacy.frame

    def _approved(self, cell: Cell, entry: Entry) -> None:
        self._approver(entry)
        if candidacy := self._candidacy(cell, entry):
            expect(not candidacy.approval, "The soak had been approved before.")
            candidacy.approval = entry

    def _drawn(self, cell: Cell, entry: Entry) -> None:
        if not (candidacy := self._candidacy(cell, entry)):
            return
        frame, responses, source = candidacy.frame, entry.data["responses"], entry.data["inherited_from"]
        expect(candidacy.approval, "The history does not hold a soak approval before it.")
        expect(entry.data["start"] == len(frame), f"It does not carry on from the frame's {len(frame)} rows.")
        if source in cell.frames:
            expect(responses == cell.frames[source], "It is not the frame that it says it inherits.")
        elif source is not None:
            self._lacks("the frame that it inherits", excused=self.partial)
        frame.extend(responses)
        expect(len(set(frame)) == len(frame), "The frame holds a response twice.")
        candidacy.draws.append(entry)

    def _declined(self, cell: Cell, entry: Entry) -> None:
        if candidacy := self._candidacy(cell, entry):
            candidacy.declined = True

    def _certified(self, cell: Cell, entry: Entry) -> None:
        certificate = entry.data
        check_certificate(certificate, entry.subject)
        expect(certificate["confirmation"]["by"] == entry.actor, "It names someone else as its confirmer.")
        self._approver(entry)
        expect(not cell.certificate, "The cell's last certificate had not been withdrawn.")
        if cell.revision is None:
            self._lacks("the cell's identity and terms", excused=self.partial)
        else:
            for part in ("revision", "fingerprint", "terms"):
                expect(certificate[part] == cell.revision.data[part], f"It differs from the cell in its {part}.")
        drawn_at = _check_review(candidacy, entry) if (candidacy := self._candidacy(cell, entry)) else 0
        if self.partial or cell.revision is None:  # Labels are shared, so any of them may be older than the export.
            self._unseen.append("its labels")
        elif moved := self._labels.check(entry, counted_from=max(drawn_at, cell.revision.seq)):
            what = count(moved, "counted label")
            self.remarks.append(f"For {place_of(entry)}: {what} changed between the deciding label and the signature.")
        if unread := self._labels.given_unread(certificate):
            self.remarks.append(f"For {place_of(entry)}: {count(unread, 'counted row')} labelled after erasure.")
        cell.certificate = entry
        self.certificates += 1

    def _granted(self, cell: Cell, entry: Entry) -> None:
        expect(not cell.grant, "The cell's last grant had not been revoked.")
        if cell.certificate is None:
            self._lacks("a standing certificate for it", excused=cell.from_before and cell.revision is None)
        else:
            _check_grant(entry, cell.certificate)
        cell.grant = Grant(entry, cell.certificate.data["soak_approval"]["by"] if cell.certificate else None)
        self.grants.append(cell.grant)

    def _revoked(self, cell: Cell, entry: Entry) -> None:
        if cell.grant is None:
            self._lacks("the grant that it ends", excused=cell.from_before)
            return
        expect(cell.grant.issued.data["grant"] == entry.data["grant"], "It ends another grant than the cell's.")
        cell.grant.revoked = entry
        cell.grant = cell.certificate = None  # A certificate is good for one grant.
        if self._ending and self._ending.subject == entry.subject:
            self._ending = None


def _check_review(candidacy: Candidacy, issued: Entry) -> int:
    """Returns the entry at which the last of the counted rows was drawn."""
    certificate, approval = issued.data, candidacy.approval
    if approval is None:
        raise Fault("The history does not hold a soak approval for it.")
    expect(not candidacy.declined, "An approver had declined this evidence.")
    expect(certificate["fingerprint"] == candidacy.opened.data["fingerprint"], "Its candidacy had another identity.")
    expect(certificate["soak_approval"]["by"] == approval.actor, f"The soak was approved by {approval.actor}.")
    for choice, unstated in (("method", 1), ("check_failures", False)):
        agreed = certificate.get(choice, unstated) == approval.data.get(choice, unstated)
        expect(agreed, f"Its {choice} is not what the soak was approved with.")
    same = all(certificate["soak"][figure] == approval.data[figure] for figure in ("n", "effective_n"))
    expect(same, "Its soak is not the one that was approved.")

    rows, frame = certificate["rows"], candidacy.frame
    for at, row in enumerate(rows):
        expect(frame[at : at + 1] == [row["response"]], f"Its row {at + 1} is not row {at + 1} of the recorded frame.")
    # Outliers are picked from what the frame was drawn from. For an inherited frame, nothing says how much that was.
    first = candidacy.draws[0].data
    wanted = terms_of(certificate).policy.key_outliers
    due = 0 if first["inherited_from"] else min(wanted, len(first["responses"]))
    reviewed = len({outlier["response"] for outlier in certificate["outliers"]})
    expect(reviewed >= due, f"It lists {count(reviewed, 'outlier')}, and its terms ask for {due}.")
    return max(draw.seq for draw in candidacy.draws if draw.data["start"] < len(rows))


def _is_another_identity(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Compare two revisions of a cell. One from an older release does not say what its order was."""
    return any(before[part] != after[part] for part in {"fingerprint", "order_digest"} & before.keys() & after.keys())


def _check_grant(issued: Entry, certified: Entry) -> None:
    grant, certificate = issued.data, certified.data
    terms = terms_of(certificate)
    expect(grant["certificate"] == certificate["id"], "It does not rest on the cell's standing certificate.")
    expect(grant["fingerprint"] == certificate["fingerprint"], "It is for another identity than its certificate.")
    expect(issued.actor == certified.actor, "It was not issued by the approver who confirmed.")
    allowed = terms.reflection.requested and terms.inline and certificate["identity"]["scope"].get("grounding")
    expect(allowed, "The cell's terms and scope allow no grant.")
    expect(grant["max_retries"] == terms.reflection.max_retries, "Its retry cap is not the one in the terms.")
