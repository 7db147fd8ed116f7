"""Storing a file's labels, a batch at a time, and saying what became of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max, QuerySet

from certification.imports.duplicates import Vote, VoteKey, unrecorded
from certification.imports.options import LabelOptions
from certification.imports.ratings import Rated
from certification.labels.holds import import_warnings, report_imports
from certification.labels.outvoting import reinstate_outvoted
from certification.labels.saving import SourcedLabel, lock_surface, save_imported_labels
from certification.labels.spot_checks import standing_checks
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.progress import advance_candidacy
from certification.lifecycle.shared_labels import advance_cells_at_stake
from certification.models import Dispute, LabelImport
from certification.review.attesting import attest_locked, imports_for, summarise
from certification.review.stakes import losses_since, standings_on
from certification.rules.majority import majority
from core import limits
from core.errors import Refusal
from core.models import User
from core.prose import count
from core.sql import one_of
from judges.cells import lock_cell
from judges.importers.importing import Refused
from judges.importers.recording import Recorder
from judges.models import Cell, Import


@dataclass
class ImportedLabels:
    import_id: int | None = None  # None if nothing was stored.
    new: int = 0
    duplicates: int = 0
    outvoted: int = 0  # Among the new ones.
    disputed: int = 0  # Questions that the file labels, and that now wait for an approver.
    opened: int = 0  # How many more disputes are open on the surface.
    held: int = 0  # Among the new ones, for repeating a judge.
    refused: Refused = field(default_factory=Refused)
    reviewers: Counter[str] = field(default_factory=Counter)  # The file's labels, by user.
    added: list[str] = field(default_factory=list)
    responses: set[int] = field(default_factory=set)
    counted: int = 0
    framed: int | None = None  # None while there is no frame.
    losses: list[str] = field(default_factory=list)  # Of certificates and to cuts, in words.
    warnings: list[str] = field(default_factory=list)  # Beginning with the losses.

    @property
    def summary(self) -> str:
        refused = count(self.refused.total, "row")
        return f"{count(self.new, 'new label')}, {count(self.duplicates, 'duplicate')}, {refused} refused"

    @property
    def counting(self) -> str:
        total = count(len(self.responses), "labelled response")
        if not self.responses:
            return "No label was read."
        if self.framed is None:
            return f"0 of the {total} count yet: a label counts only where the frame draws it, after soak approval."
        return (
            f"{self.counted:,} of the {total} count now. {self.framed:,} are in the frame, "
            "where a label counts once every row before it is labelled."
        )


def spot_checks_last(rated: Iterable[Rated], surface_id: int) -> list[Rated]:
    """Put last the labels of spot checks, in the order that they were drawn.

    The detectors run after each batch, and a file that is sorted by verdict would otherwise show them only the misses.
    """
    drawn = standing_checks().filter(cell__surface=surface_id).order_by("-id")
    places = dict(drawn.values_list("response_id", "id"))
    return sorted(rated, key=lambda one: places.get(one.label.response_id, 0))


def batches_of(rated: Iterable[Rated]) -> Iterator[list[Rated]]:
    """Cut the labels into batches that keep all of a response's together, since they may outvote each other."""
    by_response = defaultdict(list)
    for one in rated:
        by_response[one.label.response_id].append(one)
    groups = list(by_response.values())
    for start in range(0, len(groups), limits.BATCH_CALLS):
        yield [one for group in groups[start : start + limits.BATCH_CALLS] for one in group]


def votes_of(rated: Iterable[Rated], names: Mapping[str, str], users: Mapping[str, User]) -> list[Vote]:
    return [Vote(users[names[one.rater]], one.label) for one in rated]


