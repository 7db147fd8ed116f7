"""What a cell's earlier judges leave to a new one: labelled rows, and traffic that nobody has drawn on."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from certification.evidence.calls import evidence_of, groups_of
from certification.evidence.tuning import EarlierLabels, lacks_hand_picked
from certification.evidence.withdrawn import fair_part
from certification.labels.spot_checks import DRAFT, standing_checks
from certification.models import (
    BridgePick,
    Candidacy,
    Certificate,
    FrameRow,
    Pick,
    Purpose,
    Route,
    SpotCheck,
    WantedResponse,
)
from core.sql import one_of
from judges.calls.responses import draw
from judges.models import Call, Cell, Identity

ROWS_LAST = timedelta(days=90)
MOST_ROWS = 2000  # For each judge, the newest. More would cost many model calls, and prove little more.
PRIME = 2**31 - 1
SHUFFLED = ("shuffled", "id")  # The order of `Predecessors.unspent`.


def bridge_is_open(cell: Cell) -> bool:
    """Say whether one of the cell's own judges has held a certificate since its last cut."""
    held = Certificate.objects.filter(candidacy__cell=cell, candidacy__staged_terms=None)
    return (held.filter(issued_at__gt=cell.cut_at) if cell.cut_at else held).exists()


class EarlierRow(NamedTuple):
    pick: BridgePick
    # What it was drawn from: a spot check's day, or the calls up to a frame's last. None if those were not its judge's.
    population: date | int | None


class Predecessors:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.cell = candidacy, candidacy.cell
        self.oldest = timezone.now() - ROWS_LAST

    @cached_property
    def _counted(self) -> list[FrameRow]:
        """The rows that the cell's other frames have counted since its last cut, oldest frame first."""
        framed = self.cell.candidacies.exclude(pk=self.candidacy.pk).exclude(frozen_at=None)
        if self.cell.cut_at:
            framed = framed.filter(frozen_at__gt=self.cell.cut_at)
        return [
            row
            for one in framed.select_related("identity").defer("tally", "insights").order_by("frozen_at")
            for row in one.framerow_set.filter(position__lt=length_counted(one)).order_by("position")
        ]

    def rows(self) -> dict[Identity, list[EarlierRow]]:
        """Gather the recent rows, each once, by the judge that it was first drawn for. None is saved."""
        found: dict[int, Pick] = {}
        checks = self._spot_checks().filter(due_from__gt=self.oldest).order_by("id")
        for row in chain(self._frame_rows(), checks):
            found.setdefault(row.response_id, row)
        groups, by_judge = groups_of(self.cell, found), defaultdict(list)
        asked = {dimension.question_digest for dimension in self.candidacy.identity.dimensions}
        for row in found.values():
            judge = row.candidacy.identity
            if shared := [dimension.name for dimension in judge.dimensions if dimension.question_digest in asked]:
                pick = BridgePick(
                    candidacy=self.candidacy,
                    drawn_for=row.candidacy,
                    is_row=True,
                    response_id=row.response_id,
                    call_id=row.call_id,
                    flagged=[name for name in row.flagged if name in shared],
                    dimensions=shared,
                    group=groups.get(row.response_id, ""),
                    earlier=getattr(row, "earlier", None),
                )
                by_judge[judge].append(EarlierRow(pick, _population_of(row)))
        return {judge: rows[-MOST_ROWS:] for judge, rows in by_judge.items()}

    def _frame_rows(self) -> Iterator[FrameRow]:
        frames = {row.candidacy for row in self._counted}
        fresh = {one for one in frames if one.frame_drawn_at and one.frame_drawn_at > self.oldest}
        fair = {one for one in fresh if not lacks_hand_picked(one)}
        return (row for row in self._counted if row.candidacy in fair)

    def _spot_checks(self) -> QuerySet[SpotCheck]:
        """Those that are still owed are rows too. Leaving them out would leave out what reviewers find hard."""
        return standing_checks().filter(cell=self.cell, kind=DRAFT).prefetch_related("candidacy__identity")

    def unspent(self, judge: Identity | None = None) -> QuerySet[Call]:
        """Shuffle the live first drafts, of one judge or of all of late, that were never rows or companions."""
        judges = [judge] if judge else list(self.cell.identities.all())
        calls = fair_part(self.cell, evidence_of(self.cell, judges))
        spent = {row.response_id for row in self._counted} | self._left_out
        companions = WantedResponse.objects.filter(
            candidacy__cell=self.cell, candidacy__route=Route.BRIDGE, purpose=Purpose.COMPANION
        )
        for taken in (companions, self._spot_checks()):
            calls = calls.exclude(Exists(taken.filter(response=OuterRef("response_id"))))
        if spent:
            calls = calls.exclude(one_of("judges_call.response_id", spent))
        # A secret multiple of the surface's order, so that no earlier draw tells which responses come next.
        runs = self.cell.candidacies
        earlier = (runs.filter(pk__lt=self.candidacy.pk) if self.candidacy.pk else runs).count()
        factor = 1 + draw(self.cell.surface.seed, f"{self.cell.name} {earlier}") % (PRIME - 1)
        calls = calls.exclude(response__body="").alias(shuffled=F("response__draw") % PRIME * factor % PRIME)
        calls = calls.order_by(*SHUFFLED)
        return calls if judge else calls.filter(received_at__gt=self.oldest)

    @cached_property
    def _left_out(self) -> set[int]:
        return EarlierLabels(self.candidacy).left_out


def length_counted(candidacy: Candidacy) -> int:
    if candidacy.decided_prefix:
        return len(candidacy.decided_prefix["rows"])
    return int((candidacy.report or {}).get("labels_counted", 0))


def _population_of(row: Pick) -> date | int | None:
    if isinstance(row, SpotCheck):
        return (row.due_from - timedelta(microseconds=1)).date()
    tally = row.candidacy.approved_tally
    return int(tally["last_call_id"]) if row.call_id <= tally["last_call_id"] and not tally.get("replayed") else None
