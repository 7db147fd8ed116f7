"""Reading the soak's figures, and its warnings, off a tally."""

from certification.evidence.tally import DimensionTally, Tally
from certification.rules.gate import Soak
from certification.rules.methods import Method
from certification.stats import soak as stats
from judges.contracts.schema import Dimension, Policy
from judges.models import Identity
from judges.scales import NumberScale

LABELS_A_GROUP = 2.5  # Past this, in alike groups, benchmarks.statistics no longer finds the risk within 5%.


def measure_soak(tally: Tally, identity: Identity, policy: Policy, *, at_least: int = 0) -> Soak:
    """Each figure is the worst dimension's. `at_least` is the N that an approver asked for."""
    clusters = [dimension.clusters for dimension in tally.dimensions.values()]
    required = max(stats.required_n(policy.soak_margin), at_least)
    effective = min(cluster.effective_n for cluster in clusters)
    saturated = {
        dimension.name: where
        for dimension in identity.dimensions
        if effective >= required and (where := _saturation(dimension, tally.dimensions[dimension.name], policy))
    }
    return Soak(
        n=tally.n,
        effective_n=effective,
        required_n=required,
        effective_groups=stats.effective_groups(tally.n, tally.group_squares),
        days=len(tally.days),
        unscored_share=max(tally.n - cluster.scored for cluster in clusters) / max(1, tally.n),
        saturated=saturated,
    )


def soak_warnings(tally: Tally, identity: Identity, policy: Policy, method: Method) -> list[str]:
    warnings = []
    for dimension in identity.dimensions:
        counts = tally.dimensions[dimension.name]
        at_mark, anywhere = _pile_ups(dimension, counts)
        if counts.clusters.scored >= method.min_groups and anywhere > policy.max_pile_up >= at_mark:
            warnings.append(f"{anywhere:.0%} of the scores for {dimension.name!r} lie within a tenth of the scale.")
    groups = stats.effective_groups(tally.n, tally.group_squares)
    alike = max(dimension.clusters.design_effect for dimension in tally.dimensions.values())
    if groups >= method.min_groups and may_exceed_risk(method, alike, groups, labels=min(tally.n, policy.max_labels)):
        warnings.append(
            f"The calls come in few, alike groups (about {groups:,.0f}). The bounds hold for these groups; for new "
            "ones, a long review can carry more than the 5% risk. A soak with more groups mends that."
        )
    if tally.producers[identity.model]:
        warnings.append("The judge's model is also a producer's, which pushes it to agree.")
    return warnings


def may_exceed_risk(method: Method, design_effect: float, groups: float, *, labels: int) -> bool:
    return design_effect >= method.risky_design_effect and labels > LABELS_A_GROUP * groups


def _saturation(dimension: Dimension, tally: DimensionTally, policy: Policy) -> stats.Where | None:
    return stats.saturation(
        scored=tally.clusters.scored,
        flagged=tally.clusters.flagged,
        pile_at_mark=_pile_ups(dimension, tally)[0],
        min_verdict_share=policy.min_verdict_share,
        max_pile_up=policy.max_pile_up,
    )


def _pile_ups(dimension: Dimension, tally: DimensionTally) -> tuple[float, float]:
    scale = dimension.scale
    if not isinstance(scale, NumberScale):
        return 0.0, 0.0
    steps = {int(step): times for step, times in tally.scores.items()}
    return stats.pile_ups(steps, stats.step_of(scale.mark, scale.min, scale.max))
