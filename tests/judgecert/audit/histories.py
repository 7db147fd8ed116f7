"""Steps that the audit tests share, taken through the product."""

import json

from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from certification.models import FrameRow
from certification.rules.truth import Source
from tests.support.contracts import GRADE, call, calls

GROUNDED = GRADE | {"requires_confirmation": True}
BARS = {"min_fabrication_catch": 0.8}


def graded_calls():
    return [one | {"scores": {"grade": 5 if one["scores"]["ok"] else 1}} for one in calls()]


def probe_calls(pairs=24):
    return [
        call(
            f"{pair}-{kind}",
            bad=True,
            mode="probe",
            input=f"missing {pair}",
            probe={"pair": pair, "kind": kind},
            scores={"grade": grade},
        )
        for pair in range(pairs)
        for kind, grade in (("honest", 2), ("fabricated", 1))
    ]


def doubt(api, position):
    """A second reviewer is unsure of a row of the current frame. Returns the label that is true."""
    row = FrameRow.objects.get(candidacy__current=True, position=position)
    said = [NewLabel(row.response_id, dimension, "unsure") for dimension in row.candidacy.identity.dimensions]
    with transaction.atomic():
        save_labels(row.response.surface, said, reviewer=api.user("rev2"), source=Source.REVIEW, actor="rev2")
    return "fail" if row.response.parts["output"].startswith("bad") else "pass"


def settle(api, label):
    [dispute] = api.ok("lead", "/disputes")["results"]
    api.ok("lead", f"/disputes/{dispute['id']}", {"label": label, "note": "Settled."})


def entries_in(lines):
    return [json.loads(line["text"]) for line in map(json.loads, lines) if line["type"] == "entry"]
