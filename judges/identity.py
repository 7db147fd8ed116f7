"""A cell's identity and its fingerprint.

Stored fingerprints, and clients that compute their own, depend on this exact form. Optional values
are left out when empty, so that writing a default, or adding an optional key later, changes nothing.
"""

from typing import Any

from core.canonical import canonical, digest, sha256
from judges.contracts.schema import Dimension, Facet, JudgeSpec, RubricSpec, Scope

Document = dict[str, Any]


def identity_document(*, judge: JudgeSpec, rubric: RubricSpec, facet: str, surface: str, scope: Scope) -> Document:
    return {
        "cell": {"judge": judge.name, "rubric": rubric.name, "facet": facet, "surface": surface},
        "judge": {"model": judge.model, "prompt": judge.prompt} | _given(params=judge.params),
        "rubric": rubric_document(rubric),
        "scope": {"sees": sorted(set(scope.sees))} | _given(grounding=scope.grounding, details=scope.details),
    }


def fingerprint(document: Document) -> str:
    return sha256(canonical(document))


def setup_digest(document: Document) -> str:
    """The prompt, facet and scope: the parts of an identity that its authors can tune on examples."""
    facet = next(facet for facet in document["rubric"]["facets"] if facet["name"] == document["cell"]["facet"])
    return digest("setup", canonical([document["judge"]["prompt"], facet, document["scope"]]))


def rubric_document(rubric: RubricSpec) -> Document:
    return {"facets": [_facet(facet) for facet in sorted(rubric.facets, key=lambda facet: facet.name)]}


def _facet(facet: Facet) -> Document:
    dimensions = sorted(facet.dimensions, key=lambda dimension: dimension.name)
    return {"name": facet.name, "dimensions": [_dimension(dimension) for dimension in dimensions]}


def _dimension(dimension: Dimension) -> Document:
    scale = {
        key: sorted(set(value)) if isinstance(value, list) else value
        for key, value in dimension.scale.model_dump(exclude_none=True).items()
    }
    optional = _given(guidance=dimension.guidance, requires_confirmation=dimension.requires_confirmation)
    return {"name": dimension.name, "question": dimension.question, "scale": scale} | optional


def _given(**values: Any) -> Document:
    return {key: value for key, value in values.items() if value}
