"""What a certificate must prove by itself: that its figures follow from its rows, and pass its terms."""

import math
from dataclasses import asdict

from certification.rules import gate
from certification.rules.absence import Probing, weigh_probes
from certification.rules.bridge import Bridge, BridgeDocument
from certification.rules.certificate import FORMAT, CertificateDocument, evidence_digest
from certification.rules.counting import Rates, bars_of, invention_caught
from certification.rules.methods import METHODS, Method
from certification.rules.truth import overturns
from certification.stats.bridge import COMPANIONS_A_ROW
from certification.stats.discrimination import Outcome
from certification.stats.soak import required_n
from core.ledger.faults import expect
from judges.contracts.schema import Dimension, Facet, Terms
from judges.identity import Document, fingerprint

RATES = ("catch", "false_rejection", "fabrication_catch")
TOLERANCE = 1e-6  # Another build of SciPy may differ in the last digits.


def check_identity(data: Document, cell: str) -> None:
    identity = data["identity"]
    expect(fingerprint(identity) == data["fingerprint"], "Its fingerprint is not that of its identity.")
    named = "/".join(identity["cell"][part] for part in ("judge", "rubric", "facet", "surface"))
    expect(named == cell, f"Its identity is that of {named}.")


def dimensions_of(identity: Document) -> list[Dimension]:
    facets = {facet["name"]: facet for facet in identity["rubric"]["facets"]}
    return Facet.model_validate(facets[identity["cell"]["facet"]], extra="ignore").dimensions


def terms_of(data: Document) -> Terms:
    """Read the terms of a certificate or a revision, passing over keys that a later release added."""
    return Terms.model_validate(data["terms"], extra="ignore")


def method_of(data: Document) -> Method:
    number = data.get("method", 1)
    expect(
        type(number) is int and number in METHODS,
        f"It was certified under method {number!r:.20}, which this release does not know. Verify it with a newer one.",
    )
    return METHODS[number]


def check_certificate(data: Document, cell: str) -> None:
    expect(data["format"] == FORMAT, f"This release reads certificates of format {FORMAT} only.")
    method = method_of(data)
    certificate = CertificateDocument.model_validate(data | {"bounds": _known_bounds(data)})
    expect(certificate.cell == cell, "It is filed under another cell than its own.")
    check_identity(data, cell)
    terms, dimensions = terms_of(data), dimensions_of(certificate.identity)
    rows, names = data["rows"], [dimension.name for dimension in dimensions]
    for pick in (*rows, *certificate.outliers):
        complete = set(pick["labels"]) == set(names) and None not in pick["labels"].values()
        expect(complete, f"The response {pick['response']} does not have one label for each dimension.")
        known = isinstance(pick["flagged"], list) and set(pick["flagged"]) <= set(names)
        expect(known, f"The response {pick['response']} is flagged on something that is not a dimension.")

    test = method if certificate.bridge is None else _read_bridge(data["bridge"], method, names)
    probes = _weigh(certificate.probes, dimensions, terms)
    rates = test.rates(rows, names, Outcome.PASSED)
    for name, probing in probes.items():
        rates[name]["fabrication_catch"] = probing.caught
    _check_bounds(certificate.bounds, rates)
    outcome, counted = test.decide(method.sample(rows, names), bars_of(terms.policy))
    expect(outcome == Outcome.PASSED, f"Its rows do not pass its terms: the outcome is {outcome}.")
    expect(counted == len(rows), f"It counts {len(rows)} rows, but the first {counted} had already decided.")
    soak = gate.Soak(**dict(certificate.soak))
    _check_gate(gate.Evidence(method, soak, gate.Review(outcome, counted, counted), probes), terms)
    _check_outliers(certificate)
    expect(evidence_digest(data) == certificate.evidence_digest, "Its evidence is not what the approver signed.")


def counted_in(certificate: Document) -> list[Document]:
    """List every response whose labels a certificate counts."""
    bridge = certificate.get("bridge") or {}
    return [*certificate["rows"], *bridge.get("rows", ()), *bridge.get("disagreements", ())]


def _read_bridge(bridge: BridgeDocument, method: Method, names: list[str]) -> Bridge:
    expect(method.number > 1, "Method 1 has no bridge.")
    expect(bridge["rows"], "Its bridge has no rows.")
    enough = bridge["companions"] == COMPANIONS_A_ROW * len(bridge["rows"])
    expect(enough, f"Its bridge lacks {COMPANIONS_A_ROW} companions for each row.")
    for pick in counted_in({"rows": [], "bridge": bridge}):
        complete = set(pick["flagged"]) <= set(pick["labels"]) <= set(names) and None not in pick["labels"].values()
        expect(pick["labels"] and complete, f"The bridge's response {pick['response']} lacks a label.")
    return Bridge.read(method, bridge, names)


def _known_bounds(data: Document) -> Document:
    return {name: {what: of[what] for what in RATES if what in of} for name, of in data["bounds"].items()}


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


def _check_bounds(stated: dict[str, Rates], rates: dict[str, Rates]) -> None:
    listed = {name: set(bounds) for name, bounds in stated.items()}
    expect(listed == {name: set(of) for name, of in rates.items()}, "It does not state the bounds of its dimensions.")
    for name, of_dimension in rates.items():
        for what, rate in of_dimension.items():
            for part, value in asdict(rate).items():
                said = getattr(stated[name][what], part)
                expect(
                    math.isclose(said, value, rel_tol=0, abs_tol=TOLERANCE),
                    f"Its bounds do not follow: {name}.{what}.{part} is given as {said:g}, and comes to {value:g}.",
                )


def _check_gate(evidence: gate.Evidence, terms: Terms) -> None:
    held_to = evidence.soak.required_n
    expect(held_to >= required_n(terms.policy.soak_margin), "Its soak was held to less than its terms ask.")
    state, step, _ = gate.assess(evidence, terms)
    expect(state == gate.State.AWAITING_CONFIRMATION, f"Its evidence leaves the cell {state}. {step}")


def _check_outliers(certificate: CertificateDocument) -> None:
    for outlier in certificate.outliers:
        response = outlier["response"]
        if any(overturns(label, flagged=name in outlier["flagged"]) for name, label in outlier["labels"].items()):
            addressed = certificate.confirmation.outliers.get(response)
            expect(addressed, f"The approver did not address the overturned outlier {response}.")
