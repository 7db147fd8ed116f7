"""What an approver reads before answering, as lines for a terminal. It hides what the pages hide."""

from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import Any

from certification.evidence.breadth import concerns, slicings
from certification.evidence.dossier import Dossier
from certification.lifecycle.certificates import provenance, tries
from certification.lifecycle.separation import two_person_bar
from certification.lifecycle.status import candidacy_status
from certification.review.blindness import hidden_response_ids
from certification.review.disputes import Case
from core.canonical import compact
from core.models import User
from core.prose import count, shorten
from grants.cut_overs import outlook_for
from grants.status import grant_status
from judgecert.cli import printing
from judgecert.cli.contract_printing import difference_line
from judgecert.web.bridges import LOST, calls_that, changed_examples, missed_on_the_rows
from judgecert.web.examples import Example, Examples, calls_in, examples_of
from judgecert.web.filters import readable
from judgecert.web.soak import random_responses
from judgecert.web.successors import differences_in
from judges.cells import UNGRANTABLE, why_ungrantable


def soak_lines(dossier: Dossier, approver: User) -> Iterator[str]:
    yield from _standing_lines(dossier, approver)
    yield from (f"warning: {concern}" for concern in concerns(dossier.tally))
    if wanted := dossier.wanted.unscored:
        yield f"warning: Approving now gives up the old labels. To build on them, score {count(wanted, 'response')}."
    for one in slicings(dossier.tally):
        counts = [f"{value} {calls:,}{' (thin)' * (value in one.thin)}" for value, calls in one.counts.items()]
        yield f"{one.title}: {', '.join(counts + [f'not given {one.missing:,}'] * bool(one.missing))}"
    for response in random_responses(dossier):
        yield from ("", "A random example, without the judge's verdict:", *_response_lines(response.parts))
    yield ""
    yield "Approving attests that producers report every judged response, or sample them without regard to the verdict."
    yield "Add --check-failures to have a second person check every failure, blind."


def evidence_lines(dossier: Dossier, approver: User) -> Iterator[str]:
    candidacy, labels = dossier.candidacy, provenance(dossier)
    yield from _standing_lines(dossier, approver)
    yield f"Labels: {labels.checked:,} checked by a second person, and {labels.overturned:,} overturned"
    yield f"Tries on this facet and surface, over all judges: {tries(candidacy.cell):,}"
    if labels.imported:
        attested = f" For {labels.attested:,}, {', '.join(labels.attested_by)} attested that people made them."
        yield f"warning: {labels.imported:,} had their labels imported.{attested * bool(labels.attested)}"
    if disputed := dossier.review.disputes:
        yield f"warning: {count(disputed, 'counted label is', 'counted labels are')} in dispute."
    yield from _example_sections(dossier, hidden_response_ids(approver, candidacy.cell.surface_id))
    for pair in dossier.pairs:
        yield from ("", "A probe pair:")
        for call in pair:
            yield f"  {call.metadata['probe']['kind']}, scoring {compact(call.scores)}:"
            yield from _response_lines(call.response.parts)
    yield ""
    if cause := why_ungrantable(candidacy):
        yield f"Signing certifies {candidacy.identity.model}. There will be no grant, because {UNGRANTABLE[cause]}."
    else:
        retries, when = count(dossier.terms.reflection.max_retries, "time"), ", after the cut-over," * candidacy.staged
        yield f"Signing lets producers{when} retry a response that {candidacy.identity.model} flags, up to {retries}."


def _standing_lines(dossier: Dossier, approver: User) -> Iterator[str]:
    candidacy, status = dossier.candidacy, candidacy_status(dossier.candidacy)
    if candidacy.staged:
        yield from printing.successor_lines(status, outlook_for(candidacy))
        yield from ("It differs from the present judge in:", *map(difference_line, differences_in(dossier)))
    else:
        yield from printing.status_lines(status, grant_status(status.cell))
    if bar := two_person_bar(candidacy, approver):
        yield f"warning: {bar}"


def _example_sections(dossier: Dossier, hidden: set[int]) -> Iterator[str]:
    missed = dict.fromkeys(call for name in dossier.names for call in calls_in(dossier, name, "missed"))
    losses = changed_examples(calls_that(dossier, LOST), hidden)
    sections = {
        "Lost on the bridge": Examples([one.example for one in losses["shown"]], losses["hidden"]),
        "Missed": examples_of(missed, hidden),
        "Missed by an earlier judge": examples_of(missed_on_the_rows(dossier), hidden),
    }
    for outlier in dossier.overturned:
        sections[f"Overturned outlier {outlier.response.digest[:12]}"] = examples_of([outlier.call_id], hidden)
    for title, examples in sections.items():
        for example in examples.shown:
            yield from ("", f"{title}:", *_example_lines(example))
        if examples.hidden:
            yield from ("", f"{title}: {examples.hidden:,} hidden, as still yours to label or settle.")


def _example_lines(example: Example) -> Iterator[str]:
    yield from _response_lines(example.call.response.parts)
    for one in example.verdicts:
        verdict = "gave no score" if one["score"] is None else "flagged it" if one["flagged"] else "passed it"
        yield f"  On {one['name']}, people said {one['label']}, and the judge {verdict}."
    if critique := example.call.judge_text.get("critique"):
        yield _part("critique", critique)


def dispute_line(case: Case) -> str:
    said = ", ".join(f"{one.reviewer} said {one.label}" for one in case.labels)
    return f"Dispute {case.id} on {case.surface}: {shorten(case.dimension.question)} {said}"


def dispute_lines(case: Case) -> Iterator[str]:
    yield f"Dispute {case.id} on {case.surface}: {case.dimension.question} {case.dimension.guidance}".strip()
    yield from _response_lines(dict(case.response))
    yield from (f"{one.reviewer} said {one.label}. {one.note}".strip() for one in case.labels)
    if not case.can_settle:
        yield "You were shown the verdict on this item, so another approver must settle it."


def _response_lines(parts: Mapping[str, Any]) -> Iterator[str]:
    return (_part(name, value) for name, value in parts.items() if value is not None)


def _part(name: str, value: Any) -> str:
    """Indent every line of a text, so that none of it can pass for the command's own words."""
    return f"  {name}: {indent(readable(value), '    ', lambda _: True)[4:]}"
