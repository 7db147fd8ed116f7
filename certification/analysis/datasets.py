"""Responses as JSON Lines: a frame to score again, and reviewed responses for improving a judge."""

import json
from collections.abc import Iterator
from typing import Any

from certification.evidence.inheritance import require_frame
from certification.labels.index import LabelIndex, labelled_responses
from certification.models import FrameRow
from certification.review.blindness import hidden_response_ids
from core.models import User
from core.sql import one_of
from judges.models import Call, Cell, Response, Use, body_of, parts_in

JSON_LINES = "application/x-ndjson"


def frame_lines(cell: Cell) -> Iterator[str]:
    """Add `scores` to each line, and the file can be previewed, or imported as `replay`."""
    framed = require_frame(cell)
    rows = FrameRow.objects.filter(candidacy=framed).select_related("response").defer("response__body")
    return (_line(row.response, id=f"replay-{row.response.digest[:24]}") for row in rows.order_by("position"))


def reviewed_lines(cell: Cell, viewer: User | None = None) -> Iterator[str]:
    """Each matching call of the cell, under any identity, whose response is fully labelled."""
    hidden = hidden_response_ids(viewer, cell.surface_id) if viewer else set()
    for identity in cell.identities.order_by("id"):
        labelled = labelled_responses(cell.surface_id, identity.dimensions)
        index = LabelIndex(identity.dimensions, labelled)
        calls = Call.objects.filter(one_of("response_id", labelled), identity=identity).exclude(use=Use.REPEAT)
        for call in calls.select_related("response").defer("response__body").order_by("id").iterator(100):
            if call.response_id not in hidden and not index.missing(call.response_id):
                flagged = identity.flagged(call.scores)
                yield _line(
                    call.response,
                    id=call.given_id,
                    model=call.model,
                    fingerprint=identity.fingerprint,
                    scores=call.scores,
                    flagged=flagged,
                    critique=call.judge_text.get("critique"),
                    labels=index.resolved(call.response_id),
                    overturned=index.overturned(call.response_id, flagged),
                )


def _line(response: Response, **more: Any) -> str:
    parts = {name: part for name, part in parts_in(body_of(response.pk)).items() if part is not None}
    return json.dumps({"digest": response.digest, **parts, **more}, ensure_ascii=False) + "\n"
