"""A cell's status, as the route, the command and the pages all show it."""

from collections.abc import Iterator

from pydantic import BaseModel

from certification.evidence.bridge import find_disagreements
from certification.evidence.dossier import Dossier
from certification.evidence.soaking import soak_warnings
from certification.evidence.withdrawn import withdrawal_warnings
from certification.labels.holds import ImportsReport, import_warnings, report_imports
from certification.labels.index import LabelIndex
from certification.models import Route
from certification.rules.absence import Probing
from certification.rules.bridge import Bridge
from certification.rules.certificate import SoakFigures
from certification.rules.gate import soak_shortfall
from certification.stats.agreement import Agreement, Share
from certification.stats.bounds import Rate
from certification.stats.bridge import COMPANIONS_A_ROW
from certification.stats.discrimination import Counts
from certification.stats.forecast import Forecast
from certification.stats.marks import BetterMark
from certification.stats.soak import Where
from core.prose import count
from judges.cells import contract_warnings


class SoakReport(SoakFigures):
    passed: bool
    approved: bool
    last_call: int  # Give it back as `seen_through`, and an approval covers no later call.
    hand_picked: int  # Responses that the judge may have been tuned on, and that the frame may still draw.


class DimensionReport(BaseModel):
    scored: int
    unscored: int
    flagged: int
    design_effect: float
    saturated: Where | None
    catch: Rate
    false_rejection: Rate
    probes: Probing | None


class OutlierReport(BaseModel):
    picked: int
    reviewed: int
    overturned: list[str]  # The digests of their responses.


class ShiftReport(BaseModel):
    gained: int
    lost: int


class BridgeReport(BaseModel):
    rows: int
    companions: int
    disagreements: int  # Before the soak is approved, among the companions that are scored so far.
    waiting: int  # For a label.
    # By dimension and rate. Empty until all are labelled, since one label's effect would give its verdict away.
    shifts: dict[str, dict[str, ShiftReport]]


class Report(BaseModel):
    """What the gate decides on."""

    evidence_digest: str | None
    outcome: str
    labels_counted: int
    frame_size: int
    disputes: int
    method: int
    route: str | None  # frame, carry_over or bridge, once the soak is approved.
    wanted: int  # Responses that the judge has still to score.
    bridge: BridgeReport | None
    check_failures: bool
    unchecked: int  # Counted rows that wait for a second person.
    soak: SoakReport
    dimensions: dict[str, DimensionReport]
    outliers: OutlierReport
    imports: ImportsReport
    warnings: list[str]

    @property
    def bounded(self) -> bool:
        """Whether any labels bound the rates yet. Half a bridge bounds nothing."""
        return not self.bridge.waiting and self.soak.approved if self.bridge else self.labels_counted > 0


class Provisional(BaseModel):
    """Over all labels, however they were chosen. These figures never certify."""

    labels: int
    disputed: int = 0  # Left out of these figures until they are settled, although they may be the hard cases.
    catch: Share
    false_rejection: Share
    agreement: Agreement
    auc: float | None
    repeatability: Share
    between_reviewers: Agreement
    better_mark: BetterMark | None


class Critiques(BaseModel):
    """How many of this judge's critiques reviewers rated after the reveal, and how many they found right."""

    rated: int = 0
    right: int = 0

    @property
    def share_right(self) -> float | None:
        return self.right / self.rated if self.rated else None


class Insights(BaseModel):
    """What is shown beside the gate."""

    forecast: Forecast | None = None
    provisional: dict[str, Provisional] = {}
    critiques: Critiques = Critiques()


class Shortfall(BaseModel):
    """A count or a rate that holds the cell back."""

    measure: str
    dimension: str | None
    value: float | None  # For a rate, the end of its range that must reach the bar.
    required: float
    summary: str
    remedy: str


class Headline(BaseModel):
    cell: str
    state: str
    next_step: str
    awaits: str | None  # The role whose move it is.
    shortfalls: list[Shortfall]
    fingerprint: str
    order_digest: str | None  # Of any schema in the judge's params.
    stale: bool


