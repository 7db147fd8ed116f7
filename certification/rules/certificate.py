"""The shape of a certificate. docs/export-format.md specifies it for people who write their own verifier."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from pydantic import BaseModel

from certification.stats.bounds import Rate
from core.canonical import compact, digest

FORMAT = 1
SIGNATURE_LASTS = timedelta(days=30)  # How long a successor's certificate may wait for its cut-over.


class SignedEvidence(BaseModel):
    """What an approver's signature covers. Live traffic does not move it."""

    candidacy: int
    revision: int  # The cell's; 0 for a successor, which is not yet the cell's judge.
    fingerprint: str
    terms: dict[str, Any]
    rows: list[dict[str, Any]]
    outliers: list[dict[str, Any]]
    probes: list[dict[str, Any]]
    method: int = 1
    check_failures: bool = False
    bridge: dict[str, Any] | None = None  # A BridgeDocument. With one, `rows` are the reserve's.
    relabelled: list[str] = []  # Counted responses that went into dispute after the rows had decided.


def evidence_digest(fields: Mapping[str, Any]) -> str:
    """Hash the signed part of a certificate's fields, exactly as they are written."""
    return digest("evidence", compact({name: fields[name] for name in SignedEvidence.model_fields if name in fields}))


class SoakFigures(BaseModel):
    n: int
    effective_n: float
    required_n: int
    effective_groups: float
    days: int
    unscored_share: float


class Provenance(BaseModel):
    """How far the labels can be trusted. Each figure but `held` is a number of counted responses."""

    counted: int
    imported: int
    carried_over: int
    disputed: int
    by: list[str]
    # The first certificates did not state these.
    checked: int | None = None  # A second person labelled or settled them.
    overturned: int | None = None  # That changed their first label.
    hand_picked: int | None = None  # They were labelled, and not by a random draw, before the judge existed.
    attested: int | None = None  # Someone vouched that people made their imported labels.
    attested_by: list[str] = []
    held: int | None = None  # Labels, counted nowhere, that were held on the cell's questions for repeating a judge.


class Approval(BaseModel):
    by: str
    at: str
    note: str


class Confirmation(Approval):
    outliers: dict[str, str]  # What the approver made of each overturned one, by its response.


class CertificateDocument(SignedEvidence):
    format: int
    cell: str
    identity: dict[str, Any]
    evidence_digest: str
    soak: SoakFigures
    bounds: dict[str, dict[str, Rate]]
    labels: Provenance
    frames_tried: int
    soak_approval: Approval
    issued_at: str
    confirmation: Confirmation
