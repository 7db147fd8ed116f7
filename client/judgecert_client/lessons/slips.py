"""Reading the slips off a finished loop. Only code checks and verdicts under a named grant show any."""

from collections.abc import Iterable
from itertools import pairwise

from judgecert_client.contracts import Cell
from judgecert_client.lessons.fading import Slip
from judgecert_client.results import Attempt, Result, Verdict
from judgecert_client.steering import sent_back_by


def slips_of(cell: Cell, grant_id: int | None) -> list[Slip]:
    """List the slips that a cell may teach under this grant.

    A dimension that requires confirmation teaches none: the way to avoid its flag, lacking the data, is to invent.
    """
    if grant_id is None:
        return []
    grant = f"{grant_id}/{cell.fingerprint}"  # Ids start again in a new database.
    return [Slip(one.name, cell.name, grant) for one in cell.dimensions if not one.requires_confirmation]


def slips_under(verdict: Verdict) -> list[Slip]:
    return slips_of(verdict.cell, verdict.decision.grant_id if verdict.granted else None)


def made_and_avoided(result: Result, checks: Iterable[str]) -> tuple[list[Slip], list[Slip]]:
    """Sort the slips by the first draft that was examined for them. Later drafts had a critique's help."""
    came = {Slip(name): name in result.history[0].failed_checks for name in checks}
    for verdict in next((attempt.verdicts.values() for attempt in result.history if attempt.verdicts), ()):
        scored = (slip for slip in slips_under(verdict) if slip.name not in verdict.unscored)
        came |= {slip: slip.name in verdict.flagged for slip in scored}
    return [slip for slip in came if came[slip]], [slip for slip in came if not came[slip]]


def fixed(result: Result) -> list[Slip]:
    """List the slips that were sent back and put right, on the way to the draft that is delivered."""
    place = next(place for place, attempt in enumerate(result.history) if attempt is result.best)
    drafts = result.history[: place + 1]
    slips = [Slip(name) for one in drafts for name in one.failed_checks if name not in result.best.failed_checks]
    for attempt, retry in pairwise(one for one in drafts if one.verdicts):
        if _passed(retry, attempt):
            for verdict in sent_back_by(attempt):
                still = slips_under(retry.verdicts[verdict.cell.name])
                slips += [slip for slip in slips_under(verdict) if slip.name in verdict.flagged and slip in still]
    return list(dict.fromkeys(slips))


def _passed(retry: Attempt, before: Attempt) -> bool:
    """Say whether every granted cell passed the retry. A fix that broke another facet is nothing to learn from."""
    granted = (one for name, one in retry.verdicts.items() if one.granted or before.verdicts[name].granted)
    return all(len(verdict.cleared) == len(verdict.cell.dimensions) for verdict in granted)
