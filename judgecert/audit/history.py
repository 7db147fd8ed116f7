"""The ledger in words, and what it says of every grant at a given time."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from core.models import LedgerEntry
from core.prose import words
from grants.models import Grant
from grants.monitoring.neglect import Suspension
from grants.status import latest_grants

SENTENCES = {
    "contract.applied": "Applied a contract.",
    "cell.revised": "Revision {revision}, with the fingerprint {fingerprint:.12}….",
    "cell.cut": "Cut off from its past. {detail}",
    "candidacy.opened": "A candidacy opened. {because}",
    "successor.staged": "Staged a successor, with the fingerprint {fingerprint:.12}….",
    "successor.withdrawn": "The successor was withdrawn. {detail}",
    "successor.promoted": "The successor became the cell's judge.",
    "bridge.drawn": "The bridge was chosen, and its rows and companions were fixed.",
    "state.changed": "{whose} {before} to {state}.",
    "soak.approved": "Approved a soak of {n} calls. {note}",
    "soak.refused": "Asked for a soak of {required_n}. {note}",
    "frame.drawn": "Rows were drawn for the frame, from position {start}.",
    "frame.previewed": "Previewed {model} on the frame: {outcome}.",
    "label.given": "{reviewer} labelled the response {response:.12}… ({source}).",
    "label.outvoted": "The label of {reviewer} on the response {response:.12}… was outvoted in its file.",
    "import.recorded": "Imported {counts[new]} {kind} from {file}, as import {import}.",
    "import.withdrawn": "Withdrew import {import}, of {counts[new]} {kind}. {note}",
    "labels.withdrawn": "Labels of {reviewer} stopped counting, with import {import}.",
    "label.noted": "{reviewer} added a note on the response {response:.12}….",
    "labels.held": "Held labels imported as {reviewer}'s: {agreed} of {compared} repeat the verdicts of {judge}.",
    "labels.attested": "Attested that people made the labels imported as {reviewer}'s. {note}",
    "certificate.issued": "Signed certificate {id}. {confirmation[note]}",
    "certificate.withdrawn": "Certificate {certificate} was withdrawn. {detail}",
    "confirmation.declined": "Declined to confirm. {note}",
    "grant.issued": "Granted reflection, with at most {max_retries} retries.",
    "grant.revoked": "The grant was revoked. {detail}",
    "grant.suspension_due": "Spot checks are late; the grant will be suspended at {effective}.",
    "grant.suspended": "The grant is suspended from {effective}, for want of spot checks.",
    "grant.resumed": "The spot checks are done, and the grant is active again.",
    "grant.suspended/judge_failing": "The grant is suspended from {effective}: too many of the judge's calls fail.",
    "grant.resumed/judge_failing": "The judge gives scores again, and the grant is active again.",
    "grant.suspended/no_random_sample": "The grant is suspended from {effective}: only picked drafts are reported.",
    "grant.resumed/no_random_sample": "A random draft was reported, and the grant is active again.",
    "grant.unmonitored": "No live call has been reported since {since}, so the grant is not being monitored.",
    "monitoring.drawn": "Drew {items} spot checks for {day}.",
    "monitoring.moved": "Moved the grant's monitoring from method {before} to method {method}. {note}",
    "key.rotated": "Rotated the signing key to {new}.",
    "key.replaced": "Replaced a lost signing key with {new}.",
    "text.erased": "Erased the text of responses. {note}",
    "user.added": "Added {user} as {roles}.",
    "user.roles_changed": "Made {user} {roles}.",
    "user.link_made": "Made a password link for {user}.",
    "user.deactivated": "Deactivated {user}.",
    "user.reactivated": "Reactivated {user}.",
    "token.created": "Made the token {token}… for {user}.",
    "token.revoked": "Revoked the token {token}… of {user}.",
}


def in_words(entry: LedgerEntry) -> dict[str, Any]:
    """No sentence gives a label's value or a verdict, so the page is safe for someone who also reviews."""
    fields = json.loads(entry.text)
    data = {name: ", ".join(value) if name == "roles" else value for name, value in fields["data"].items()}
    if entry.kind == "state.changed":
        data |= {name: words(data[name]) for name in ("before", "state")}
        data["whose"] = "The successor went from" if data.get("successor") else "From"
    wording = SENTENCES.get(f"{entry.kind}/{data.get('reason')}") or SENTENCES.get(entry.kind, "")
    sentence = wording.format_map(defaultdict(str, data))
    certificate = data.get("id") if entry.kind == "certificate.issued" else data.get("certificate")
    return {"entry": entry, "actor": fields["actor"], "sentence": sentence, "certificate": certificate}


@dataclass
class Held:
    grant: Grant
    status: str
    suspension: str = ""  # Its reason.


def grants_as_of(moment: datetime) -> list[Held]:
    """Each cell's latest grant at `moment`."""
    issued = Grant.objects.filter(issued_at__lte=moment).select_related("cell", "certificate__candidacy__identity")
    heavy = ("decided_prefix", "tally", "approved_tally", "report", "insights")
    issued = issued.defer("certificate__document", *(f"certificate__candidacy__{name}" for name in heavy))
    latest = {grant.cell.name: grant for grant in issued.order_by("cell__name", "id")}
    recorded, past = _suspended_at(moment), min(moment, timezone.now())
    unrecorded = {name for name, now in latest_grants().items() if now.is_live and now.debt.is_overdue(past)}

    def held(grant: Grant) -> Held:
        if grant.revoked_at and grant.revoked_at <= moment:
            return Held(grant, "revoked")
        owes = not grant.revoked_at and grant.cell.name in unrecorded  # Even if no job has run to say so.
        reason = Suspension.OVERDUE if owes else recorded.get(grant.pk, "")
        return Held(grant, "suspended" if reason else "active", reason)

    return list(map(held, latest.values()))


def _suspended_at(moment: datetime) -> dict[int, str]:
    """Give the reason for each suspended grant, by its id. A suspension may take effect before it is recorded."""
    suspended = {}
    for entry in LedgerEntry.objects.filter(kind__in=["grant.suspended", "grant.resumed"]).order_by("seq"):
        data = json.loads(entry.text)["data"]
        if entry.kind == "grant.suspended" and datetime.fromisoformat(data["effective"]) <= moment:
            suspended[data["grant"]] = data.get("reason", Suspension.OVERDUE)
        elif entry.kind == "grant.resumed" and entry.at <= moment:
            suspended.pop(data["grant"], None)
    return suspended
