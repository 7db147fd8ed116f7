"""What a trial fixed and broke, against the judge that the cell had. It is worked out from today's labels."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from certification.analysis.labelled import Labelled, Mistake, Said
from certification.analysis.trials import dimensions_of, still_to_score
from certification.models import Trial, TrialScore
from core.prose import count
from judges.contracts.differences import Difference, differences
from judges.models import Response

PRACTICE = "Practice only: a judge can be tuned to these very labels, so these figures never certify."
MOST_EXAMPLES = 10  # Of those fixed, and of those broken.

Effect = Literal["broken", "fixed", "still_wrong"]


class Outcome(NamedTuple):
    """A response and dimension that either judge got wrong."""

    response: int
    dimension: str
    mistake: Mistake
    effect: Effect


class Confusion(BaseModel):
    failures: int
    caught: int
    passes: int
    falsely_rejected: int


class TriedDimension(BaseModel):
    before: Confusion  # This and `after` are over the responses that both judges scored.
    after: Confusion
    overall: Confusion  # The trial's, over all that it scored.
    fixed: int
    broken: int
    unscored: int


class TriedExample(BaseModel):
    digest: str
    output: Any
    dimension: str
    mistake: Mistake
    effect: Effect
    critique: str | None  # The trial's.


class TrialReport(BaseModel):
    id: int
    cell: str
    practice: str = PRACTICE
    fingerprint: str
    against: str  # The fingerprint of the judge that it is compared with.
    ran_with: str
    created_by: str
    created_at: datetime
    differences: list[Difference]
    scored: int
    compared: int
    wanted: int
    hidden: int
    fixed: int
    broken: int
    dimensions: dict[str, TriedDimension]
    warnings: list[str]
    examples: list[TriedExample]


class Comparison:
    """A trial beside the judge that it was opened against, on the dimensions that have one name in both."""

    def __init__(self, trial: Trial, labelled: Labelled) -> None:
        self.trial, self.labelled = trial, labelled
        self.asked = {one.name: one for one in dimensions_of(trial)}
        self.names = [one.name for one in trial.against.dimensions if one.name in self.asked]
        self.verdicts = {
            row.response_id: Said(row.scores, self._flagged(row.scores), row.critique)
            for row in TrialScore.objects.filter(trial=trial)
            if row.response_id in labelled.responses
        }
        self.compared = sorted(self.verdicts.keys() & labelled.verdicts.keys(), reverse=True)
        self.outcomes = list(self._outcomes())

    def report(self) -> TrialReport:
        trial, dimensions = self.trial, {name: self._dimension(name) for name in self.names}
        return TrialReport(
            id=trial.pk,
            cell=trial.against.cell.name,
            fingerprint=trial.fingerprint,
            against=trial.against.fingerprint,
            ran_with=trial.ran_with,
            created_by=trial.created_by,
            created_at=trial.created_at,
            differences=list(differences(trial.against.document, trial.document)),
            scored=len(self.verdicts),
            compared=len(self.compared),
            wanted=still_to_score(trial, self.labelled).count(),
            hidden=self.labelled.hidden,
            fixed=sum(one.fixed for one in dimensions.values()),
            broken=sum(one.broken for one in dimensions.values()),
            dimensions=dimensions,
            warnings=list(self._warnings(dimensions)),
            examples=[*self._examples("broken"), *self._examples("fixed")],
        )

    def _flagged(self, scores: dict[str, Any]) -> list[str]:
        return [name for name, score in scores.items() if self.asked[name].scale.fails(score)]

    def _outcomes(self) -> Iterator[Outcome]:
        for response in self.compared:
            for name, failed in self.labelled.failed[response].items():
                was_right = failed == (name in self.labelled.verdicts[response].flagged)
                is_right = failed == (name in self.verdicts[response].flagged)
                if name in self.names and not (was_right and is_right):
                    effect: Effect = "fixed" if is_right else "broken" if was_right else "still_wrong"
                    yield Outcome(response, name, Mistake.possible_on(failed=failed), effect)

    def _dimension(self, name: str) -> TriedDimension:
        effects = [one.effect for one in self.outcomes if one.dimension == name]
        return TriedDimension(
            before=self._confusion(name, self.labelled.verdicts, self.compared),
            after=self._confusion(name, self.verdicts, self.compared),
            overall=self._confusion(name, self.verdicts, self.verdicts),
            fixed=effects.count("fixed"),
            broken=effects.count("broken"),
            unscored=sum(name not in said.scores for said in self.verdicts.values()),
        )

    def _confusion(self, name: str, verdicts: dict[int, Said], responses: Collection[int]) -> Confusion:
        pairs = [(self.labelled.failed[one].get(name), name in verdicts[one].flagged) for one in responses]
        return Confusion(
            failures=sum(failed is True for failed, _ in pairs),
            caught=pairs.count((True, True)),
            passes=sum(failed is False for failed, _ in pairs),
            falsely_rejected=pairs.count((False, True)),
        )

    def _examples(self, effect: Effect) -> Iterator[TriedExample]:
        outcomes = [one for one in self.outcomes if one.effect == effect][:MOST_EXAMPLES]
        responses = Response.objects.in_bulk([one.response for one in outcomes])
        for one in outcomes:
            response = responses[one.response]
            yield TriedExample(
                digest=response.digest,
                output=response.parts["url"] if response.parts["output"] is None else response.parts["output"],
                dimension=one.dimension,
                mistake=one.mistake,
                effect=effect,
                critique=self.verdicts[one.response].critique,
            )

    def _warnings(self, dimensions: dict[str, TriedDimension]) -> Iterator[str]:
        labelled = {one.name: one for one in self.trial.against.dimensions}
        for name in self.names:
            if labelled[name].question_digest != self.asked[name].question_digest:
                yield (
                    f"The question of {name!r} is reworded. These labels answer the old wording, "
                    "and none of them will count for the new one."
                )
            if unscored := dimensions[name].unscored:
                yield (
                    f"{name!r} is unscored on {count(unscored, 'response')}, where the judge's answer could not be "
                    "read. As at the gate, each counts as passed."
                )
        for name in sorted(self.asked.keys() - labelled.keys()):
            yield f"{name!r} is new, so it has no labels to be tried on."
        for name in sorted(labelled.keys() - self.asked.keys()):
            yield f"{name!r} is dropped, so it is not compared."
        if alone := len(self.verdicts) - len(self.compared):
            yield (
                f"The judge that it is compared with never scored {count(alone, 'response')} of these. "
                "To compare on them too, try that judge's own contract once."
            )
