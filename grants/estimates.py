"""What certifying an edited judge should take, staged and unstaged, before it has scored anything."""

import math
from typing import NamedTuple

from pydantic import BaseModel

from certification.evidence.inheritance import inheritable_frame
from certification.evidence.planning import SamplePlan
from certification.evidence.predecessors import bridge_is_open
from certification.evidence.tally import live_tally
from certification.evidence.wanted import SAMPLED
from certification.models import Candidacy, Route
from certification.rules.bridge import labels_to_pass
from certification.rules.counting import bars_of
from certification.rules.methods import NEWEST
from certification.stats.bridge import COMPANIONS_A_ROW
from certification.stats.soak import required_n
from core.prose import count, words
from judges.contracts.schema import Policy

UNKNOWN_SHARE = 0.2  # Flagged, on a dimension that the present judge has never scored.


class Supposed(NamedTuple):
    errors: float  # As a share of those that the bars allow.
    differing: float  # The share of responses on which the edit changes the verdict.


BEST, FAIR = Supposed(errors=0, differing=0.02), Supposed(errors=1 / 3, differing=0.15)
SUPPOSING = (
    f"The labels run from a faultless judge that changes {BEST.differing:.0%} of verdicts, to one that changes "
    f"{FAIR.differing:.0%} and makes a third of the errors allowed. A weaker one takes more."
)


class Way(BaseModel):
    """What one way of making the change takes, until the new judge is certified."""

    route: Route  # The likeliest.
    fewest_labels: int
    most_labels: int
    model_calls: int  # Responses that the new judge must score.
    live_calls: int  # Fresh traffic that the soak still needs.
    grant_gap: bool  # Whether the cell loses its grant meanwhile.

    @property
    def labels(self) -> str:
        most = count(self.most_labels, "label")
        return f"about {most}" if self.fewest_labels == self.most_labels else f"{self.fewest_labels:,} to {most}"

    @property
    def summary(self) -> str:
        traffic = f", {count(self.live_calls, 'more live call')}" if self.live_calls else ""
        gap = "no grant until it is signed" if self.grant_gap else "no grant is lost"
        return f"{self.labels} ({words(self.route)}), {count(self.model_calls, 'model call')}{traffic}; {gap}"


class Estimate(BaseModel):
    cell: str
    staged: Way
    unstaged: Way
    rows_left_off: int  # Old labels that the bridge cannot use until the present judge has more traffic.


class Rehearsal(NamedTuple):
    """What was drawn for an edited judge in a dry run."""

    cell: str
    policy: Policy
    had_grant: bool
    flagged_shares: dict[str, float]
    bridge_open: bool
    wanted: int
    sampled: int
    rows: list[list[str]]  # The dimensions of each of the bridge's rows.
    rows_left_off: int
    old_frame: int  # The size of a frame that could be carried over.
    old_labels: int  # How many of its rows were counted.


def rehearse(old: Candidacy, new: Candidacy, *, had_grant: bool) -> Rehearsal:
    """Draw what a successor would be asked to score. Nothing is locked, and nothing is stored."""
    plan = SamplePlan(new)
    plan.bring_up_to_date()
    tally, wanted, framed = live_tally(old), plan.wanted, inheritable_frame(new)
    seen = {name: one.clusters.flagged / tally.n for name, one in tally.dimensions.items() if one.clusters.flagged}
    return Rehearsal(
        cell=new.cell.name,
        policy=new.terms.policy,
        had_grant=had_grant,
        flagged_shares={one.name: seen.get(one.name, UNKNOWN_SHARE) for one in new.identity.dimensions},
        bridge_open=bridge_is_open(new.cell),
        wanted=wanted.unscored,
        sampled=len(wanted.of(*SAMPLED)),
        rows=[row.dimensions for row in plan.rows if row.is_row],
        rows_left_off=(new.left_off_bridge or {}).get("rows", 0),
        old_frame=framed.framerow_set.count() if framed else 0,
        old_labels=(framed.report or {}).get("labels_counted", 0) if framed else 0,
    )


def estimate(drawn: Rehearsal) -> Estimate:
    route, fewest, most = _labels(drawn)
    soak = required_n(drawn.policy.soak_margin)
    staged = Way(
        route=route,
        fewest_labels=fewest,
        most_labels=most,
        model_calls=drawn.wanted,
        live_calls=max(0, soak - drawn.sampled),
        grant_gap=False,
    )
    # Once the old judge is gone its sample cannot grow, so one that falls short leaves the whole soak to be done.
    unstaged = {"grant_gap": drawn.had_grant, "live_calls": soak if staged.live_calls or not drawn.bridge_open else 0}
    if not drawn.bridge_open:
        unstaged["model_calls"] = drawn.old_frame
    return Estimate(
        cell=drawn.cell, staged=staged, unstaged=staged.model_copy(update=unstaged), rows_left_off=drawn.rows_left_off
    )


def _labels(drawn: Rehearsal) -> tuple[Route, int, int]:
    """Name the likeliest route, with the fewest and the most labels. Any route may add the outliers."""
    best, fair = _by_route(drawn, BEST), _by_route(drawn, FAIR)
    if drawn.old_frame:
        route = Route.CARRY_OVER
    else:
        route = Route.BRIDGE if drawn.rows and best[Route.BRIDGE] < best[Route.FRAME] else Route.FRAME
    return route, best[route], min(fair[route], fair[Route.FRAME]) + drawn.policy.key_outliers


def _by_route(drawn: Rehearsal, judge: Supposed) -> dict[Route, int]:
    bars = bars_of(drawn.policy)
    needed = {
        name: math.ceil(min(labels_to_pass(share, bars, judge.errors), bars.max_labels))
        for name, share in drawn.flagged_shares.items()
    }
    plain = max(NEWEST.min_labels, *needed.values())
    short = max(max(0, labels - sum(name in row for row in drawn.rows)) for name, labels in needed.items())
    return {
        Route.FRAME: plain,
        Route.CARRY_OVER: max(0, plain - drawn.old_labels),
        Route.BRIDGE: short + math.ceil(judge.differing * COMPANIONS_A_ROW * len(drawn.rows)),
    }
