"""Everything that the gate weighs for one candidacy, loaded once."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from certification.evidence.probes import Pair, Probes, load_probes
from certification.evidence.soaking import measure_soak
from certification.evidence.tally import soak_tally
from certification.labels.index import LabelIndex
from certification.models import Candidacy, Outlier
from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.certificate import SignedEvidence, evidence_digest
from certification.rules.counting import CountedRow, Rates, bars_of, labelled_prefix, shortfall
from certification.rules.truth import DISPUTED
from certification.stats.discrimination import Outcome, Sample


class FramedCall(NamedTuple):
    position: int
    response_id: int
    call_id: int
    flagged: list[str]
    twice: bool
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
            *FramedCall._fields[:-1], "response__digest"
        )
        return [FramedCall(*row) for row in rows] if self.frozen else []

    @cached_property
    def outliers(self) -> list[Outlier]:
        return list(self.candidacy.outlier_set.select_related("response").order_by("id")) if self.frozen else []

    @cached_property
    def labels(self) -> LabelIndex:
        return LabelIndex(
            self.dimensions, [row.response_id for row in self.frame] + [o.response_id for o in self.outliers]
        )

    @cached_property
    def prefix(self) -> CountedPrefix:
        """The counted prefix. Once one has decided it is stored, and later labels do not move it."""
        if stored := self.candidacy.decided_prefix:
            return CountedPrefix(Outcome(stored["outcome"]), stored["rows"])
        return self.count(self.counted_row(row) for row in self.frame)

    def counted_row(self, row: FramedCall) -> CountedRow:
        return CountedRow(response=row.digest, flagged=row.flagged, labels=self.labels.resolved(row.response_id))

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
        return self.frame[: len(self.prefix.rows)]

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
    def soak(self) -> gate.Soak:
        return measure_soak(self.tally, self.candidacy.identity, self.terms.policy, at_least=self.candidacy.required_n)

    @cached_property
    def review(self) -> gate.Review:
        return gate.Review(
            outcome=self.prefix.outcome,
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
    def signed_evidence(self) -> SignedEvidence:
        return SignedEvidence(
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
