"""Histories with successors: honest ones verify, and a dishonest server's bridge does not."""

from datetime import timedelta

from django.utils import timezone

from certification.rules.certificate import evidence_digest
from tests.judgecert.audit.forging import PUBLIC, Forgery
from tests.judgecert.audit.histories import entries_in
from tests.support.contracts import CELL, call, calls
from tests.support.successors import (
    EDIT,
    SUCCESSOR,
    certify,
    label_at_once,
    right,
    score,
    slightly_worse,
    stage,
    to_grant,
)


def test_a_life_of_successors_verifies_from_any_date(api, clock, export, verify):
    starts = []

    def later():
        clock.shift(timedelta(minutes=10))
        starts.append(timezone.now().isoformat())

    to_grant(api, [call(n, group=n // 2) for n in range(1200)], policy={"max_labels": 100})
    edit = EDIT | {"policy": {"max_labels": 100}}
    stage(api, **edit)
    later()
    score(api, lambda n: right(n) and n % 8 != 1)
    api.approve(SUCCESSOR)
    label_at_once(api, 100)
    later()
    assert api.sign(SUCCESSOR).json()["rows"], "it must have needed the reserve"
    later()
    stage(api, model="model-2")
    stage(api, **edit)
    api.sign(SUCCESSOR)
    later()
    assert api.apply(**edit)["cut_over"] == [CELL]
    api.report(calls(300, start=2000, fingerprint=api.status()["fingerprint"]))
    certify(api, prompt="A third.")
    api.apply(prompt="A third.", policy={"min_catch": 0.51})
    assert api.sign().status_code == 200
    stage(api, prompt="A fourth.")
    api.ok("ops", f"/cells/{CELL}/restart", {})

    code, said = verify(export())
    assert (code, "5 certificates and 3 grants" in said, "confirmed by lead, cut over by ops" in said) == (
        0,
        True,
        True,
    ), said
    for start in starts:
        code, said = verify(export("--since", start))
        assert code == 0, said


def first_loss(bridge):
    return next(one for one in bridge["disagreements"] if one["labels"] == {"ok": "fail"})


FORGERIES = {
    "Its bounds do not follow": lambda forgery, bridge: bridge["disagreements"].remove(first_loss(bridge)),
    "companions for each row": lambda forgery, bridge: forgery.first("bridge.drawn")["data"]["companions"].pop(),
    "disagreements are not the recorded": lambda forgery, bridge: bridge["disagreements"].reverse(),
    "rows are not the recorded": lambda forgery, bridge: bridge["rows"].reverse(),
    "route that its soak approval fixed": lambda forgery, bridge: forgery.drop("bridge.drawn"),
    "where the recorded labels say": lambda forgery, bridge: first_loss(bridge)["labels"].update(ok="invented"),
    "over 30 days before": lambda forgery, bridge: forgery.certificate.update(issued_at="2026-01-01T00:00:00Z"),
    "a standing certificate": lambda forgery, bridge: forgery.drop("successor.promoted"),
    "the successor that it cuts over": lambda forgery, bridge: forgery.add(
        "cell.cut", before=forgery.first("successor.promoted"), subject=CELL
    ),
}


def test_a_false_bridge_or_cut_over_is_found(api, clock, export, verify):
    to_grant(api)
    certify(api, slightly_worse)
    api.apply(**EDIT)
    lines = export().read_text().splitlines(keepends=True)
    for fault, forge in {"": lambda *_: None, **FORGERIES}.items():
        forgery = Forgery()
        forgery.entries = entries_in(lines)
        forgery.certificate = forgery.first("certificate.issued", after=forgery.first("successor.staged"))["data"]
        forge(forgery, forgery.certificate["bridge"])
        forgery.certificate["evidence_digest"] = evidence_digest(forgery.certificate)
        code, said = verify(forgery.lines(), "--key", PUBLIC)
        assert (code, fault in said) == (bool(fault), True), (fault, said)


def test_a_bridge_from_a_successor_that_never_held_the_cell_verifies(api, clock, export, verify):
    api.apply()
    api.report(calls(400))
    stage(api)
    score(api)
    api.approve(SUCCESSOR)
    label_at_once(api, 50)
    assert api.sign(SUCCESSOR).status_code == 200
    api.apply(**EDIT, policy={"min_catch": 0.51})  # Other terms, so the signature does not hold.
    api.report(calls(200, start=1000, fingerprint=api.status()["fingerprint"]))
    stage(api, prompt="A third.")
    score(api)
    api.approve(SUCCESSOR)
    code, said = verify(export())
    assert code == 0, said
