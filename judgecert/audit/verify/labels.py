"""The labels that an export records, and whether a certificate's rows are true to them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from certification.rules.truth import Answer, Source, is_unchecked_failure, resolve
from core.ledger.faults import expect
from core.ledger.reading import Entry
from judgecert.audit.verify.certificates import counted_in, dimensions_of
from judges.identity import Document


@dataclass(slots=True)
class RecordedLabel:
    seq: int  # The entry from which it counts: its own, or the attestation that released it.
    value: str
    source: str
    reviewer: str
    held: bool = False


class Claim(NamedTuple):
    """One label as a certificate states it, beside all that was recorded about it."""

    response: str
    dimension: str
    label: str
    recorded: list[RecordedLabel]

    def recorded_at(self, seq: int) -> str | None:
        return resolve([one for one in self.recorded if one.seq <= seq])

    def true_from(self, start: int) -> int:
        """The first entry, from `start` on, at which the claim holds; `start` if it never does."""
        moments = [start, *sorted(one.seq for one in self.recorded if one.seq > start)]
        return next((seq for seq in moments if self.recorded_at(seq) == self.label), start)

    def check_second_look(self, seq: int) -> None:
        unchecked = is_unchecked_failure([one for one in self.recorded if one.seq <= seq])
        expect(not unchecked, f"It says that failures were checked, but one person alone failed {self.response}.")

    def check_at(self, seq: int) -> None:
        recorded = self.recorded_at(seq)
        expect(
            recorded == self.label,
            f"It counts {self.response} as {self.label!r} on {self.dimension!r}, "
            f"where the recorded labels say {repr(recorded) if recorded else 'nothing'}.",
        )


def _imported(given: list[RecordedLabel], value: str, reviewer: str) -> RecordedLabel | None:
    """Find the last such imported label that is not held."""
    wanted = (value, Source.IMPORT, reviewer, False)
    return next((one for one in reversed(given) if (one.value, one.source, one.reviewer, one.held) == wanted), None)


class Labels:
    def __init__(self) -> None:
        self._recorded: dict[tuple[str, str], dict[str, list[RecordedLabel]]] = defaultdict(dict)
        self._held: dict[int, list[RecordedLabel]] = defaultdict(list)  # By import.
        self._erased: set[tuple[str, str]] = set()
        self._unread: set[tuple[str, str]] = set()

    def add(self, entry: Entry) -> None:
        for label in entry.data["labels"]:
            recorded = self._recorded[entry.subject, label["wording"]].setdefault(entry.data["response"], [])
            recorded.append(RecordedLabel(entry.seq, label["value"], entry.data["source"], entry.data["reviewer"]))
            if label["value"] != Answer.UNSURE and (entry.subject, entry.data["response"]) in self._erased:
                self._unread.add((entry.subject, entry.data["response"]))

    def hold(self, entry: Entry, *, excused: bool) -> None:
        """Set imported labels aside. `excused` says that they may be older than the export."""
        recorded = self._recorded[entry.subject, entry.data["wording"]]
        for label in entry.data["labels"]:
            found = _imported(recorded.get(label["response"], []), label["value"], entry.data["reviewer"])
            expect(found or excused, f"It holds a label on {label['response']} that nobody had imported.")
            if found:
                found.held = True
                self._held[entry.data["import"]].append(found)

    def attest(self, entry: Entry) -> None:
        for label in self._held.pop(entry.data["import"], []):
            label.seq, label.held = entry.seq, False

    def withdraw(self, entry: Entry, standing: Iterable[Entry], *, excused: bool) -> None:
        """Take imported labels away. None of the `standing` certificates may have counted one."""
        surface, question = entry.subject, entry.data["wording"]
        for label in entry.data["labels"]:
            given = self._recorded[surface, question].get(label["response"], [])
            found = _imported(given, label["value"], entry.data["reviewer"])
            expect(found or excused, f"It withdraws a label on {label['response']} that nobody had imported.")
            given[:] = [one for one in given if one is not found]
        responses = {label["response"] for label in entry.data["labels"]}
        for issued in standing:
            identity = issued.data["identity"]
            asked = {one.name for one in dimensions_of(identity) if one.question_digest == question}
            rests = any(
                row["response"] in responses and asked & row["labels"].keys() for row in counted_in(issued.data)
            )
            fault = f"Certificate {issued.data['id']} counts a label that it withdraws, and the cell was not cut."
            expect(not rests or identity["cell"]["surface"] != surface, fault)

    def erase(self, entry: Entry) -> None:
        self._erased.update((entry.subject, response) for response in entry.data["responses"])

    def given_unread(self, certificate: Document) -> int:
        """How many of the counted responses were passed or failed when their text was already gone."""
        surface = certificate["identity"]["cell"]["surface"]
        return sum((surface, row["response"]) in self._unread for row in counted_in(certificate))

    def check(self, issued: Entry, *, counted_from: int) -> int:
        """Returns how many counted labels had moved by the signature.

        A prefix is stored when it decides, and no entry marks that moment. So the rows must all have been true at
        one moment, no earlier than the last thing that has them counted again: `counted_from`, or a settlement.
        """
        for claim in self._claims(issued.data, issued.data["outliers"]):
            claim.check_at(issued.seq)
        claims = list(self._claims(issued.data, counted_in(issued.data)))
        settled = [one.seq for claim in claims for one in claim.recorded if one.source == Source.SETTLEMENT]
        start = max([counted_from, *settled])
        # Without a settlement a label never returns to an earlier value, so only the earliest moment need be tried.
        moment = max(claim.true_from(start) for claim in claims)
        for claim in claims:
            claim.check_at(moment)
            if issued.data.get("check_failures"):
                claim.check_second_look(issued.seq)
        return sum(claim.recorded_at(issued.seq) != claim.label for claim in claims)

    def _claims(self, certificate: Document, picks: list[Document]) -> Iterator[Claim]:
        identity = certificate["identity"]
        for dimension in dimensions_of(identity):
            recorded = self._recorded[identity["cell"]["surface"], dimension.question_digest]
            for pick in (pick for pick in picks if dimension.name in pick["labels"]):
                response = pick["response"]
                counting = [one for one in recorded.get(response, []) if not one.held]
                yield Claim(response, dimension.name, pick["labels"][dimension.name], counting)
