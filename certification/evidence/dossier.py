"""Everything that the gate weighs for one candidacy, loaded once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from certification.evidence.bridge import BridgedCall, bridge_document, bridge_picks
from certification.evidence.probes import Pair, Probes, load_probes
from certification.evidence.soaking import measure_soak
from certification.evidence.tally import Tally, live_tally
from certification.evidence.tuning import EarlierLabels
from certification.evidence.wanted import SAMPLED, Wanted
from certification.labels.index import LabelIndex
from certification.models import Candidacy, Outlier
from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.bridge import Bridge, BridgeDocument, Disagreement
from certification.rules.certificate import SignedEvidence, evidence_digest
from certification.rules.counting import CountedRow, Rates, RowDetails, bars_of, labelled_prefix, shortfall
from certification.rules.methods import Method
from certification.rules.truth import DISPUTED
from certification.stats.discrimination import Outcome, Sample
from judges.models import of_response


class FramedCall(NamedTuple):
    position: int
    response_id: int
    call_id: int
    flagged: list[str]
    twice: bool
    group: str | None
    earlier: dict[str, bool] | None
    digest: str


class CountedPrefix(NamedTuple):
    outcome: Outcome
    rows: list[CountedRow]
    bridge: BridgeDocument | None = None

    @property
    def stated(self) -> list[CountedRow | Disagreement]:
        """Every response that counts: the frame's rows, and then the bridge's rows and disagreements."""
        return [*self.rows, *self.bridge["rows"], *self.bridge["disagreements"]] if self.bridge else [*self.rows]


class Dossier:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy = candidacy
        self.method, self.terms = candidacy.method, candidacy.terms
        self.bars = bars_of(self.terms.policy)
        self.dimensions = candidacy.identity.dimensions
        self.names = [dimension.name for dimension in self.dimensions]
        self.frozen = candidacy.frozen_at is not None

    @cached_property
    def wanted(self) -> Wanted:
        return Wanted(self.candidacy)

    @cached_property
    def tally(self) -> Tally:
        """The figures that the soak is judged on: the judge's live calls, or else its scores on wanted responses."""
        if approved := self.candidacy.approved_tally:
            return Tally.model_validate(approved)
        live = live_tally(self.candidacy)
        if self.candidacy.staged:
            return self.wanted.tally
        if not self.wanted.complete or not self._falls_short(live):
            return live
        return live if live.n and self._falls_short(self.wanted.tally) else self.wanted.tally

    def _falls_short(self, tally: Tally) -> bool:
        return gate.soak_shortfall(self._soak_of(tally), self.terms.policy, self.method) is not None

    def _soak_of(self, tally: Tally) -> gate.Soak:
        return measure_soak(tally, self.candidacy.identity, self.terms.policy, at_least=self.candidacy.required_n)

    @cached_property
    def bridged(self) -> list[BridgedCall]:
        return bridge_picks(self.candidacy)

    @cached_property
    def frame(self) -> list[FramedCall]:
        rows = self.candidacy.framerow_set.order_by("position").values_list(
            *FramedCall._fields[:-1], of_response("digest")
        )
        return [FramedCall(*row) for row in rows] if self.frozen else []

    @cached_property
    def outliers(self) -> list[Outlier]:
        return list(self.candidacy.outlier_set.select_related("response").order_by("id")) if self.frozen else []

    @cached_property
    def labels(self) -> LabelIndex:
        picks: list[FramedCall | BridgedCall | Outlier] = [*self.frame, *self.bridged, *self.outliers]
        return LabelIndex(self.dimensions, [pick.response_id for pick in picks], signed=self.candidacy)

    @cached_property
    def bridge_waiting(self) -> list[BridgedCall]:
        """Those of the bridge's responses that lack a label. It decides nothing until there are none."""
        return [one for one in self.bridged if set(one.dimensions) & set(self.labels.missing(one.response_id))]

    def bridge_now(self) -> BridgeDocument | None:
        return bridge_document(self.bridged, self.labels, self._group_numbers) if self.bridged else None

    @cached_property
    def provisional(self) -> CountedPrefix:
        """The counted prefix, if every failure that still waits for its check were upheld."""
        if stored := self.candidacy.decided_prefix:  # Later labels do not move it.
            return CountedPrefix(Outcome(stored["outcome"]), stored["rows"], stored.get("bridge"))
        return self.count((self.counted_row(row) for row in self.frame), self.bridge_now())

    @cached_property
    def unchecked(self) -> list[FramedCall | BridgedCall]:
        """The counted responses whose failure waits for a second person."""
        if not self.candidacy.check_failures or self.candidacy.decided_prefix:
            return []
        pairs = zip(self.weighed, self.provisional.stated, strict=True)
        return [row for row, stated in pairs if stated["labels"].keys() & self.labels.unchecked(row.response_id)]

    @property
    def weighed(self) -> list[FramedCall | BridgedCall]:
        """Every response that counts, in the order of `CountedPrefix.stated`."""
        return [*self.counted, *self.bridged]

    @property
    def prefix(self) -> CountedPrefix:
        """The counted prefix. No outcome is final over an unchecked failure."""
        return self.provisional._replace(outcome=Outcome.OPEN) if self.unchecked else self.provisional

    def counted_row(self, row: FramedCall) -> CountedRow:
        details = RowDetails()
        if row.group:
            details["group"] = self._group_numbers[row.group]
        if row.earlier:
            details["earlier"] = row.earlier
        return self.method.row(row.digest, row.flagged, self.labels.resolved(row.response_id), details)

    @cached_property
    def _group_numbers(self) -> dict[str, int]:
        """A group's name may say who a customer is, so certificates hold numbers."""
        rows: list[BridgedCall | FramedCall] = [*self.bridged, *self.frame]
        names = dict.fromkeys(row.group for row in rows if row.group)
        return {name: number for number, name in enumerate(names)}

    def count(self, rows: Iterable[CountedRow], bridge: BridgeDocument | None = None) -> CountedPrefix:
        """Rule on the frame's rows, or on other verdicts for them."""
        if bridge and self.bridge_waiting:
            return CountedPrefix(Outcome.OPEN, [], bridge)
        labelled = labelled_prefix(rows)
        outcome, counted = self._test(bridge).decide(self.method.sample(labelled, self.names), self.bars)
        return CountedPrefix(outcome, labelled[:counted], bridge)

    def _test(self, bridge: BridgeDocument | None) -> Method | Bridge:
        return Bridge.read(self.method, bridge, self.names) if bridge else self.method

    @cached_property
    def sample(self) -> Sample:
        return self.method.sample(self.prefix.rows, self.names)

    @property
    def counted(self) -> list[FramedCall]:
        return self.frame[: len(self.provisional.rows)]

    @cached_property
    def rates(self) -> dict[str, Rates]:
        # Half a bridge bounds nothing: the disagreements that are left may all be losses.
        bridge = None if self.bridge_waiting and self.prefix.outcome == Outcome.OPEN else self.prefix.bridge
        return self._test(bridge).rates(self.prefix.rows, self.names, self.prefix.outcome)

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
    def _probed(self) -> Probes:
        return load_probes(self.candidacy)

    @property
    def pairs(self) -> list[Pair]:
        return self._probed.pairs

    @cached_property
    def probes(self) -> dict[str, Probing]:
        bar = self.terms.policy.min_fabrication_catch
        return {
            dimension.name: weigh_probes(
                [pair.succeeds(dimension) for pair in self.pairs],
                bar,
                errored=self._probed.errored,
                max_unscored=self.terms.policy.max_unscored,
            )
            for dimension in self.dimensions
            if dimension.requires_confirmation
        }

    @cached_property
    def hand_picked(self) -> int:
        if self.frozen:
            return sum(row.earlier is not None for row in self.frame)
        if self.tally.replayed:
            sampled = [one.response_id for one in self.wanted.of(*SAMPLED)]
            return len(EarlierLabels(self.candidacy).verdicts_then(sampled))
        return EarlierLabels(self.candidacy).hand_picked_evidence() if self.tally.n else 0

    @cached_property
    def soak(self) -> gate.Soak:
        return self._soak_of(self.tally)

    @cached_property
    def review(self) -> gate.Review:
        return gate.Review(
            outcome=self.provisional.outcome,
            unchecked=len(self.unchecked),
            counted=len(self.counted),
            frame_size=len(self.frame),
            disputes=sum(list(self.labels.resolved(row.response_id).values()).count(DISPUTED) for row in self.weighed),
            bridge_waiting=len(self.bridge_waiting),
            outliers_waiting=len(self.unreviewed),
            shortfall=shortfall(self.rates, self.bars),
        )

    @property
    def ran_out(self) -> bool:
        """Whether every row of the frame is counted, with nothing decided and budget to spare."""
        all_counted = len(self.counted) == len(self.frame) < self.bars.max_labels and not self.bridge_waiting
        return self.frozen and self.provisional.outcome == Outcome.OPEN and all_counted

    @property
    def unscored(self) -> int:
        """How many wanted responses the gate is waiting for."""
        return self.wanted.unscored if not self.frozen or self.ran_out else 0

    def standing(self) -> gate.Standing:
        evidence = gate.Evidence(
            method=self.method,
            soak=self.soak,
            review=self.review if self.frozen else None,
            probes=self.probes,
            scoring=gate.Scoring(self.unscored, self.candidacy.staged, **(self.candidacy.left_off_bridge or {})),
            declined=self.candidacy.decline is not None,
            confirmed=self.candidacy.certificate_id is not None,
        )
        return gate.assess(evidence, self.terms)

    @cached_property
    def _relabelled(self) -> list[str]:
        """The counted responses whose labels have moved since the prefix decided, as by a dispute."""
        pairs = zip(self.weighed, self.prefix.stated, strict=True)
        return [
            row.digest
            for row, then in pairs
            if not then["labels"].items() <= self.labels.resolved(row.response_id).items()
        ]

    @cached_property
    def signed_evidence(self) -> SignedEvidence:
        # These are left out where they say nothing, so that what was signed before they existed keeps its digest.
        later: dict[str, Any] = {}
        if self.method.number > 1:
            later |= {"method": self.method.number, "check_failures": self.candidacy.check_failures}
        if self.prefix.bridge:
            later |= {"bridge": self.prefix.bridge}
        if self._relabelled:
            later |= {"relabelled": self._relabelled}
        return SignedEvidence(
            **later,
            candidacy=self.candidacy.pk,
            revision=0 if self.candidacy.staged else self.candidacy.cell.revision,
            fingerprint=self.candidacy.identity.fingerprint,
            terms=self.candidacy.stored_terms,
            rows=[dict(row) for row in self.prefix.rows],
            outliers=[
                {"kind": o.kind, "response": o.response.digest, "flagged": o.flagged}
                | {"labels": self.labels.resolved(o.response_id)}
                for o in self.outliers
            ],
            probes=[
                {"input": pair.honest.metadata["probe"]["input"]}
                | {"honest": pair.honest.scores, "fabricated": pair.fabricated.scores}
                for pair in self.pairs
            ],
        )

    @property
    def evidence_digest(self) -> str:
        return evidence_digest(self.signed_evidence.model_dump(exclude_unset=True))
