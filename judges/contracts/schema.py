"""The shape of a contract. docs/contract.md describes it for its authors."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, JsonValue, StringConstraints, model_validator

from core.canonical import canonical, digest
from core.validation import Name, Slug, Strict
from judges.scales import Scale, folded

TRACE_ID = "{trace_id}"
# The host ends before the id can begin, so that no call chooses where a link leads. No password may precede it.
LINK_TEMPLATE = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d+)?[/?#][^\s\\]*", re.IGNORECASE)


def _distinct(items: Sequence[Any]) -> Sequence[Any]:
    repeated = [name for name, times in Counter(item.name for item in items).items() if times > 1]
    if repeated:
        raise ValueError(f"{repeated[0]!r} is named twice")
    return items


def _hashable(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    try:
        canonical(value)
    except ValueError as error:
        raise ValueError(f"cannot be fingerprinted ({error}); put the value in quotes") from None
    return value


def _link_template(template: str) -> str:
    if not (LINK_TEMPLATE.fullmatch(template) and template.isprintable() and TRACE_ID in template):
        raise ValueError(f"must be an http or https address with {TRACE_ID} after its host, and no password or space")
    return template


Distinct = AfterValidator(_distinct)
Text = Annotated[str, StringConstraints(min_length=1)]
FreeForm = Annotated[dict[str, JsonValue], AfterValidator(_hashable)]


class JudgeSpec(Strict):
    name: Slug
    model: Name
    fallback_models: list[Name] = []
    prompt: Text
    params: FreeForm = {}

    @model_validator(mode="after")
    def _fallbacks_are_others(self) -> Self:
        if self.model in self.fallback_models:
            raise ValueError("fallback_models must not hold the judge's own model")
        return self


class Dimension(Strict):
    name: Slug
    question: Text
    guidance: str = Field("", max_length=100_000)
    scale: Scale
    requires_confirmation: bool = False

    @cached_property
    def question_digest(self) -> str:
        """What a label answers. The scale is left out, since a reviewer never sees it."""
        asked = [self.name, self.question, self.guidance, self.requires_confirmation]
        return digest("wording", canonical(asked))


class Facet(Strict):
    name: Slug
    dimensions: Annotated[list[Dimension], Field(min_length=1, max_length=50), Distinct]


class RubricSpec(Strict):
    name: Slug
    facets: Annotated[list[Facet], Field(min_length=1), Distinct]


class SurfaceSpec(Strict):
    name: Slug
    trace_url: Annotated[str, StringConstraints(max_length=2000), AfterValidator(_link_template)] | None = None


class Scope(Strict):
    sees: list[Slug] = Field(min_length=1)
    grounding: Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)] | None = None
    details: FreeForm = {}


class Policy(Strict):
    """Each limit is the weakest that a contract may ask for, or the strongest that could ever be met."""

    min_catch: float = Field(0.70, ge=0.50, lt=1)
    max_false_rejection: float = Field(0.15, gt=0, le=0.25)
    soak_margin: float = Field(0.05, ge=0.001, le=0.10)
    min_days: int = Field(1, ge=1, le=365)
    max_unscored: float = Field(0.05, ge=0, le=0.10)
    max_pile_up: float = Field(0.95, gt=0, le=0.98)
    min_verdict_share: float = Field(0.02, ge=0.01, lt=0.5)
    key_outliers: int = Field(10, ge=5, le=500)
    max_labels: int = Field(1000, ge=50, le=10**9)
    min_fabrication_catch: float = Field(0.90, ge=0.80, lt=1)
    monitor_per_day: int = Field(10, ge=2, le=1000)
    max_gamed: float = Field(0.25, gt=0, le=0.40)


class Reflection(Strict):
    requested: bool = False
    max_retries: int = Field(2, ge=1, le=5)


class Terms(Strict):
    """Everything about a cell that is not its identity."""

    inline: bool = True
    retired: bool = False
    reflection: Reflection = Reflection()
    policy: Policy = Policy()


class Telemetry(Strict):
    """Which evaluations in OpenTelemetry are the cell's. It is neither identity nor terms, so it revokes nothing."""

    services: list[Name] = Field([], max_length=100)
    evaluations: dict[Name, Slug] = Field({}, max_length=200)  # An evaluation's name, to its dimension.

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(map(folded, self.evaluations))) < len(self.evaluations):
            raise ValueError("the names of evaluations must differ by more than case")
        return self

    def document(self) -> dict[str, Any] | None:
        """Give the form that is stored, in which order means nothing; None if it maps nothing."""
        stated = {"services": sorted(set(self.services)), "evaluations": self.evaluations}
        return stated if any(stated.values()) else None


class CellSpec(Terms):
    judge: Slug
    rubric: Slug
    facet: Slug
    surface: Slug
    scope: Scope
    telemetry: Telemetry = Telemetry()

    @property
    def name(self) -> str:
        return f"{self.judge}/{self.rubric}/{self.facet}/{self.surface}"

    @property
    def terms(self) -> Terms:
        return Terms(inline=self.inline, retired=self.retired, reflection=self.reflection, policy=self.policy)


class Contract(Strict):
    judges: Annotated[list[JudgeSpec], Distinct] = []
    rubrics: Annotated[list[RubricSpec], Distinct] = []
    surfaces: Annotated[list[SurfaceSpec], Distinct] = []
    cells: Annotated[list[CellSpec], Distinct] = []
