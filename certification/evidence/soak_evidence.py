"""The soak of one candidacy: the judge's live calls, or its scores on the responses that were wanted."""

from functools import cached_property

from certification.evidence.soaking import measure_soak
from certification.evidence.tally import Tally, live_tally
from certification.evidence.wanted import Wanted
from certification.models import Candidacy
from certification.rules import gate


class SoakEvidence:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.method, self.terms = candidacy, candidacy.method, candidacy.terms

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

    @cached_property
    def soak(self) -> gate.Soak:
        return self._soak_of(self.tally)

    def _falls_short(self, tally: Tally) -> bool:
        return gate.soak_shortfall(self._soak_of(tally), self.terms.policy, self.method) is not None

    def _soak_of(self, tally: Tally) -> gate.Soak:
        return measure_soak(tally, self.candidacy.identity, self.terms.policy, at_least=self.candidacy.required_n)
