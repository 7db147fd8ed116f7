"""A guess as a commented contract, as sentences, and as the commands that follow."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.prose import listing
from judges.importers.drafting.guessing import Guess, Judge, Scored, slug
from judges.importers.rows import loosely
from judges.importers.spellings import plain_number
from judges.importers.tools.results import SCORES
from judges.scales import BooleanScale, LabelScale, NumberScale, Scale

EDIT_ME = "# EDIT:"
UNKNOWN_MODEL = "unknown-model"
RUBRIC = "quality"
LABELLER = ("--reviewer", "labeller", "--add-reviewer")
SEEN = ("input", "context", "output", "grounding")


@dataclass
class Draft:
    guess: Guess
    source: Path

    @property
    def surface(self) -> str:
        return slug(self.source.name.partition(".")[0], "responses")

    def facet(self, judge: Judge) -> str:
        """Judges that score the same dimensions share a facet."""
        first = next(other for other in self.guess.judges if _asks(other) == _asks(judge))
        return "main" if first is self.guess.judges[0] else f"{first.name}-facet"

    def cell(self, judge: Judge) -> str:
        return f"{judge.name}/{RUBRIC}/{self.facet(judge)}/{self.surface}"


def contract(draft: Draft) -> str:
    judges = draft.guess.judges
    lines = [
        f"# Drafted from {draft.source.name!r}. A file cannot tell what the lines marked EDIT should say.",
        "# Settle them before importing: they are the judge's identity, and changing it starts its evidence again.",
        "judges:",
        *(line for judge in judges for line in _judge(judge)),
        "rubrics:",
        f"  - name: {RUBRIC}",
        "    facets:",
    ]
    for facet, judge in {draft.facet(judge): judge for judge in judges}.items():
        lines += [f"      - name: {_yaml(facet)}", "        dimensions:"]
        lines += (f"          {line}" for one in judge.dimensions for line in _dimension(one))
    lines += ["surfaces:", f"  - name: {_yaml(draft.surface)}  # One place where the producer responds.", "cells:"]
    lines += (line for judge in judges for line in _cell(draft, judge))
    return "\n".join(lines) + "\n"


def guesses(draft: Draft) -> Iterator[str]:
    guess = draft.guess
    yield from (f"{name}: the column {column!r}" for name, column in guess.fields.items() if column)
    for judge in guess.judges:
        yield f"a judge with the model {judge.model!r}" if judge.model else "a judge whose model the file does not name"
        yield from (f"  {one.name}: the column {one.column!r}, {_in_words(one.scale)}" for one in judge.dimensions)
        if judge.critique and judge.critique != guess.fields.get("critique"):
            yield f"  critique: the column {judge.critique!r}"
    yield from (f"people's labels for {name}: the column {column!r}" for name, column in guess.labels.items())
    if guess.unused:
        yield f"not used: {listing(map(repr, guess.unused[:30]))}"


def commands(draft: Draft, written: Path, reading: Sequence[str], response: Sequence[str]) -> Iterator[str]:
    """`reading` and `response` are the options that `init` was given about the file, and about where responses are."""
    guess, source = draft.guess, str(draft.source)
    yield _command("apply", str(written))
    for judge in guess.judges:
        maps = guess.fields | ({"critique": judge.critique} if judge.critique else {})
        maps |= {f"{SCORES}{one.name}": one.column for one in judge.dimensions}
        model = [] if guess.fields.get("model") else ["--model", judge.model or UNKNOWN_MODEL]
        mode = [] if guess.fields.get("mode") else ["--mode", "live"]
        yield _command("import", source, "--cell", draft.cell(judge), *model, *mode, *_maps(maps), *reading, *response)
    cell = draft.cell(guess.judges[0])
    if guess.labels:  # Labels describe responses, so one import serves every judge.
        keys = {name: guess.fields[name] for name in ("id", *SEEN, "url") if name in guess.fields}
        options = _maps({"id": keys["id"]} if keys.get("id") else keys)
        options += (word for name, column in guess.labels.items() for word in ("--map", f"labels.{name}={column}"))
        yield _command("import-labels", source, "--cell", cell, *LABELLER, *options, *reading)  # It prints the status.
    else:
        yield _command("status", cell)


def cautions(draft: Draft, *, has_response: bool) -> Iterator[str]:
    fields = draft.guess.fields
    if not (has_response or fields.get("output") or fields.get("url")):
        yield "No column holds the response. Add --map output=COLUMN, --join FILE or --url TEMPLATE to the import."
    if not fields.get("model"):
        yield "If you edit a judge's model, give the same one to --model."
    if not fields.get("mode"):
        yield "Only live calls are evidence. Use --mode test unless this is real traffic, kept whatever its verdict."


def _command(*words: str) -> str:
    return shlex.join(["judgecert", *words])


def _maps(maps: dict[str, str]) -> list[str]:
    """Only those that would not map themselves."""
    needed = (f"{name}={column}" for name, column in maps.items() if loosely(column) != loosely(name))
    return [word for one in needed for word in ("--map", one)]


def _judge(judge: Judge) -> list[str]:
    return [
        f"  - name: {_yaml(judge.name)}",
        f"    model: {_yaml(judge.model or UNKNOWN_MODEL)}  {EDIT_ME} the judge's model as its vendor reports it back",
        f'    prompt: "Not recorded."  {EDIT_ME} the prompt template that the judge runs',
    ]


def _dimension(one: Scored) -> Iterator[str]:
    scale = one.scale
    yield f"- name: {_yaml(one.name)}"
    yield f'  question: "Does the response pass on {one.name}?"  {EDIT_ME} what reviewers are asked; yes must mean pass'
    yield "  scale:"
    yield f"    type: {scale.type}"
    if isinstance(scale, BooleanScale):
        yield f"    passing: {_yaml(scale.passing)}  {EDIT_ME} is true or false the good answer?"
    elif isinstance(scale, NumberScale):
        seen = [number for text in one.values if (number := plain_number(text)) is not None]
        key, other = ("pass_at_least", "pass_at_most")[:: 1 if scale.higher_is_better else -1]
        yield f"    min: {scale.min:g}  {EDIT_ME} the scale's bottom; the lowest score seen is {min(seen):g}"
        yield f"    max: {scale.max:g}  {EDIT_ME} the scale's top; the highest score seen is {max(seen):g}"
        yield f"    {key}: {scale.mark:g}  {EDIT_ME} the pass mark; write {other} if the other end is the good one"
    else:
        unseen = any(label not in one.values for label in scale.labels)
        yield f"    labels: {_yaml(scale.labels)}" + f"  {EDIT_ME} only the first was seen" * unseen
        yield f"    passing: {_yaml(scale.passing)}  {EDIT_ME} which labels are good?"


def _cell(draft: Draft, judge: Judge) -> Iterator[str]:
    sees = [part for part in SEEN if draft.guess.fields.get(part) or part == "output"]
    yield f"  - judge: {_yaml(judge.name)}"
    yield f"    rubric: {RUBRIC}"
    yield f"    facet: {_yaml(draft.facet(judge))}"
    yield f"    surface: {_yaml(draft.surface)}"
    yield "    scope:"
    yield f"      sees: [{', '.join(sees)}]  {EDIT_ME} what the judge is shown"
    named = "" if "grounding" in sees else "# "
    yield f'      {named}grounding: "the reference"  {EDIT_ME} what the judge checks against; a grant needs one'
    yield "    reflection: {requested: false}  # true asks for a grant, once the judge is certified."


def _asks(judge: Judge) -> list[tuple[str, Scale]]:
    return [(one.name, one.scale) for one in judge.dimensions]


def _in_words(scale: Scale) -> str:
    if isinstance(scale, LabelScale):
        return f"labels, passing {listing(map(repr, scale.passing))}"
    if isinstance(scale, BooleanScale):
        return f"true or false, passing {_yaml(scale.passing)}"
    return f"{scale.min:g} to {scale.max:g}, passing {scale.mark:g} or {'more' if scale.higher_is_better else 'less'}"


def _yaml(value: Any) -> str:
    """JSON is YAML, and its quotes keep `no` and `3.5` from being read as anything but words."""
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
