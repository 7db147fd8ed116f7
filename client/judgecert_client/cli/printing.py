"""Results as lines for a terminal."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from judgecert_client.scales import as_text
from judgecert_client.scoring.progress import one_line
from judgecert_client.trials import Trial
from judgecert_client.wanted import Scored

EXAMPLES, EXCERPT = 5, 100
EFFECTS = {"broken": "now", "fixed": "no longer"}


def show(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(line.encode(encoding, "replace").decode(encoding), flush=True)


def trial_lines(trial: Trial, contract: str) -> Iterator[str]:
    report = trial.reply
    changed = one_line(", ".join(one["path"] for one in report["differences"])) or "nothing"
    yield f"Trial {trial.id} changes {changed}."
    yield f"{trial.fixed:,} fixed and {trial.broken:,} broken, on {_responses(report['compared'])} with labels."
    for name, one in report["dimensions"].items():
        yield ""
        yield f"  {name:<20} {'catches':<20} falsely rejects"
        yield _rates("present judge", one["before"])
        yield _rates("this trial", one["after"])
        if one["overall"] != one["after"]:
            yield _rates("on all it scored", one["overall"])
    for effect, when in EFFECTS.items():
        examples = [one for one in report["examples"] if one["effect"] == effect][:EXAMPLES]
        if examples:
            yield ""
            some = f", {len(examples)} of {report[effect]:,}" if report[effect] > len(examples) else ""
            yield f"{effect.capitalize()}{some}:"
        for one in examples:
            yield f"  {one['dimension']}, {when} {one['mistake'].replace('_', ' ')}: {_excerpt(one['output'])}"
            if one["critique"]:
                yield f"    The trial said: {_excerpt(one['critique'])}"
    yield ""
    yield from (f"Warning: {one_line(warning)}" for warning in report["warnings"])
    if report["hidden"]:
        yield f"Left out until you have labelled or settled them: {_responses(report['hidden'])}."
    yield from _errors(trial.errors)
    yield report["practice"]
    yield f"The diff and every example: {trial.url}"
    if report["differences"]:
        yield f"To certify this edit: judgecert apply {shlex.quote(contract)} --stage"


def scored_lines(scored: Scored) -> Iterator[str]:
    judge = "the successor" if scored.staged else "the applied judge"
    yield f"Scored {_responses(scored.reported)} for {judge}." if scored.reported else f"Nothing new for {judge}."
    if scored.unscored:
        yield f"The judge's answer could not be read on {scored.unscored:,} of them, which stand as unscored."
    yield from _errors(scored.errors)
    if scored.wanted:
        yield f"Still wanted: {_responses(scored.wanted)}."
    if scored.status["stale"]:
        yield "The server is still counting, and may yet want more. Run the command again later."
    yield f"Next: {one_line(scored.next_step)}"


def _errors(errors: tuple[str, ...]) -> Iterator[str]:
    if errors:
        yield f"No verdict on {_responses(len(errors))}. Running the command again asks for those still wanted."
        yield from (f"  {one_line(error)[:500]}" for error in list(dict.fromkeys(errors))[:EXAMPLES])


def _rates(title: str, counts: dict[str, int]) -> str:
    catch, rejection = (
        _share(counts["caught"], counts["failures"]),
        _share(counts["falsely_rejected"], counts["passes"]),
    )
    return f"    {title:<18} {catch:<20} {rejection}"


def _share(k: int, n: int) -> str:
    return f"{k / n:.0%} ({k:,} of {n:,})" if n else "-"


def _responses(n: int) -> str:
    return f"{n:,} response{'s' * (n != 1)}"


def _excerpt(value: Any) -> str:
    text = "(erased)" if value is None else one_line(as_text(value))
    return text if len(text) <= EXCERPT else f"{text[: EXCERPT - 3]}..."
