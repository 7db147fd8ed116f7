"""`init`: from a file of results to a contract and the commands that import it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from judgecert.cli import files
from judgecert.cli.site import aside, say

if TYPE_CHECKING:
    from judges.importers.drafting.choices import Choices, Doubt
    from judges.importers.drafting.reading import Reading
    from judges.importers.drafting.survey import Survey
    from judges.importers.joining import Join
    from judges.importers.tables import Table

commands = typer.Typer()
Many = list[str] | None


def _settling(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Settling what the file leaves open")


@commands.command(rich_help_panel=files.PANEL)
def init(
    file: files.File,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write it.")] = Path("contract.yaml"),
    force: Annotated[bool, typer.Option("--force", help="Overwrite a file that is there.")] = False,
    no_input: Annotated[bool, typer.Option("--no-input", help="Ask nothing, even on a terminal.")] = False,
    maps: files.Maps = None,
    score: Annotated[Many, _settling("--score", "COLUMN", "A column of the judge's scores.")] = None,
    label: Annotated[Many, _settling("--label", "COLUMN", "A column of people's labels.")] = None,
    ignore: Annotated[Many, _settling("--ignore", "COLUMN", "A column to leave out.")] = None,
    question: Annotated[Many, _settling("--question", "[NAME=]TEXT", "What reviewers are asked.")] = None,
    scale: Annotated[Many, _settling("--scale", "[NAME=]1..5", "The ends of a score, or boolean or labels.")] = None,
    good: Annotated[Many, _settling("--good", "[NAME=]END", "high, low, true, false, or the passing labels.")] = None,
    pass_mark: Annotated[Many, _settling("--pass-mark", "[NAME=]NUMBER", "The worst score that passes.")] = None,
    label_scale: Annotated[Many, _settling("--label-scale", "[NAME=]1..4", "As --scale, for people's labels.")] = None,
    label_good: Annotated[Many, _settling("--label-good", "[NAME=]END", "As --good, for them.")] = None,
    label_pass_mark: Annotated[Many, _settling("--label-pass-mark", "[NAME=]NUMBER", "As --pass-mark.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="NAME", help="What to call the judge.")] = None,
    rubric: Annotated[str | None, typer.Option(metavar="NAME", help="What to call the rubric.")] = None,
    surface: Annotated[str | None, typer.Option(metavar="NAME", help="What to call the surface.")] = None,
    model: files.Model = None,
    mode: files.Mode = None,
    dates: files.DateOrder = None,
    decimal: files.DecimalSign = None,
    join: files.JoinFile = None,
    join_on: files.JoinOn = None,
    url: files.UrlTemplate = None,
    encoding: files.Encoding = None,
    sheet: files.SheetName = None,
    header: files.HeaderLine = None,
    pivot: files.Pivot = None,
) -> None:
    """Draft a contract from a file of calls. Shows how the file was read, and asks where it is unsure."""
    from core.validation import validated
    from judgecert.cli import draft_printing as printing
    from judges.importers.columns import parse_maps
    from judges.importers.drafting import writing
    from judges.importers.drafting.choices import IGNORE, LABEL, SCORE, Choices, parse_score_options
    from judges.importers.drafting.extremes import extremes
    from judges.importers.drafting.reading import read
    from judges.importers.drafting.survey import survey
    from judges.importers.joining import joining
    from judges.importers.tables import Table

    _check_writable(output, source=file, overwrite=force)
    roles = ((SCORE, score), (LABEL, label), (IGNORE, ignore))
    said = {
        "maps": parse_maps(maps or ()),
        "roles": {column: role for role, columns in roles for column in columns or ()},
        "scores": parse_score_options(question=question, scale=scale, good=good, pass_mark=pass_mark),
        "people": parse_score_options(scale=label_scale, good=label_good, pass_mark=label_pass_mark),
    }
    said |= {"model": model, "mode": mode, "url": url, "dates": dates, "decimal": decimal}
    said |= {"judges": {"judge": {"name": judge}} if judge else {}, "rubric": rubric, "surface": surface}
    choices, table = validated(Choices, said, code="invalid_choice"), Table(file, encoding, sheet, header, pivot)
    with joining(table, Table(join) if join else None, join_on) as joined:
        surveyed = survey(table, joined)
        reading = read(surveyed, choices)
        if files.has_terminal() and not no_input:
            reading = _asked(reading, surveyed, table, joined)
        _check_has_scores(reading, table)
        rows = extremes(table, reading, joined)
    text = writing.contract(reading)
    _write(output, text)
    of_the_file = {"--encoding": encoding, "--sheet": sheet, "--header": header, "--pivot": pivot}
    source = printing.Source(file, printing.words(of_the_file), printing.words({"--join": join, "--join-on": join_on}))
    say(*table.remarks, *printing.reading_lines(reading), *printing.extremes_lines(rows), "")
    if reading.doubts:
        say(*printing.doubt_lines(reading, source, output))
    else:
        say(f"Wrote {output}. Check its {text.count(writing.EDIT_ME)} lines marked EDIT, then run:")
        say(*printing.command_lines(reading, source, output))


def _asked(reading: "Reading", surveyed: "Survey", table: "Table", joined: "Join | None") -> "Reading":
    """Put each doubt to the person at the terminal, until none is left that they can or will answer."""
    from judgecert.cli.draft_printing import extremes_lines
    from judges.importers.drafting.extremes import extremes
    from judges.importers.drafting.reading import read

    put = set()
    while doubt := next((one for one in reading.doubts if one.answers and one.key not in put), None):
        put.add(doubt.key)
        if doubt.key.startswith("good:"):
            rows = [one for one in extremes(table, reading, joined) if doubt.key == f"good:{one.dimension.name}"]
            aside(*extremes_lines(rows[:1], titles=("Under answer 1, the worst", "And the best")))
        if answer := _answer(doubt):
            reading = read(surveyed, reading.choices.merged(answer))
    return reading


def _answer(doubt: "Doubt") -> "Choices | None":
    """There is no default, since Enter alone would accept the very guess that is in doubt."""
    texts = [answer.text for answer in doubt.answers]
    aside("", doubt.question, *(f"  {number}. {text}" for number, text in enumerate(texts, 1)), "  0. Leave it open")
    while not 0 <= (number := typer.prompt("Your answer", type=int, err=True)) <= len(texts):
        aside(f"Give a number from 0 to {len(texts)}.")
    return doubt.answers[number - 1].choices if number else None


def _check_has_scores(reading: "Reading", table: "Table") -> None:
    """Without any, show what was made of each column, since the reason is among them."""
    from core.errors import Refusal
    from judgecert.cli.draft_printing import reading_lines
    from judges.importers.tools.results import HUMAN

    if reading.judges:
        return
    say(*table.remarks, *reading_lines(reading))
    hint = "Give --map scores.NAME=COLUMN."
    if labels := [column for column, role in reading.roles.items() if role == "label" or column.startswith(HUMAN)]:
        hint += f" {labels[0]!r} seems to hold people's labels, which `judgecert import-labels` reads."
    raise Refusal("missing_column", "No column looks like a judge's scores.", hint=hint)


def _check_writable(path: Path, *, source: Path, overwrite: bool) -> None:
    """Refuse before any question is asked, so that no answer is wasted."""
    from core.errors import Refusal

    if path.resolve() == source.resolve():
        raise Refusal("file_exists", f"{path} is the file being read. Name another with -o.")
    if path.exists() and not overwrite:
        raise Refusal("file_exists", f"{path} exists. Name another with -o, or overwrite it with --force.")


def _write(path: Path, text: str) -> None:
    from core.errors import Refusal

    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Refusal("unwritable_file", f"Cannot write {path}: {error.strerror}.") from None
