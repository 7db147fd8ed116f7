"""Building a candidacy's bridge when its soak is approved, and reading it back with its labels."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from certification.evidence.wanted import Wanted
from certification.labels.index import LabelIndex
from certification.models import BridgePick, Candidacy, Label, Purpose, Route
from certification.rules.bridge import BridgeDocument, Disagreement, is_cheaper_than_a_frame
from certification.rules.counting import CountedRow, bars_of
from certification.stats.bridge import COMPANIONS_A_ROW
from core.ledger.writing import SYSTEM, record
from core.sql import one_of
from judges.models import Call, Identity


class BridgedCall(NamedTuple):
    response_id: int
    call_id: int
    drawn_for_id: int
    is_row: bool
    flagged: list[str]
    dimensions: list[str]
    group: str
    earlier: dict[str, bool] | None
    may_gain: bool
    digest: str


def bridge_picks(candidacy: Candidacy) -> list[BridgedCall]:
    """Load the rows and the disagreements of a candidacy that took the bridge."""
    if candidacy.route != Route.BRIDGE:
        return []
    picks = candidacy.bridgepick_set.order_by("id").values_list(*BridgedCall._fields[:-1], "response__digest")
    return [BridgedCall(*pick) for pick in picks]


def find_disagreements(wanted: Wanted) -> Iterator[BridgePick]:
    """Compare the two judges on each scored companion, on the questions that both were asked. None is saved."""
    candidacy, companions = wanted.candidacy, wanted.of(Purpose.COMPANION)
    calls = Call.objects.filter(one_of("id", [one.call_id for one in companions])).order_by("id")
    before = list(calls.values_list("response_id", "identity_id", "scores", "group"))
    judges = Identity.objects.in_bulk({judge for _, judge, _, _ in before})
    labels = Label.objects.filter(one_of("response_id", [one.response_id for one in companions]))
    known = set(labels.filter(created_at__lt=candidacy.identity.created_at).values_list("response_id", flat=True))
    asked = {dimension.question_digest for dimension in candidacy.identity.dimensions}
    for response, judge, scores, group in before:
        if (verdict := wanted.verdicts.get(response)) is None:
            continue
        old, new = judges[judge].flagged(scores), candidacy.identity.flagged(verdict.scores)
        shared = (dimension.name for dimension in judges[judge].dimensions if dimension.question_digest in asked)
        if differing := [name for name in shared if (name in old) != (name in new)]:
            yield BridgePick(
                candidacy=candidacy,
                drawn_for=candidacy,
                is_row=False,
                response_id=response,
                call_id=verdict.call_id,
                flagged=[name for name in new if name in differing],
                dimensions=differing,
                group=group,
                # It may have been tuned on a known label. And spot checks skip errors, so they hold none to mend.
                may_gain=response not in known and all(name in scores for name in differing),
            )


def bridge_is_cheaper(wanted: Wanted) -> bool:
    """Say whether there is a whole bridge, and it should take fewer labels than a plain frame."""
    candidacy = wanted.candidacy
    rows = list(candidacy.bridgepick_set.values_list("dimensions", flat=True))
    if not rows or not wanted.complete:
        return False
    tallies = wanted.tally.dimensions
    return is_cheaper_than_a_frame(
        len(list(find_disagreements(wanted))),
        rows=[sum(name in shared for shared in rows) for name in tallies],
        flagged_shares=[tally.clusters.flagged / wanted.tally.n for tally in tallies.values()],
        bars=bars_of(candidacy.terms.policy),
    )


def build_bridge(wanted: Wanted) -> None:
    """Store the disagreements, and record the bridge."""
    candidacy, disagreements = wanted.candidacy, list(find_disagreements(wanted))
    rows = list(candidacy.bridgepick_set.order_by("id").values_list("response__digest", "drawn_for_id"))
    BridgePick.objects.bulk_create(disagreements)
    record(
        "bridge.drawn",
        actor=SYSTEM,
        subject=candidacy.cell.name,
        candidacy=candidacy.pk,
        rows=[{"response": response, "candidacy": drawn_for} for response, drawn_for in rows],
        companions=[verdict.digest for verdict in wanted.scored(Purpose.COMPANION)],
        disagreements=[wanted.verdicts[pick.response_id].digest for pick in disagreements],
    )


def bridge_document(picks: list[BridgedCall], labels: LabelIndex, number_of: Callable[[str], int]) -> BridgeDocument:
    """State the bridge with its labels as they are now."""
    rows, disagreements = [], []
    for pick in picks:
        resolved = labels.resolved(pick.response_id)
        stated: dict[str, Any] = {"response": pick.digest, "flagged": pick.flagged}
        stated |= {"labels": {name: resolved[name] for name in pick.dimensions}}
        stated |= {"group": number_of(pick.group)} if pick.group else {}
        if pick.is_row:
            rows.append(cast(CountedRow, stated | ({"earlier": pick.earlier} if pick.earlier else {})))
        else:
            disagreements.append(cast(Disagreement, stated | {"may_gain": pick.may_gain}))
    return BridgeDocument(rows=rows, companions=COMPANIONS_A_ROW * len(rows), disagreements=disagreements)
