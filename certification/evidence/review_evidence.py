"""The review of one candidacy: its frame, its bridge and its outliers, and what their labels decide."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from certification.evidence.bridge import BridgedCall, bridge_document, bridge_picks
from certification.evidence.frame_rows import Frame, FramedCall
from certification.labels.index import LabelIndex
from certification.models import Candidacy, Outlier
from certification.rules import gate
from certification.rules.bridge import Bridge, BridgeDocument, Disagreement
from certification.rules.counting import CountedRow, Rates, RowDetails, bars_of, labelled_prefix, shortfall
from certification.rules.methods import Method
from certification.rules.truth import DISPUTED
from certification.stats.discrimination import Outcome, Sample
from core import sql
from core.loading import load

FRAME_AND_OUTLIERS = """
    SELECT response_id FROM certification_framerow WHERE candidacy_id = %s
    UNION ALL SELECT response_id FROM certification_outlier WHERE candidacy_id = %s
"""
BRIDGE = " UNION ALL SELECT response_id FROM certification_bridgepick WHERE candidacy_id = %s"


class CountedPrefix(NamedTuple):
    outcome: Outcome
    rows: list[CountedRow]
    bridge: BridgeDocument | None = None

    @property
    def stated(self) -> list[CountedRow | Disagreement]:
        """Every response that counts: the frame's rows, and then the bridge's rows and disagreements."""
        return [*self.rows, *self.bridge["rows"], *self.bridge["disagreements"]] if self.bridge else [*self.rows]


class ReviewEvidence:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.method, self.bars = candidacy, candidacy.method, bars_of(candidacy.terms.policy)
        self.dimensions = candidacy.identity.dimensions
        self.names = [dimension.name for dimension in self.dimensions]
        self.frozen = candidacy.frozen_at is not None
        self._group_numbers: dict[str, int] = {}

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.candidacy)

    @cached_property
    def bridged(self) -> list[BridgedCall]:
        return bridge_picks(self.candidacy)

    @cached_property
    def outliers(self) -> list[Outlier]:
        if not self.frozen:
            return []
        return load(
            Outlier, "candidacy_id = %s", self.candidacy.pk, related=("response",), deferred=("response__body",)
        )

    @cached_property
    def labels(self) -> LabelIndex:
        query = FRAME_AND_OUTLIERS + (BRIDGE if self.bridged else "")
        picked = sql.selected_by("response_id", query, [self.candidacy.pk] * query.count("%s"))
        return LabelIndex(self.dimensions, picked if self.frozen else (), signed=self.candidacy)

    def counted_row(self, row: FramedCall) -> CountedRow:
        details = RowDetails()
        if row.group:
            details["group"] = self._group_number(row.group)
        if row.earlier:
            details["earlier"] = row.earlier
        return self.method.row(row.digest, row.flagged, self.labels.resolved(row.response_id), details)

    def bridge_now(self) -> BridgeDocument | None:
        return bridge_document(self.bridged, self.labels, self._group_number) if self.bridged else None

    def _group_number(self, name: str) -> int:
        """Number the groups in the order that they first appear, since a name may say who a customer is."""
        while name not in self._group_numbers:
            if group := next(self._unnumbered).group:
                self._group_numbers.setdefault(group, len(self._group_numbers))
        return self._group_numbers[name]

    @cached_property
    def _unnumbered(self) -> Iterator[BridgedCall | FramedCall]:
        return chain(self.bridged, self.frame)

    @cached_property
    def bridge_waiting(self) -> list[BridgedCall]:
        """Those of the bridge's responses that lack a label. It decides nothing until there are none."""
        return [one for one in self.bridged if set(one.dimensions) & set(self.labels.missing(one.response_id))]

    def count(self, rows: Iterable[CountedRow], bridge: BridgeDocument | None = None) -> CountedPrefix:
        """Rule on the frame's rows, or on other verdicts for them."""
        if bridge and self.bridge_waiting:
            return CountedPrefix(Outcome.OPEN, [], bridge)
        labelled = labelled_prefix(islice(rows, self.bars.max_labels))
        outcome, counted = self._test(bridge).decide(self.method.sample(labelled, self.names), self.bars)
        return CountedPrefix(outcome, labelled[:counted], bridge)

    def _test(self, bridge: BridgeDocument | None) -> Method | Bridge:
        return Bridge.read(self.method, bridge, self.names) if bridge else self.method

    @cached_property
    def provisional(self) -> CountedPrefix:
        """The counted prefix, if every failure that still waits for its check were upheld."""
        if stored := self.candidacy.decided_prefix:  # Later labels do not move it.
            return CountedPrefix(Outcome(stored["outcome"]), stored["rows"], stored.get("bridge"))
        return self.count((self.counted_row(row) for row in self.frame), self.bridge_now())

    @cached_property
    def counted(self) -> list[FramedCall]:
        return self.frame[: len(self.provisional.rows)]

    @property
    def weighed(self) -> list[FramedCall | BridgedCall]:
        """Every response that counts, in the order of `CountedPrefix.stated`."""
        return [*self.counted, *self.bridged]

    @cached_property
    def unchecked(self) -> list[FramedCall | BridgedCall]:
        """The counted responses whose failure waits for a second person."""
        if not self.candidacy.check_failures or self.candidacy.decided_prefix:
            return []
        pairs = zip(self.weighed, self.provisional.stated, strict=True)
        return [row for row, stated in pairs if stated["labels"].keys() & self.labels.unchecked(row.response_id)]

    @property
    def prefix(self) -> CountedPrefix:
        """The counted prefix. No outcome is final over an unchecked failure."""
        return self.provisional._replace(outcome=Outcome.OPEN) if self.unchecked else self.provisional

    @cached_property
    def sample(self) -> Sample:
        return self.method.sample(self.prefix.rows, self.names)

    @cached_property
    def rates(self) -> dict[str, Rates]:
        # Half a bridge bounds nothing: the disagreements that are left may all be losses.
        bridge = None if self.bridge_waiting and self.prefix.outcome == Outcome.OPEN else self.prefix.bridge
        return self._test(bridge).rates(self.prefix.rows, self.names, self.prefix.outcome)

    @property
    def ran_out(self) -> bool:
        """Whether every row of the frame is counted, with nothing decided and budget to spare."""
        all_counted = len(self.counted) == len(self.frame) < self.bars.max_labels and not self.bridge_waiting
        return self.frozen and self.provisional.outcome == Outcome.OPEN and all_counted

    @cached_property
    def relabelled(self) -> list[str]:
        """The counted responses whose labels have moved since the prefix decided, as by a dispute."""
        pairs = zip(self.weighed, self.prefix.stated, strict=True)
        return [
            row.digest
            for row, then in pairs
            if not then["labels"].items() <= self.labels.resolved(row.response_id).items()
        ]

    @cached_property
    def unreviewed(self) -> list[Outlier]:
        return [outlier for outlier in self.outliers if self.labels.missing(outlier.response_id)]

    @cached_property
    def overturned(self) -> list[Outlier]:
        return [
            outlier
            for outlier in self.outliers
            if outlier not in self.unreviewed and self.labels.overturned(outlier.response_id, outlier.flagged)
        ]

    @cached_property
    def review(self) -> gate.Review:
        disputed = sum(list(self.labels.resolved(row.response_id).values()).count(DISPUTED) for row in self.weighed)
        closed = sum(len(self.labels.closed_as_errors(row.response_id)) for row in self.weighed) if disputed else 0
        # At the end of its budget a method waits for disputes to be settled, which closed ones never will be.
        outcome, spent = self.provisional.outcome, len(self.counted) >= self.bars.max_labels and 0 < closed == disputed
        return gate.Review(
            outcome=Outcome.INCONCLUSIVE if outcome == Outcome.OPEN and spent else outcome,
            unchecked=len(self.unchecked),
            counted=len(self.counted),
            frame_size=len(self.frame),
            disputes=disputed - closed,
            bridge_waiting=len(self.bridge_waiting),
            outliers_waiting=len(self.unreviewed),
            shortfall=shortfall(self.rates, self.bars),
        )