class CellStatus(Insights, Report, Headline):
    pass


def report_on(dossier: Dossier) -> Report:
    soak, policy, candidacy = dossier.soak, dossier.terms.policy, dossier.candidacy
    imports = report_imports(candidacy.cell.surface_id, dossier.dimensions)
    return Report(
        evidence_digest=dossier.evidence_digest if dossier.frozen else None,
        outcome=dossier.prefix.outcome,
        labels_counted=dossier.review.counted,
        frame_size=dossier.review.frame_size,
        disputes=dossier.review.disputes,
        method=dossier.method.number,
        route=(candidacy.route or Route.FRAME) if dossier.frozen else None,
        wanted=dossier.unscored,
        bridge=_bridge(dossier),
        check_failures=candidacy.check_failures,
        unchecked=len(dossier.unchecked),
        soak=SoakReport(
            **vars(soak),
            passed=soak_shortfall(soak, policy, dossier.method) is None,
            approved=dossier.frozen,
            last_call=dossier.tally.last_call_id,
            hand_picked=dossier.hand_picked,
        ),
        dimensions={name: _dimension(dossier, name) for name in dossier.names},
        outliers=OutlierReport(
            picked=len(dossier.outliers),
            reviewed=len(dossier.outliers) - len(dossier.unreviewed),
            overturned=[outlier.response.digest for outlier in dossier.overturned],
        ),
        imports=imports,
        warnings=[
            *import_warnings(imports, signed_on_held=_signed_on_held(dossier) if imports.held else 0),
            *contract_warnings(candidacy),
            *soak_warnings(dossier.tally, candidacy.identity, policy, dossier.method),
            *_tuning_warning(dossier),
            *(() if dossier.frozen else withdrawal_warnings(candidacy, replayed=dossier.tally.replayed)),
        ],
    )


def _signed_on_held(dossier: Dossier) -> int:
    """Count the responses of a standing certificate that have no labels but held ones on some dimension."""
    signed = [row.response_id for row in dossier.weighed] if dossier.candidacy.certificate_id else []
    now = LabelIndex(dossier.dimensions, signed)
    return sum(bool(now.missing(response)) for response in signed)


def _bridge(dossier: Dossier) -> BridgeReport | None:
    """Report the bridge that the candidacy took or, before its soak is approved, the one that it could take."""
    shifts = {}
    if bridge := dossier.prefix.bridge:
        rows, differing, waiting = len(bridge["rows"]), len(bridge["disagreements"]), len(dossier.bridge_waiting)
        found = [] if waiting else Bridge.read(dossier.method, bridge, dossier.names).shifts
        shifts = {
            name: {
                what: ShiftReport(gained=one.gained, lost=one.lost)
                for what, one in zip(Counts._fields, pair, strict=True)
            }
            for name, pair in zip(dossier.names, found, strict=False)
        }
    elif not dossier.frozen and dossier.wanted.requests and (rows := dossier.candidacy.bridgepick_set.count()):
        differing = waiting = len(list(find_disagreements(dossier.wanted)))
    else:
        return None
    return BridgeReport(
        rows=rows, companions=COMPANIONS_A_ROW * rows, disagreements=differing, waiting=waiting, shifts=shifts
    )


def _tuning_warning(dossier: Dossier) -> Iterator[str]:
    if dossier.hand_picked:
        yield (
            f"{count(dossier.hand_picked, 'response was', 'responses were')} picked by hand and labelled before this "
            "prompt, facet and scope existed, so the judge may have been tuned on them. Each counts as an error if "
            "this judge or the judge of that time got it wrong. Fresh traffic avoids them."
        )


def _dimension(dossier: Dossier, name: str) -> DimensionReport:
    clusters = dossier.tally.dimensions[name].clusters
    return DimensionReport(
        scored=clusters.scored,
        unscored=dossier.tally.n - clusters.scored,
        flagged=clusters.flagged,
        design_effect=clusters.design_effect,
        saturated=dossier.soak.saturated.get(name),
        probes=dossier.probes.get(name),
        **dossier.rates[name],
    )
