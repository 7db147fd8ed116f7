"""Telling imported labels that merely repeat a judge. Counted as people's, they would make any judge look perfect."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

AGREEMENT = 0.98
FEWEST = 20  # Below this, a good judge agrees with people on every label too often for it to mean anything.


class Comparison(NamedTuple):
    """One import's labels on one question, against one judge's verdicts."""

    import_id: int
    size: int  # Its labels, whether or not the judge scored their responses.
    compared: int
    agreed: int


class Echo(NamedTuple):
    parts: list[Comparison]

    @property
    def compared(self) -> int:
        return sum(part.compared for part in self.parts)

    @property
    def agreed(self) -> int:
        return sum(part.agreed for part in self.parts)


def is_echo(agreed: int, compared: int) -> bool:
    return compared >= FEWEST and agreed / compared >= AGREEMENT


def find_echoes(comparisons: Iterable[Comparison]) -> Iterator[Echo]:
    """Find the imports that repeat the judge: each large one by itself, and the small ones together.

    A small import that differs from the judge twice is plainly no copy, and is left out so that it hides none.
    """
    found = [one for one in comparisons if one.compared]
    alone = [Echo([one]) for one in found if one.size >= FEWEST]
    pooled = Echo([one for one in found if one.size < FEWEST and one.compared - one.agreed < 2])
    return (echo for echo in (*alone, pooled) if is_echo(echo.agreed, echo.compared))
