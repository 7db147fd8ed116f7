"""Replaying the entries in order, to see that each certificate and grant had what it needed at the time."""

from collections import defaultdict
from typing import Any

from core.ledger.faults import Fault, expect
from core.ledger.reading import Entry
from core.prose import count, listing
from judgecert.audit.verify.certificates import check_certificate, check_identity, terms_of
from judgecert.audit.verify.labels import Labels
from judgecert.audit.verify.reviews import check_bridge, check_bridge_drawn, check_cut_over, check_grant, check_review
from judgecert.audit.verify.roles import Roles
from judgecert.audit.verify.state import Candidacy, Cell, Grant, Successor

ENDINGS = ("certificate.withdrawn", "grant.revoked")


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
            "cell.cut": self._cut,
            "successor.staged": self._staged,
            "successor.withdrawn": self._unstaged,
            "successor.promoted": self._promoted,
            "bridge.drawn": self._bridged,
            "candidacy.opened": self._opened,
            "soak.approved": self._approved,
            "frame.drawn": self._drawn,
            "confirmation.declined": self._declined,
            "certificate.issued": self._certified,
            "certificate.withdrawn": self._certificate_withdrawn,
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
        elif entry.kind == "labels.withdrawn":
            standing = [issued for cell in self._cells.values() for issued in cell.standing]
            self._labels.withdraw(entry, standing, excused=self.partial)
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
        """Find the open candidacy, or the staged successor, that an entry is about."""
        number = entry.data["candidacy"]
        if (successor := cell.successors.get(number)) and not successor.withdrawn:
            return successor.candidacy
        staged_earlier = self.partial and number < min(cell.frames, default=0)
        if cell.candidacy is None or staged_earlier:
            excused = cell.from_before or staged_earlier
            self._lacks("its candidacy, with the soak approval and the frame", excused=excused)
            return None
        expect(cell.candidacy.opened.data["candidacy"] == number, "Its candidacy was not open.")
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
            cell.candidacy.take_new_terms(entry)
        cell.revision = entry
        self._withdrawn(cell, entry)

    def _ended(self, cell: Cell, entry: Entry) -> None:
        cell.candidacy, cell.promotion, cell.from_before = None, None, False
        self._withdrawn(cell, entry)

    def _cut(self, cell: Cell, entry: Entry) -> None:
        cell.successors, cell.certified = {}, {}
        self._ended(cell, entry)

    def _staged(self, cell: Cell, entry: Entry) -> None:
        check_identity(entry.data, entry.subject)
        terms_of(entry.data)
        number = entry.data["candidacy"]
        others = (one for key, one in cell.successors.items() if key != number)
        expect(all(one.withdrawn for one in others), "The cell's last successor had not been withdrawn.")
        if successor := cell.successors.get(number):
            expect(not _is_another_identity(successor.staging.data, entry.data), "It was staged as another judge.")
            expect(not successor.certificate, "Its certificate had not been withdrawn.")
            if successor.staging.data["terms"] != entry.data["terms"]:
                successor.candidacy.take_new_terms(entry)
            successor.staging, successor.withdrawn = entry, False
            return
        expect(number not in cell.frames, "That candidacy had been opened before.")
        if entry.data["resumed"]:
            self._lacks("its first staging", excused=self.partial)
        else:
            cell.successors[number] = Successor(candidacy := Candidacy(entry), entry)
            cell.frames[number] = candidacy.frame

    def _unstaged(self, cell: Cell, entry: Entry) -> None:
        if successor := cell.successors.get(entry.data["candidacy"]):
            successor.withdrawn, successor.certificate = True, None

    def _promoted(self, cell: Cell, entry: Entry) -> None:
        expect(cell.candidacy is None, "The cell's identity had not changed.")
        cell.promotion, number = entry, entry.data["candidacy"]
        if (successor := cell.successors.pop(number, None)) is None or cell.revision is None:
            self._lacks(
                "the successor that it cuts over",
                excused=self.partial and (bool(successor) or number not in cell.frames),
            )
            cell.from_before = True
            return
        expect(not _is_another_identity(successor.staging.data, cell.revision.data), "Its identity is not the cell's.")
        cell.candidacy = successor.candidacy
        if successor.staging.data["terms"] != cell.revision.data["terms"]:
            cell.candidacy.take_new_terms(entry)
        if successor.was_signed:
            cell.certified[number] = {}  # That opens the bridge, even if the signature did not hold.
        if successor.certificate:
            check_cut_over(successor.certificate, cell.revision)
            cell.certify(successor.certificate)

    def _bridged(self, cell: Cell, entry: Entry) -> None:
        check_bridge_drawn(entry)
        if not cell.certified:
            self._lacks("a certificate since the cell's last cut, which opens the bridge", excused=self.partial)
        if candidacy := self._candidacy(cell, entry):
            expect(candidacy.approval and not candidacy.draws and not candidacy.bridge, "It is not drawn on approval.")
            candidacy.bridge = entry

    def _certificate_withdrawn(self, cell: Cell, entry: Entry) -> None:
        if not entry.data.get("successor"):
            self._withdrawn(cell, entry)
        elif successor := cell.successors.get(entry.data["candidacy"]):
            successor.certificate = None
        else:
            self._lacks("the successor that it is about", excused=self.partial)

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
        successor, staged = cell.successors.get(certificate["candidacy"]), certificate["revision"] == 0
        expect(staged or not successor, "It is a successor's, but names a revision of the cell.")
        if staged:
            standing, contract = (successor.certificate, successor.staging) if successor else (None, None)
        else:
            standing, contract = cell.certificate, cell.revision
        expect(not standing, "The cell's last certificate had not been withdrawn.")
        if contract is None:
            self._lacks("the cell's identity and terms", excused=self.partial)
        else:
            for part in ("revision", "fingerprint", "terms"):
                expect(certificate[part] == contract.data.get(part, 0), f"It differs from the cell in its {part}.")
        self._check_evidence(cell, entry)
        if successor:
            successor.certificate, successor.was_signed = entry, True
        elif not staged:
            cell.certify(entry)
        self.certificates += 1

    def _check_evidence(self, cell: Cell, entry: Entry) -> None:
        counted_from = 0
        if candidacy := self._candidacy(cell, entry):
            counted_from = max(check_review(candidacy, entry), candidacy.counted_from)
            check_bridge(cell, candidacy, entry)
        if self.partial:  # Labels are shared, so any of them may be older than the export.
            self._unseen.append("its labels")
        elif moved := self._labels.check(entry, counted_from=counted_from):
            what = count(moved, "counted label")
            self.remarks.append(f"For {place_of(entry)}: {what} changed between the deciding label and the signature.")
        if unread := self._labels.given_unread(entry.data):
            self.remarks.append(f"For {place_of(entry)}: {count(unread, 'counted row')} labelled after erasure.")

    def _granted(self, cell: Cell, entry: Entry) -> None:
        expect(not cell.grant, "The cell's last grant had not been revoked.")
        if cell.certificate is None:
            excused = cell.from_before and (cell.revision is None or cell.promotion is not None)
            self._lacks("a standing certificate for it", excused=excused)
            cell.grant = Grant(entry, None, None)
        else:
            check_grant(entry, cell.certificate, cell.promotion)
            cell.grant = Grant(entry, cell.certificate.data["soak_approval"]["by"], cell.certificate.actor)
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


def _is_another_identity(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Compare two revisions of a cell. One from an older release does not say what its order was."""
    return any(before[part] != after[part] for part in {"fingerprint", "order_digest"} & before.keys() & after.keys())
