"""Everything that the gate weighs for one candidacy, loaded once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from certification.evidence.probes import Pair, Probes, load_probes
from certification.evidence.soaking import measure_soak
from certification.evidence.tally import soak_tally
from certification.evidence.tuning import EarlierLabels
from certification.labels.index import LabelIndex
from certification.models import Candidacy, Outlier
from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.certificate import SignedEvidence, evidence_digest
from certification.rules.counting import CountedRow, Rates, RowDetails, bars_of, labelled_prefix, shortfall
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


class Dossier:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy = candidacy
        self.method, self.terms = candidacy.method, candidacy.terms
        self.bars = bars_of(self.terms.policy)
        self.dimensions = candidacy.identity.dimensions
        self.names = [dimension.name for dimension in self.dimensions]
        self.tally = soak_tally(candidacy)
        self.frozen = candidacy.frozen_at is not None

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
        responses = [row.response_id for row in self.frame] + [o.response_id for o in self.outliers]
        return LabelIndex(self.dimensions, responses, signed=self.candidacy)

    @cached_property
    def provisional(self) -> CountedPrefix:
        """The counted prefix, if every failure that still waits for its check were upheld."""
        if stored := self.candidacy.decided_prefix:  # Later labels do not move it.
            return CountedPrefix(Outcome(stored["outcome"]), stored["rows"])
        return self.count(self.counted_row(row) for row in self.frame)

    @cached_property
    def unchecked(self) -> list[FramedCall]:
        """The counted rows whose failure waits for a second person."""
        if not self.candidacy.check_failures or self.candidacy.decided_prefix:
            return []
        return [row for row in self.counted if self.labels.unchecked(row.response_id)]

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
        names = dict.fromkeys(row.group for row in self.frame if row.group)
        return {name: number for number, name in enumerate(names)}

    def count(self, rows: Iterable[CountedRow]) -> CountedPrefix:
        """Rule on the frame's rows, or on other verdicts for them."""
        labelled = labelled_prefix(rows)
        outcome, counted = self.method.decide(self.method.sample(labelled, self.names), self.bars)
        return CountedPrefix(outcome, labelled[:counted])

    @cached_property
    def sample(self) -> Sample:
        return self.method.sample(self.prefix.rows, self.names)

    @property
    def counted(self) -> list[FramedCall]:
        return self.frame[: len(self.provisional.rows)]

    @cached_property
    def rates(self) -> dict[str, Rates]:
        return self.method.rates(self.prefix.rows, self.names, self.prefix.outcome)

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
        return EarlierLabels(self.candidacy).hand_picked_evidence() if self.tally.n else 0

    @cached_property
    def soak(self) -> gate.Soak:
        return measure_soak(self.tally, self.candidacy.identity, self.terms.policy, at_least=self.candidacy.required_n)

    @cached_property
    def review(self) -> gate.Review:
        return gate.Review(
            outcome=self.provisional.outcome,
            unchecked=len(self.unchecked),
            counted=len(self.counted),
            frame_size=len(self.frame),
            disputes=sum(list(self.labels.resolved(row.response_id).values()).count(DISPUTED) for row in self.counted),
            outliers_waiting=len(self.unreviewed),
            shortfall=shortfall(self.rates, self.bars),
        )

    def standing(self) -> gate.Standing:
        evidence = gate.Evidence(
            method=self.method,
            soak=self.soak,
            review=self.review if self.frozen else None,
            probes=self.probes,
            declined=self.candidacy.decline is not None,
            confirmed=self.candidacy.certificate_id is not None,
        )
        return gate.assess(evidence, self.terms)

    @cached_property
    def _relabelled(self) -> list[str]:
        """The counted responses whose labels have moved since the prefix decided, as by a dispute."""
        pairs = zip(self.counted, self.prefix.rows, strict=True)
        return [row.digest for row, counted in pairs if self.labels.resolved(row.response_id) != counted["labels"]]

    @cached_property
    def signed_evidence(self) -> SignedEvidence:
        # These are left out where they say nothing, so that what was signed before they existed keeps its digest.
        later: dict[str, Any] = {}
        if self.method.number > 1:
            later |= {"method": self.method.number, "check_failures": self.candidacy.check_failures}
        if self._relabelled:
            later |= {"relabelled": self._relabelled}
        return SignedEvidence(
            **later,
            candidacy=self.candidacy.pk,
            revision=self.candidacy.cell.revision,
            fingerprint=self.candidacy.identity.fingerprint,
            terms=self.candidacy.cell.stored_terms,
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
