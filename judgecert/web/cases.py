"""A labelled response as the workbench shows it: what people said and wrote, beside what each judge said."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from certification.analysis.labelled import Labelled, Said
from certification.labels.index import counting_labels
from core.sql import one_of
from judges.models import Response


@dataclass
class Opinion:
    judge: str
    verdicts: list[dict[str, Any]]
    critique: str | None


@dataclass
class Case:
    findings: list[tuple[str, str]]  # Why it is listed: each dimension, with the mistake made on it.
    parts: dict[str, Any]
    # Pairs, since a template would take a tag or a dimension that is named "items" for the method.
    tags: list[tuple[str, str]]
    labels: list[tuple[str, str | None]]
    notes: list[tuple[str, str]]  # Who wrote what.
    opinions: list[Opinion]
    trace: str


def cases(
    labelled: Labelled, findings: Sequence[tuple[int, list[tuple[str, str]]]], judges: Mapping[str, Mapping[int, Said]]
) -> list[Case]:
    """Load the responses of `findings`, in order. `judges` holds each judge's verdicts under its title."""
    responses = Response.objects.in_bulk([response for response, _ in findings])
    notes, names = _notes(labelled, responses), [one.name for one in labelled.identity.dimensions]
    return [
        Case(
            findings=found,
            parts=responses[response].parts,
            tags=list(labelled.tags[response].items()),
            labels=list(labelled.index.resolved(response).items()),
            notes=notes[response],
            opinions=[_opinion(title, verdicts[response], names) for title, verdicts in judges.items()],
            trace=labelled.traces.get(response, ""),
        )
        for response, found in findings
    ]


def _opinion(judge: str, said: Said, names: list[str]) -> Opinion:
    verdicts = [{"name": name, "score": said.scores.get(name), "flagged": name in said.flagged} for name in names]
    return Opinion(judge, verdicts, said.critique)


def _notes(labelled: Labelled, responses: Collection[int]) -> dict[int, list[tuple[str, str]]]:
    questions = [one.question_digest for one in labelled.identity.dimensions]
    labels = counting_labels().filter(one_of("response_id", responses), question_digest__in=questions).exclude(note="")
    found = defaultdict(list)
    # One note is stored with the label of each question that it was written under.
    for response, by, note in dict.fromkeys(labels.order_by("id").values_list("response_id", "reviewer__name", "note")):
        found[response].append((by, note))
    return found
