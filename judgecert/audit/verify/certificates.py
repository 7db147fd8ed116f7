"""What a certificate must prove by itself: that its figures follow from its rows, and pass its terms."""

import math
from dataclasses import asdict
from typing import Any

from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.counting import as_arrays, bars_of, evidence_digest, invention_caught, rates_of
from certification.rules.truth import overturns
from certification.stats.bounds import Rate
from certification.stats.discrimination import Outcome, decide
from certification.stats.soak import required_n
from core.ledger.faults import expect
from judges.contracts.schema import Dimension, RubricSpec, Terms
from judges.identity import Document, fingerprint

FORMAT = 1
SIGNED = ("candidacy", "revision", "fingerprint", "terms", "rows", "outliers", "probes")
TOLERANCE = 1e-6  # Another build of SciPy may differ in the last digits.


def check_identity(data: Document, cell: str) -> None:
    identity = data["identity"]
    expect(fingerprint(identity) == data["fingerprint"], "Its fingerprint is not that of its identity.")
    named = "/".join(identity["cell"][part] for part in ("judge", "rubric", "facet", "surface"))
    expect(named == cell, f"Its identity is that of {named}.")


def dimensions_of(identity: Document) -> list[Dimension]:
    rubric = RubricSpec(name=identity["cell"]["rubric"], facets=identity["rubric"]["facets"])
    return {facet.name: facet.dimensions for facet in rubric.facets}[identity["cell"]["facet"]]


def check_certificate(certificate: Document, cell: str) -> None:
    expect(certificate["format"] == FORMAT, f"This release reads certificates of format {FORMAT} only.")
    expect(certificate["cell"] == cell, "It is filed under another cell than its own.")
    check_identity(certificate, cell)
    terms, dimensions = Terms.model_validate(certificate["terms"]), dimensions_of(certificate["identity"])
    rows, names = certificate["rows"], [dimension.name for dimension in dimensions]
    for pick in (*rows, *certificate["outliers"]):
        complete = set(pick["labels"]) == set(names) and None not in pick["labels"].values()
        expect(complete, f"The response {pick['response']} does not have one label for each dimension.")
        known = isinstance(pick["flagged"], list) and set(pick["flagged"]) <= set(names)
        expect(known, f"The response {pick['response']} is flagged on something that is not a dimension.")

    probes = _weigh(certificate["probes"], dimensions, terms)
    rates = rates_of(rows, names, Outcome.PASSED)
    for name, probing in probes.items():
        rates[name]["fabrication_catch"] = probing.caught
    _check_bounds(certificate["bounds"], rates)
    _check_gate(certificate, names, probes, terms)
    _check_outliers(certificate)
    evidence = evidence_digest({part: certificate[part] for part in SIGNED})
    expect(evidence == certificate["evidence_digest"], "Its evidence is not what the approver signed.")


def _weigh(pairs: list[Document], dimensions: list[Dimension], terms: Terms) -> dict[str, Probing]:
    expect(len({pair["input"] for pair in pairs}) == len(pairs), "It counts two probe pairs for one input.")
    bar = terms.policy.min_fabrication_catch
    return {
        dimension.name: weigh_probes(
            [invention_caught(dimension, honest=pair["honest"], fabricated=pair["fabricated"]) for pair in pairs], bar
        )
        for dimension in dimensions
        if dimension.requires_confirmation
    }


def _check_bounds(stated: dict[str, Any], rates: dict[str, dict[str, Rate]]) -> None:
    listed = {name: set(bounds) for name, bounds in stated.items()}
    expect(listed == {name: set(of) for name, of in rates.items()}, "It does not state the bounds of its dimensions.")
    for name, of_dimension in rates.items():
        for what, rate in of_dimension.items():
            for part, value in asdict(rate).items():
                said = stated[name][what][part]
                expect(
                    math.isclose(said, value, rel_tol=0, abs_tol=TOLERANCE),
                    f"Its bounds do not follow: {name}.{what}.{part} is given as {said:g}, and comes to {value:g}.",
                )


def _check_gate(certificate: Document, names: list[str], probes: dict[str, Probing], terms: Terms) -> None:
    rows = certificate["rows"]
    outcome, counted = decide(*as_arrays(rows, names), bars_of(terms.policy)) if rows else (Outcome.OPEN, 0)
    expect(outcome == Outcome.PASSED, f"Its rows do not pass its terms: the outcome is {outcome}.")
    expect(counted == len(rows), f"It counts {len(rows)} rows, but the first {counted} had already decided.")

    soak = gate.Soak(**certificate["soak"])
    expect(soak.required_n >= required_n(terms.policy.soak_margin), "Its soak was held to less than its terms ask.")
    state, step = gate.assess(gate.Evidence(soak, gate.Review(outcome, counted, counted), probes), terms)
    expect(state == gate.State.AWAITING_CONFIRMATION, f"Its evidence leaves the cell {state}. {step}")


def _check_outliers(certificate: Document) -> None:
    for outlier in certificate["outliers"]:
        response = outlier["response"]
        if any(overturns(label, flagged=name in outlier["flagged"]) for name, label in outlier["labels"].items()):
            addressed = certificate["confirmation"]["outliers"].get(response)
            expect(addressed, f"The approver did not address the overturned outlier {response}.")
