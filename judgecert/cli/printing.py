"""Results as lines for a terminal."""

from collections.abc import Iterator

from certification.analysis.preview import Preview
from certification.evidence.report import CellStatus, DimensionReport
from certification.stats.agreement import Share
from certification.stats.bounds import Rate
from core.prose import count, odds, span, words
from grants.cut_overs import Outlook
from grants.status import GrantStatus


def brief_lines(status: CellStatus, grant: GrantStatus) -> Iterator[str]:
    yield _headline(status, grant)
    yield from (f"  {line}" for line in (status.next_step, *(one.summary for one in status.shortfalls[:1])))
    yield from (f"  warning: {warning}" for warning in status.warnings)


def _headline(status: CellStatus, grant: GrantStatus) -> str:
    why = f" ({grant.reason})" if grant.status in ("suspended", "revoked") else ""
    return f"{status.cell}: {status.state}, grant {grant.status}{why}"


def status_lines(status: CellStatus, grant: GrantStatus) -> Iterator[str]:
    yield _headline(status, grant)
    yield from _evidence_lines(status)
    yield from provisional_lines(status)
    yield from (f"warning: {warning}" for warning in status.warnings)


def successor_lines(status: CellStatus, outlook: Outlook) -> Iterator[str]:
    yield f"Successor: {status.state}"
    warnings = (f"warning: {warning}" for warning in status.warnings)
    yield from (f"  {line}" for line in (*_evidence_lines(status), outlook.sentence, *warnings))


def _evidence_lines(status: CellStatus) -> Iterator[str]:
    soak = status.soak
    yield f"Next: {status.next_step}"
    yield from (f"  {one.summary} {one.remedy}" for one in status.shortfalls)
    yield f"Fingerprint: {status.fingerprint}"
    if status.wanted:
        yield f"Wanted: {count(status.wanted, 'response')}. Score them with: judgecert-client score FILE"
    yield f"Soak: {count(soak.n, 'call')}, worth {int(soak.effective_n):,} of the {soak.required_n:,} required"
    if soak.approved:
        yield f"Review: {count(status.labels_counted, 'response')} counted"
        yield f"Route: {words(status.route or '')}"
    yield from _bridge_lines(status)
    bounded = soak.approved and not (status.bridge and status.bridge.waiting)
    for name, dimension in status.dimensions.items():
        yield from _dimension_lines(name, dimension, reviewed=bounded)
    if forecast := status.forecast:
        yield (
            f"Forecast: {forecast.low:,} to {forecast.high:,} more labels; "
            f"{odds(forecast.odds_of_passing)} odds of passing within {forecast.horizon:,}"
        )


def _bridge_lines(status: CellStatus) -> Iterator[str]:
    if (bridge := status.bridge) is None:
        return
    left = f"; {bridge.waiting:,} still to label" if status.soak.approved and bridge.waiting else ""
    found = f"{count(bridge.disagreements, 'disagreement')} among {count(bridge.companions, 'companion')}"
    yield f"Bridge: {count(bridge.rows, 'earlier label')}, and {found}{left}"
    for name, shifts in bridge.shifts.items():
        said = (f"{words(rate)} gained {one.gained:,} and lost {one.lost:,}" for rate, one in shifts.items())
        yield f"  {name}: {'; '.join(said)}"


def provisional_lines(status: CellStatus) -> Iterator[str]:
    shown = {name: one for name, one in status.provisional.items() if one.labels or one.disputed or one.repeatability.n}
    if shown:
        yield "Provisional, over all labels. These figures do not certify:"
    for name, one in shown.items():
        kappa = one.agreement.undefined or f"{one.agreement.kappa:.2f}"
        disputed = f", and {one.disputed:,} in dispute that these leave out" if one.disputed else ""
        yield f"  {name}: {count(one.labels, 'label')}{disputed}"
        yield f"    catch {_rate(one.catch, 'failures')}"
        yield f"    false rejection {_rate(one.false_rejection, 'passes')}"
        yield f"    kappa {kappa}" + (f", AUC {one.auc:.2f}" if one.auc is not None else "")
        if one.repeatability.n:
            yield f"    repeatability {_rate(one.repeatability, 'repeats')}"
        if one.between_reviewers.agreed.n:
            yield f"    agreement between reviewers {_rate(one.between_reviewers.agreed, 'pairs')}"
        if advice := one.better_mark:
            yield (
                f"    a pass mark of {advice.mark:g} would have caught {advice.catch:.0%} and falsely rejected "
                f"{advice.false_rejection:.0%}"
            )
            yield (
                "    Moving it makes a new judge: the soak and these labels stop counting, and importing the same "
                "file again does not bring them back. It needs fresh traffic that carries the new fingerprint, and "
                "a new review. Edit the contract, and see the cost with: judgecert apply FILE --dry-run"
            )


def _dimension_lines(name: str, dimension: DimensionReport, *, reviewed: bool) -> Iterator[str]:
    saturated = f", saturated at the {dimension.saturated}" if dimension.saturated else ""
    counts = f"{dimension.scored:,} scored, {dimension.unscored:,} unscored, {dimension.flagged:,} flagged"
    yield f"  {name}: {counts}{saturated}"
    if reviewed:
        yield f"    catch {_rate(dimension.catch, 'failures')}"
        yield f"    false rejection {_rate(dimension.false_rejection, 'passes')}"
    if dimension.probes:
        yield f"    inventions caught {_rate(dimension.probes.caught, 'probe pairs')}"
        if dimension.probes.errored:
            yield f"    the judge gave an error on {count(dimension.probes.errored, 'more input')}"


def _rate(rate: Rate | Share, of: str) -> str:
    return f"{rate.k}/{rate.n}, from {span(rate.lower or 0, rate.upper or 0)}" if rate.n else f"undefined: no {of} seen"


def preview_lines(result: Preview) -> Iterator[str]:
    verdict = {
        "passed": "It would pass",
        "rejected": "It would be rejected",
        "inconclusive": "It would be inconclusive",
        "open": "It would need more labels; nothing is decided",
    }[result.outcome]
    yield f"{verdict} on {count(result.labels_counted, 'label')}."
    for name, rates in result.dimensions.items():
        yield f"  {name}: catch {_rate(rates['catch'], 'failures')}"
        yield f"  {name}: false rejection {_rate(rates['false_rejection'], 'passes')}"
    yield f"The two models differ on {count(result.differing, 'response')}. Those that people labelled:"
    for one in result.differences:
        yield f"  {one.digest[:12]} flagged {one.flagged_before} -> {one.flagged_now}, labelled {one.labels}"
    if result.missing:
        yield f"warning: {count(result.missing, 'response')} of the frame had no score. Carry-over needs them all."
    if not result.inheritable:
        yield (
            "warning: this frame cannot be inherited: "
            "the prompt, facet or scope differs, or it is too old or from before a restart."
        )
