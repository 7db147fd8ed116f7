"""The difference between two texts, word by word, with long unchanged stretches left out."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from judges.contracts.differences import Difference

PROMPT = "judge.prompt"
CONTEXT = 200  # Characters kept on each side of a change.
MOST_PAIRS = 1_000_000  # Matching costs the product of the two lengths. Past this, a stretch is shown as replaced.
LINES, WORDS = r"[^\n]*\n|[^\n]+", r"\s*\S+|\s+"


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    text: str


class Edit(NamedTuple):
    prompt: list[Piece]
    others: list[Difference]


def edit_of(found: Sequence[Difference]) -> Edit:
    """Lay out what differs between two judges: the prompt word by word, and the rest as before and after."""
    prompt = [piece for one in found if one.path == PROMPT for piece in text_diff(str(one.before), str(one.after))]
    return Edit(prompt, [one for one in found if one.path != PROMPT])


def text_diff(before: str, after: str) -> list[Piece]:
    """Cut two texts into what they share and what only one holds, in reading order."""
    pieces = list(_compared(before, after, LINES, WORDS))
    return [
        short
        for place, piece in enumerate(pieces)
        for short in _shortened(piece, first=place == 0, last=place == len(pieces) - 1)
        if short.text or short.kind == "gap"
    ]


def _compared(before: str, after: str, *units: str) -> Iterator[Piece]:
    """Match by the first unit, and what is left over by the next."""
    old, new = (re.findall(units[0], text) if units else [] for text in (before, after))
    if not 0 < len(old) * len(new) <= MOST_PAIRS:
        yield from (Piece("removed", before), Piece("added", after))
        return
    for action, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if action == "equal":
            yield Piece("same", "".join(old[start:end]))
        else:
            yield from _compared("".join(old[start:end]), "".join(new[new_start:new_end]), *units[1:])


def _shortened(piece: Piece, *, first: bool, last: bool) -> list[Piece]:
    if piece.kind != "same" or len(piece.text) <= 3 * CONTEXT:
        return [piece]
    head, tail = "" if first else piece.text[:CONTEXT], "" if last else piece.text[-CONTEXT:]
    return [Piece("same", head), Piece("gap", ""), Piece("same", tail)]
