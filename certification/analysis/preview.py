"""Trying a new model on the last frame, before any contract changes."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import Any

from django.db import transaction
from pydantic import BaseModel

from certification.evidence.dossier import Dossier
from certification.evidence.inheritance import could_inherit, require_frame
from certification.review.blindness import hidden_response_ids
from certification.rules.counting import Rates
from certification.stats.discrimination import Outcome
from core.errors import Refusal
from core.ledger.writing import record
from core.models import User
from judges.calls.schema import prepare
from judges.contracts.drafts import setup_under
from judges.contracts.schema import Contract
from judges.importers.mapping import Mapper, Options
from judges.importers.tables import Table
from judges.models import Cell


class Divergence(BaseModel):
    digest: str
    flagged_before: list[str]
    flagged_now: list[str]
    labels: dict[str, Any]


class Preview(BaseModel):
    """Of the labels alone: the new model still needs its own soak, outliers, probes and both approvals."""

    would_pass: bool
    outcome: str
    labels_counted: int
    dimensions: dict[str, Rates]
    missing: int  # Responses of the frame with no score. Carry-over needs them all.
    inheritable: bool
    differing: int
    differences: list[Divergence]  # Those of the differing responses that people have labelled.


def preview(
    cell: Cell,
    *,
    model: str,
    scores: Mapping[str, dict[str, Any]],
    actor: str,
    viewer: User | None = None,
    setups: Collection[str] = (),
    prompts: Collection[str] = (),
) -> Preview:
    """`scores` are by response digest. Nothing changes, but the try is recorded, since each has its own risk.

    `setups` and `prompts` are the digests of what gave the scores. With no setup, it is taken to be the cell's.
    """
    framed = require_frame(cell)
    dossier, identity = Dossier(framed), framed.identity
    flags = {
        row.digest: identity.flagged(identity.read(scores[row.digest])) for row in dossier.frame if row.digest in scores
    }
    if not flags:
        raise Refusal("not_the_frame", "None of these responses is in the frame. Score the frame exactly as exported.")

    scored = takewhile(lambda row: row.digest in flags, dossier.frame)
    outcome, rows, _ = dossier.count(dossier.counted_row(row._replace(flagged=flags[row.digest])) for row in scored)
    with transaction.atomic():
        record("frame.previewed", actor=actor, subject=cell.name, candidacy=framed.pk, model=model, outcome=outcome)

    same_setup = set(setups or [cell.identity.setup_digest]) == {identity.setup_digest} and set(prompts) <= {
        identity.prompt_sha256
    }
    hidden = hidden_response_ids(viewer, cell.surface_id) if viewer else set()
    differing = [row for row in dossier.frame if flags.get(row.digest, row.flagged) != row.flagged]
    return Preview(
        would_pass=outcome == Outcome.PASSED,
        outcome=outcome,
        labels_counted=len(rows),
        dimensions=dossier.method.rates(rows, dossier.names, outcome),
        missing=len(dossier.frame) - len(flags),
        inheritable=same_setup and could_inherit(identity, framed),
        differing=len(differing),
        differences=[
            Divergence(
                digest=row.digest,
                flagged_before=row.flagged,
                flagged_now=flags[row.digest],
                labels=dossier.labels.resolved(row.response_id),
            )
            for row in differing
            if not dossier.labels.missing(row.response_id) and row.response_id not in hidden
        ],
    )


def preview_table(
    table: Table,
    cell: Cell,
    *,
    model: str,
    maps: Mapping[str, str],
    actor: str,
    viewer: User | None = None,
    contract: Contract | None = None,
) -> Preview:
    """From a file that could also be imported as `replay`. Its rows, or the `contract` to come, may say what ran."""
    mapper = Mapper(table, cell, Options(model=model, mode="replay", maps=maps))
    scores, prompts = {}, set()
    setups = {setup_under(contract, cell)} if contract else set()
    applied = dict(cell.identities.values_list("fingerprint", "setup_digest"))
    for row in table:
        try:
            arrival = prepare(mapper.call(row))
        except Refusal as refusal:
            raise Refusal(refusal.code, f"Line {row.line}: {refusal.cause}", hint=refusal.hint) from None
        scores[arrival.response_digest] = {} if arrival.call.error else arrival.call.scores
        if arrival.call.prompt_sha256:
            prompts.add(arrival.call.prompt_sha256)
        if arrival.call.fingerprint in applied:
            setups.add(applied[arrival.call.fingerprint])
    return preview(cell, model=model, scores=scores, actor=actor, viewer=viewer, setups=setups, prompts=prompts)
