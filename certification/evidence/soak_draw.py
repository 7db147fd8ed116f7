"""The frame and the outliers that approving a soak would give. Drawing them reads all of it, so it is done unlocked."""

from typing import NamedTuple

from certification.evidence.calls import Drawn
from certification.evidence.frames import approved_calls, first_rows
from certification.evidence.outliers import find_outliers
from certification.evidence.tuning import EarlierLabels
from certification.evidence.wanted import SAMPLED, Wanted
from certification.models import Outlier


class Population(NamedTuple):
    """Which calls a draw is made from. While the cell's history stands still, nothing else decides that."""

    last_call: int
    left_out: set[int]  # Responses. Another cell's review can change these.
    replays: list[int] | None  # The calls, if scores on wanted responses stand in for a live soak.


class SoakDraw(NamedTuple):
    population: Population
    rows: list[Drawn]  # For a plain frame of live calls.
    outliers: list[Outlier]


def population_of(wanted: Wanted) -> Population:
    tally = wanted.candidacy.approved_tally
    if tally["replayed"]:
        return Population(0, set(), [verdict.call_id for verdict in wanted.scored(*SAMPLED)])
    return Population(tally["last_call_id"], EarlierLabels(wanted.candidacy).left_out, None)


def draw_from_soak(wanted: Wanted) -> SoakDraw:
    """Draw from the calls of the candidacy's `approved_tally`. Nothing is stored."""
    candidacy = wanted.candidacy
    population = population_of(wanted)
    calls = approved_calls(candidacy)
    rows = first_rows(candidacy, calls) if population.replays is None else []
    return SoakDraw(population, rows, find_outliers(candidacy, calls, candidacy.terms.policy.key_outliers))
