"""A reading as a contract, with a mark on each line that neither the file nor the person has settled."""

import json
from collections.abc import Iterator
from typing import Any

from judges.importers.drafting.dimensions import Scored
from judges.importers.drafting.judging import Judge
from judges.importers.drafting.kinds import numbers_in
from judges.importers.drafting.reading import UNKNOWN_MODEL, Reading
from judges.scales import BooleanScale, NumberScale

EDIT_ME = "# EDIT:"
SEEN = ("input", "context", "output", "grounding")


def contract(reading: Reading) -> str:
    judges = reading.judges
    lines = [
        f"# Drafted from {reading.survey.file_name!r}. A file cannot tell what the lines marked EDIT should say.",
        "# Settle them before importing: they are the judge's identity, and changing it starts its evidence again.",
        "judges:",
        *(line for judge in {judge.name: judge for judge in judges}.values() for line in _judge(judge)),
        "rubrics:",
        f"  - name: {_yaml(reading.rubric)}",
        "    facets:",
    ]
    for facet, judge in {reading.facet(judge): judge for judge in judges}.items():
        lines += [f"      - name: {_yaml(facet)}", "        dimensions:"]
        lines += (f"          {line}" for one in judge.dimensions for line in _dimension(one))
    lines += ["surfaces:", f"  - name: {_yaml(reading.surface)}  # One place where the producer responds.", "cells:"]
    lines += (line for judge in judges for line in _cell(reading, judge))
    return "\n".join(lines) + "\n"


def _judge(judge: Judge) -> Iterator[str]:
    yield f"  - name: {_yaml(judge.name)}"
    is_said = judge.model != judge.files_model
    yield _line("    model", judge.model or UNKNOWN_MODEL, "the judge's model as its vendor reports it back", is_said)
    yield _line("    prompt", judge.prompt or "Not recorded.", "the prompt template that the judge runs", judge.prompt)


def _dimension(one: Scored) -> Iterator[str]:
    scale, said = one.scale, one.chosen
    question = one.question or f"Does the response pass on {one.name}?"
    yield f"- name: {_yaml(one.name)}"
    yield _line("  question", question, "what reviewers are asked; yes must mean pass", said.question)
    yield "  scale:"
    yield f"    type: {scale.type}"
    if isinstance(scale, BooleanScale):
        yield _line("    passing", scale.passing, "is true or false the good answer?", said.good)
    elif isinstance(scale, NumberScale):
        seen = list(numbers_in(one.values - one.strays)) or [scale.min, scale.max]
        key, other = ("pass_at_least", "pass_at_most")[:: 1 if scale.higher_is_better else -1]
        turning = "" if said.good else f"; write {other} if the other end is the good one"
        yield _line("    min", scale.min, f"the scale's bottom; the lowest score seen is {min(seen):g}", said.scale)
        yield _line("    max", scale.max, f"the scale's top; the highest score seen is {max(seen):g}", said.scale)
        yield _line(f"    {key}", scale.mark, f"the pass mark{turning}", said.good and said.pass_mark is not None)
    else:
        yield _line("    labels", scale.labels, "not all were seen", all(label in one.values for label in scale.labels))
        yield _line("    passing", scale.passing, "which labels are good?", said.good)


def _cell(reading: Reading, judge: Judge) -> Iterator[str]:
    sees, grounding = [part for part in SEEN if part in reading.fields or part == "output"], reading.choices.grounding
    yield f"  - judge: {_yaml(judge.name)}"
    yield f"    rubric: {_yaml(reading.rubric)}"
    yield f"    facet: {_yaml(reading.facet(judge))}"
    yield f"    surface: {_yaml(reading.surface)}"
    yield "    scope:"
    yield f"      sees: [{', '.join(sees)}]  {EDIT_ME} what the judge is shown"
    key = "      grounding" if grounding or "grounding" in sees else "      # grounding"
    yield _line(key, grounding or "the reference", "what the judge checks against; a grant needs one", grounding)
    yield "    reflection: {requested: false}  # true asks for a grant, once the judge is certified."


def _line(key: str, value: Any, advice: str, settled: object) -> str:
    return f"{key}: {_yaml(value)}" + ("" if settled else f"  {EDIT_ME} {advice}")


def _yaml(value: Any) -> str:
    """JSON is YAML, and its quotes keep `no` and `3.5` from being read as anything but words."""
    if isinstance(value, float):
        return f"{value:.12f}".rstrip("0").removesuffix(".")
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
