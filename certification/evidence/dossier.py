"""Everything that the gate weighs for one candidacy, loaded once."""

from functools import cached_property
from typing import Any

from certification.evidence.probes import Pair, Probes, load_probes
from certification.evidence.review_evidence import ReviewEvidence
from certification.evidence.soak_evidence import SoakEvidence
from certification.evidence.tuning import EarlierLabels
from certification.evidence.wanted import SAMPLED
from certification.models import Candidacy
from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.certificate import SignedEvidence, evidence_digest


class Dossier(SoakEvidence, ReviewEvidence):
    """The soak, the review and the probes together: where they leave the candidacy, and what a signature covers."""

    def __init__(self, candidacy: Candidacy) -> None:
        SoakEvidence.__init__(self, candidacy)
        ReviewEvidence.__init__(self, candidacy)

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
            return self.frame.hand_picked
        if self.tally.replayed:
            sampled = [one.response_id for one in self.wanted.of(*SAMPLED)]
            return len(EarlierLabels(self.candidacy).verdicts_then(sampled))
        return EarlierLabels(self.candidacy).hand_picked_evidence() if self.tally.n else 0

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
    def signed_evidence(self) -> SignedEvidence:
        # These are left out where they say nothing, so that what was signed before they existed keeps its digest.
        later: dict[str, Any] = {}
        if self.method.number > 1:
            later |= {"method": self.method.number, "check_failures": self.candidacy.check_failures}
        if self.prefix.bridge:
            later |= {"bridge": self.prefix.bridge}
        if self.relabelled:
            later |= {"relabelled": self.relabelled}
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
