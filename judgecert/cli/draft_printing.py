"""What `init` prints: how a file was read, its worst and best rows, and then either its doubts or the next commands."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from core.prose import count, listing, shorten
from judges.importers.drafting.dimensions import in_words
from judges.importers.drafting.extremes import Example, Extremes
from judges.importers.drafting.judging import Judge
from judges.importers.drafting.reading import Reading
from judges.scales import LabelScale, NumberScale, Scale

MOST_LISTED = 12
MOST_SHOWN = 6
WIDTH = 100


class Source(NamedTuple):
    """The file, with the options that `init` was given about reading it and about the file to join to it."""

    path: Path
    reading: list[str]
    joining: list[str]


def words(options: Mapping[str, object]) -> list[str]:
    return [str(word) for option in options.items() if option[1] for word in option]


def reading_lines(reading: Reading) -> Iterator[str]:
    yield f"Read {count(reading.survey.rows, 'row')} as:"
    yield from (f"  {name}: the column {column!r}" for name, column in reading.fields.items())
    for judge in reading.judges:
        yield (
            f"  a judge with the model {judge.model!r}"
            if judge.model
            else "  a judge whose model the file does not name"
        )
        for one in judge.dimensions:
            support = f"because {one.support}" if one.support else "which is a guess"
            yield f"    {one.name}: the column {one.column!r}, {in_words(one.scale)}, {support}"
        if judge.critique and judge.critique != reading.fields.get("critique"):
            yield f"    critique: the column {judge.critique!r}"
    for name, columns in reading.labels.items():
        scale = f", {in_words(reading.label_scales[name])}" if name in reading.label_scales else ""
        yield f"  people's labels for {name}: the column{'s' * (len(columns) > 1)} {_listed(columns)}{scale}"
    by_reason = defaultdict(list)
    for column, why in reading.left_out.items():
        by_reason[why].append(column)
    yield from (f"  left out ({why}): {_listed(columns)}" for why, columns in by_reason.items())
    yield from (f"note: {note}" for note in reading.notes)


def extremes_lines(found: Sequence[Extremes], titles: tuple[str, str] = ("Worst", "Best")) -> Iterator[str]:
    shown = 3 if len(found) == 1 else 1
    several = len({one.judge.name for one in found}) > 1
    for one in found[:MOST_SHOWN]:
        yield ""
        for title, examples, absent in zip(titles, (one.worst, one.best), ("fails", "passes"), strict=True):
            heading = f"{title} on {one.dimension.name}{f' by {one.judge.name}' * several}:"
            yield heading if examples else f"{heading} no row {absent}."
            yield from (line for example in examples[:shown] for line in _example_lines(example))
    if len(found) > MOST_SHOWN:
        yield f"… and {count(len(found) - MOST_SHOWN, 'more score')}."


def doubt_lines(reading: Reading, source: Source, written: Path) -> Iterator[str]:
    yield f"Wrote {written}, but do not import yet: the file leaves {count(len(reading.doubts), 'question')} open."
    for doubt in reading.doubts:
        options = [shlex.join(answer.options) for answer in doubt.answers]
        width = min(max(map(len, options), default=0), WIDTH // 2)
        yield from ("", doubt.question)
        yield from (f"  {option:{width}}  {answer.text}" for option, answer in zip(options, doubt.answers, strict=True))
        yield from [f"  {'or ' * bool(options)}{doubt.hint}"] * bool(doubt.hint)
    output = [] if written == Path("contract.yaml") else ["-o", str(written)]
    again = _command(
        "init", str(source.path), *output, "--force", *source.reading, *source.joining, *reading.choices.options()
    )
    yield from ("", f"Add your answer to each, and run again: {again}")


def command_lines(reading: Reading, source: Source, written: Path) -> Iterator[str]:
    commands = [_command("apply", str(written)), *(_import(reading, judge, source) for judge in reading.judges)]
    # Labels describe responses, so one import serves every judge of a question. It prints the status too.
    first_of_each = {reading.facet(judge): judge for judge in reversed(reading.judges)}.values()
    labelling = [command for judge in first_of_each if (command := _import_labels(reading, judge, source))]
    commands += labelling or [_command("status", reading.cell(reading.judges[0]))]
    yield from (f"  {command}" for command in commands)
    options = reading.options(reading.judges[0])
    if options.model and not reading.choices.model:
        yield "note: If you edit a judge's model, give the same one to --model."
    if options.mode and not reading.choices.mode:
        yield "note: Only live calls are evidence. Use --mode test unless this is real traffic, whatever its verdict."


def _import(reading: Reading, judge: Judge, source: Source) -> str:
    options = reading.options(judge)
    given = {f"--{name}": getattr(options, name) for name in ("model", "mode", "dates", "decimal", "url")}
    flags = words(given) + ["--this-judge-only"] * options.this_judge_only + _maps(options.maps)
    return _command("import", str(source.path), "--cell", reading.cell(judge), *flags, *source.reading, *source.joining)


def _import_labels(reading: Reading, judge: Judge, source: Source) -> str | None:
    names = [one.name for one in judge.dimensions]
    if not (maps := reading.label_maps_for(names)):
        return None
    flags = ["--reviewer", "labeller", "--add-reviewer", *_maps(maps)]
    flags += ["--majority"] * any(map(reading.has_majorities, names))
    for name in (name for name in names if name in reading.label_scales):
        whole, passing = _as_ranges(reading.label_scales[name])
        flags += ["--scale", f"{name}={whole}", "--pass", f"{name}={passing}"]
    return _command("import-labels", str(source.path), "--cell", reading.cell(judge), *flags, *source.reading)


def _as_ranges(scale: Scale) -> tuple[str, str]:
    if isinstance(scale, NumberScale):
        first, last = (scale.mark, scale.max) if scale.higher_is_better else (scale.min, scale.mark)
        return f"{scale.min:g}..{scale.max:g}", f"{first:g}..{last:g}"
    assert isinstance(scale, LabelScale)  # People's booleans are spelt out as labels.
    return ",".join(scale.labels), ",".join(scale.passing)


def _example_lines(example: Example) -> Iterator[str]:
    exchange = " → ".join(filter(None, (shorten(example.input, WIDTH // 3), example.output or "(no text)")))
    yield shorten(f"  {example.score}  line {example.line}: {exchange}", WIDTH + 16)
    said = [f"{who}: {text}" for who, text in (("people", example.label), ("judge", example.critique)) if text]
    yield from [shorten(f"  {' ' * len(example.score)}  {'; '.join(said)}", WIDTH + 16)] * bool(said)


def _command(*words: str) -> str:
    return shlex.join(["judgecert", *words])


def _maps(maps: Mapping[str, str]) -> list[str]:
    return [word for name, column in maps.items() for word in ("--map", f"{name}={column}")]


def _listed(columns: Sequence[str]) -> str:
    more = [f"{len(columns) - MOST_LISTED:,} more"] * (len(columns) > MOST_LISTED)
    return listing([repr(shorten(column, 60)) for column in columns[:MOST_LISTED]] + more)
