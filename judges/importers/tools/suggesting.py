"""Picking, among an export's own columns, those that hold the parts of a response."""

from collections.abc import Sequence
from typing import Any

from judges.importers.names import GROUNDINGS, INPUTS, OUTPUTS
from judges.importers.nesting import opened
from judges.importers.rows import in_a_list, loosely
from judges.importers.tools.results import HUMAN, SCORES

Seen = dict[str, Any]  # Each column that holds anything, with its first value.

CALL_IDS = ("callid", "id", "traceid", "runid", "responseid")


def response_in(seen: Seen, inputs: str, outputs: str, expected: str = "") -> dict[str, str]:
    """Map the response's parts, given the columns that hold the producer's arguments, its result and the reference."""
    context = named_in(seen, outputs, GROUNDINGS) or named_in(seen, inputs, GROUNDINGS)
    question = named_in(seen, inputs, INPUTS)
    arguments = [c for c in inside(seen, inputs) if loosely(c.rpartition(".")[2]) not in (*GROUNDINGS, *CALL_IDS)]
    if inputs in seen and len(arguments) > 1:
        question = inputs  # Reviewers should see the other arguments too.
    found = {
        "input": question or _whole(seen, inputs),
        "output": named_in(seen, outputs, OUTPUTS) or _whole(seen, outputs),
        "grounding": context or named_in(seen, expected, OUTPUTS) or _whole(seen, expected),
    }
    return present(seen, found)


def parts_among(seen: Seen, outer: str) -> dict[str, str]:
    """Map the response's parts where they lie side by side: inside `outer`, or at the top if that is empty."""
    names = {"input": INPUTS, "output": (*OUTPUTS, "text"), "grounding": GROUNDINGS}
    return present(seen, {part: named_in(seen, outer, words, top=not outer) for part, words in names.items()})


def call_id_in(seen: Seen, outer: str) -> str:
    return named_in(seen, outer, CALL_IDS)


def answers_in(seen: Seen) -> dict[str, str]:
    """Map the columns that were added for graders' verdicts and for people's answers."""
    added = [column for column, value in seen.items() if not isinstance(value, dict | list) and not in_a_list(column)]
    labels = {f"labels.{column.removeprefix(HUMAN)}": column for column in added if column.startswith(HUMAN)}
    return {column: column for column in added if column.startswith(SCORES)} | labels


def present(seen: Seen, maps: dict[str, str]) -> dict[str, str]:
    """Keep the maps whose column the file has. A list that was saved as text is read as the list."""
    found = {field: column for field, column in maps.items() if column in seen}
    as_text = {f for f, c in found.items() if isinstance(seen[c], str) and isinstance(opened(seen[c]), list)}
    return {field: f"{column}.all" if field in as_text - {"output"} else column for field, column in found.items()}


def inside(seen: Seen, outer: str) -> list[str]:
    """List the columns one level inside `outer`."""
    names = (column.removeprefix(f"{outer}.") for column in seen if column.startswith(f"{outer}."))
    return [f"{outer}.{name}" for name in names if "." not in name and not in_a_list(f".{name}")]


def named_in(seen: Seen, outer: str, names: Sequence[str], *, top: bool = False) -> str:
    columns = [column for column in seen if "." not in column] if top else inside(seen, outer)
    return next((column for name in names for column in columns if loosely(column.rpartition(".")[2]) == name), "")


def _whole(seen: Seen, outer: str) -> str:
    """Give the column itself, or the one thing in it. Of several that were flattened, the longest is the text."""
    inner = inside(seen, outer)
    if outer in seen and len(inner) != 1:
        return outer
    return max(inner, key=lambda column: len(str(seen[column])), default="")