class Store:
    """Stores one file's labels, a batch to a transaction, in one LabelImport for each reviewer."""

    def __init__(self, cell: Cell, options: LabelOptions, recorder: Recorder, result: ImportedLabels) -> None:
        self.cell, self.options, self.recorder, self.result = cell, options, recorder, result
        self.cells: dict[int, Cell] = {}  # All of the surface's, as this batch locked them.
        self.sources: dict[User, LabelImport] = {}
        self.held_repeats: set[tuple[int, int]] = set()  # Duplicates of held labels: their LabelImport and label.
        self.opened: set[tuple[int, str]] = set()  # Not a count, since a dry run's parts may each open the same one.
        self.outvoted_too_late = 0
        self.decertified, self.cut = set[str](), set[str]()  # The names of cells, as in `Losses`.

    @transaction.atomic
    def add(self, batch: list[Vote], renewed: set[VoteKey] | None = None) -> None:
        """`renewed` is as in `unrecorded`."""
        self.cells = lock_surface(self.cell.surface_id)
        self.cell, before = self.cells[self.cell.pk], standings_on(self.cell.surface_id)
        result, losers = self.result, _outvoted(batch) if self.options.majority else set()
        disputes = Dispute.objects.filter(response__surface=self.cell.surface_id, settlement=None)
        fresh, last_dispute = unrecorded(batch, renewed), Dispute.objects.aggregate(last=Max("id", default=0))["last"]
        self.held_repeats |= fresh.held_repeats
        self.outvoted_too_late += len(losers & fresh.counting)
        any_held = False
        if fresh.labels:
            record = self.recorder.add(new=len(fresh.labels), outvoted=sum(one.key in losers for one in fresh.labels))
            any_held = save_imported_labels(
                [SourcedLabel(self._source(record, one.reviewer), one.label, one.key in losers) for one in fresh.labels]
            )
        if self.options.attested:
            self._attest_repeated()
        elif losers:
            self._check_no_judge_voted()
        if any_held:
            reinstate_outvoted(self.cell.surface)
        result.new += len(fresh.labels)
        result.duplicates += len(batch) - len(fresh.labels)
        result.reviewers.update(user.name for user, _ in batch)
        result.responses.update(label.response_id for _, label in batch)
        advance_cells_at_stake(self.cells)
        result.disputed += _disputed(batch)
        losses = losses_since(before, self.cell.surface_id)
        self.decertified.update(losses.decertified)
        self.cut.update(losses.cut)
        self.opened.update(disputes.filter(pk__gt=last_dispute).values_list("response_id", "question_digest"))

    def recount(self) -> None:
        """Weigh the cell's evidence with the labels so far, without waiting for the job that they asked for."""
        with transaction.atomic():
            dossier = advance_candidacy(candidacy_of(lock_cell(self.cell.pk)))
        if dossier.frozen:
            self.result.counted = sum(row.response_id in self.result.responses for row in dossier.counted)
            framed = dossier.candidacy.framerow_set.values_list("response_id", flat=True)
            self.result.framed = len(self.result.responses.intersection(framed))

    def conclude(self) -> None:
        """Add to the result what is known only after the last batch."""
        self.result.opened = len(self.opened)
        self.result.outvoted = self.recorder.counts["outvoted"]
        self.result.held = sum(summarise(stored).held for stored in self._unattested())
        self.result.losses = list(self._losses())
        self.result.warnings = [*self.result.losses, *self._warnings()]

    def stored_sources(self) -> QuerySet[LabelImport]:
        return imports_for(self.cell).filter(pk__in=[source.pk for source in self.sources.values()]).order_by("id")

    def put_back(self, sources: Iterable[LabelImport], users: Collection[User]) -> None:
        """After a rollback, store again the totals of the batches so far, without their labels."""
        self.recorder.record.pk, self.sources = None, {}
        record, by_name = self.recorder.add(), {user.name: user for user in users}
        for source in sources:
            source.pk, source.file, source.reviewer = None, record, by_name[source.reviewer.name]
            source.save()
            self.sources[source.reviewer] = source

    def _source(self, record: Import, reviewer: User) -> LabelImport:
        if reviewer not in self.sources:
            origin = {"surface": self.cell.surface, "entered_by": record.entered_by}
            source, _ = LabelImport.objects.get_or_create(file=record, reviewer=reviewer, defaults=origin)
            if self.options.attested:
                attest_locked(self.cell, self.cells, [source.pk], actor=record.entered_by)
            self.sources[reviewer] = source
        return self.sources[reviewer]

    def _attest_repeated(self) -> None:
        """Attest the earlier imports whose every held label the file repeats, as when it is run again to attest it."""
        repeated = Counter(source for source, _ in self.held_repeats)
        earlier = map(summarise, imports_for(self.cell).filter(pk__in=repeated))
        if whole := [one.id for one in earlier if one.held == repeated[one.id]]:
            attest_locked(self.cell, self.cells, whole, actor=self.recorder.actor)

    def _check_no_judge_voted(self) -> None:
        """Refuse a majority in which a rater repeats a judge, who would then decide wherever people differ."""
        repeated = imports_for(self.cell).filter(pk__in={source for source, _ in self.held_repeats})
        for stored in (*self._unattested(), *repeated):
            for hold in summarise(stored).holds:
                detail = f"{stored.reviewer.name} repeats the verdicts of {hold.judge}, and so cannot vote."
                raise Refusal("judge_votes", f"{detail} Leave those labels out, or attest that people made them.")

    def _unattested(self) -> QuerySet[LabelImport]:
        return self.stored_sources().filter(attestation=None)

    def _losses(self) -> Iterator[str]:
        for cell in sorted(self.decertified):
            yield f"These labels end the certificate of {cell}, and revoke any grant."
        for cell in sorted(self.cut):
            yield f"These labels fail the spot checks of {cell}, so it starts again on fresh responses."

    def _warnings(self) -> Iterator[str]:
        for stored in self._unattested():
            whose = f"by {stored.reviewer.name} in" if len(self.sources) > 1 else "of"
            for hold in summarise(stored).holds:
                yield (
                    f"{count(hold.labels, 'label')} {whose} this file on {hold.dimension!r} will not count: "
                    f"{hold.agreed:,} of {hold.compared:,} compared are the verdict of {hold.judge}. Is the column the "
                    "judge's own? If people did make them, import the file again and attest it."
                )
        if self.outvoted_too_late:
            yield (
                f"{count(self.outvoted_too_late, 'label')} of a minority had been imported before, and still count. "
                "To settle them by majority, withdraw that import and import the file again."
            )
        yield from import_warnings(report_imports(self.cell.surface_id, self.cell.identity.dimensions))


def _outvoted(batch: Sequence[Vote]) -> set[VoteKey]:
    ballots = defaultdict(list)
    for vote in batch:
        ballots[vote.question].append((vote.reviewer.pk, vote.label.value))
    winners = {question: majority(given) for question, given in ballots.items()}
    return {vote.key for vote in batch if winners[vote.question] not in (None, vote.label.value)}


def _disputed(batch: list[Vote]) -> int:
    questions = {vote.question for vote in batch}
    disputes = Dispute.objects.filter(one_of("response_id", {response for response, _ in questions}), settlement=None)
    return len(questions.intersection(disputes.values_list("response_id", "question_digest")))
