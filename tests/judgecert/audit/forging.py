"""A dishonest server: it holds the key, so it can chain and sign whatever it likes.

Chaining and signing follow docs/export-format.md and use none of the product's code, so they also test that page.
"""

import hashlib
import json
from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from certification.rules.absence import weigh_probes
from certification.rules.methods import METHODS
from certification.stats.discrimination import Outcome
from tests.judgecert.audit.histories import entries_in

FIXTURE = Path(__file__).parent / "fixtures" / "version-1.jsonl"
FIRST_KEY = FIXTURE.with_suffix(".key")
PRIVATE = Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC = b64encode(PRIVATE.public_key().public_bytes_raw()).decode()


def real_lines():
    return FIXTURE.read_text().splitlines(keepends=True)


def text_of(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(kind, text):
    return hashlib.sha256(f"judgecert.{kind}\n{text}".encode()).hexdigest()


def line(**fields):
    return json.dumps(fields) + "\n"


def checkpoint(lines):
    last = json.loads(lines[-1])
    covered = hashlib.sha256("".join(lines).encode()).hexdigest()
    text = text_of({"size": last["seq"], "head": last["hash"], "lines": covered, "at": "2027-01-01T00:00:00.000000Z"})
    signature = b64encode(PRIVATE.sign(f"judgecert.checkpoint\n{text}".encode())).decode()
    return line(type="checkpoint", text=text, key=PUBLIC, signature=signature)


def as_stub(entry_line):
    fields = json.loads(entry_line)
    return line(type="stub", seq=fields["seq"], hash=fields["hash"], content=digest("entry", fields["text"]))


class Forgery:
    """The real export's entries, to be changed and then signed."""

    def __init__(self, *, keys=False):
        self.entries = [entry for entry in entries_in(real_lines()) if keys or entry["kind"] != "key.rotated"]
        self.certificate = self.first("certificate.issued")["data"]

    def first(self, kind, after=None):
        return next(entry for entry in self.entries[self.seq(after) if after else 0 :] if entry["kind"] == kind)

    def seq(self, entry):
        return next(seq for seq, one in enumerate(self.entries, 1) if one is entry)

    def drop(self, *kinds):
        self.entries = [entry for entry in self.entries if entry["kind"] not in kinds]

    def add(self, kind, *, before, subject="", **data):
        entry = {"at": before["at"], "kind": kind, "actor": "ops", "subject": subject, "data": data}
        self.entries.insert(self.seq(before) - 1, entry)
        return entry

    def recompute(self, misses=0):
        """Make the certificate agree with itself again."""
        certificate = self.certificate
        rates = METHODS[1].rates(certificate["rows"], ["grade"], Outcome.PASSED)["grade"]
        caught = [number >= misses for number in range(len(certificate["probes"]))]
        rates["fabrication_catch"] = weigh_probes(caught, 0.8).caught
        certificate["bounds"] = {"grade": {what: asdict(rate) for what, rate in rates.items()}}
        signed = ("candidacy", "revision", "fingerprint", "terms", "rows", "outliers", "probes")
        certificate["evidence_digest"] = digest("evidence", text_of({part: certificate[part] for part in signed}))

    def lines(self):
        span = {"cell": None, "since": None, "until": None, "first": 1, "last": len(self.entries)}
        lines, head = [line(type="header", format="judgecert-history", version=1, **span)], "0" * 64
        for seq, entry in enumerate(self.entries, 1):
            text = text_of(entry | {"seq": seq})
            head = digest("link", head + digest("entry", text))
            lines.append(line(type="entry", seq=seq, hash=head, text=text))
        return [*lines, checkpoint(lines)]
