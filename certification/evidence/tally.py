"""Running counts over a candidacy's calls, so that new calls cost the same however many came before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from pydantic import BaseModel

from certification.evidence.calls import counting_calls, counts_for
from certification.models import Candidacy, GroupTally
from certification.stats.soak import Clusters, step_of
from core import sql
from core.canonical import quick_json
from judges.contracts.schema import Dimension
from judges.models import Call, Identity, Use
from judges.scales import NumberScale, Score, as_text

CHUNK = 2000
UNSEEN_SHARE = 0.02  # Of a soak, that may have come in while its approver was reading.
MOST_SLICES = 40  # Beyond this, further tags, tag values and producers are counted together.
OTHER = "(other)"


class DimensionTally(BaseModel):
    clusters: Clusters = Clusters()
    scores: Counter[str] = Counter()  # A number is counted by its step along the scale.


class Tally(BaseModel):
    last_call_id: int = 0
    replayed: bool = False  # Whether it counts scores on wanted responses, in place of the judge's own live calls.
    n: int = 0
    group_squares: int = 0
    dimensions: dict[str, DimensionTally]
    days: Counter[str] = Counter()
    producers: Counter[str] = Counter()
    lengths: Counter[int] = Counter()  # By the number of binary digits in the length.
    tags: dict[str, Counter[str]] = {}
    uses: Counter[str] = Counter()
    repeats: Counter[str] = Counter()
    repeats_agreed: Counter[str] = Counter()


class TalliedCall(NamedTuple):
    id: int
    use: str
    response_id: int
    scores: dict[str, Score]
    group: str
    at: datetime
    metadata: dict[str, Any]
    length: int


def empty_tally(identity: Identity) -> Tally:
    return Tally(dimensions={dimension.name: DimensionTally() for dimension in identity.dimensions})


def live_tally(candidacy: Candidacy) -> Tally:
    return Tally.model_validate(candidacy.tally) if candidacy.tally else empty_tally(candidacy.identity)


class Chunk(NamedTuple):
    """A candidacy's counts after some more of its calls, not yet stored."""

    candidacy_id: int
    tally: dict[str, Any]
    groups: list[tuple[int, str, str]]  # The columns of GroupTally.
    is_full: bool

    def store(self) -> None:
        """The cell is locked, and nobody else has counted these calls."""
        Candidacy.objects.filter(pk=self.candidacy_id).update(tally=self.tally)
        if names := [name for _, name, _ in self.groups]:
            GroupTally.objects.filter(sql.one_of('"group"', names), candidacy=self.candidacy_id).delete()
            sql.insert(GroupTally._meta.db_table, ("candidacy_id", "group", "counts"), self.groups, many=True)


def uncounted_calls(candidacy: Candidacy) -> QuerySet[Call]:
    counted = candidacy.tally["last_call_id"] if candidacy.tally else 0
    return Call.objects.filter(counts_for(candidacy, after=counted)).order_by("id")


def count_chunk(candidacy: Candidacy) -> Chunk:
    """Count the next calls. It needs no lock: their ids follow commit order, so none can yet appear among them."""
    tally, identity = live_tally(candidacy), candidacy.identity
    rows = list(tallied(uncounted_calls(candidacy)[:CHUNK]))
    tally.last_call_id = rows[-1].id if rows else tally.last_call_id
    tally.uses.update(row.use for row in rows)
    evidence = [row for row in rows if row.use == Use.EVIDENCE]
    stored = GroupTally.objects.filter(candidacy=candidacy, group__in={row.group for row in evidence} - {""})
    groups: dict[str, Counter[str]] = defaultdict(Counter, {row.group: Counter(row.counts) for row in stored})
    _count_evidence(tally, identity, evidence, groups)
    _count_repeats(tally, identity, [row for row in rows if row.use == Use.REPEAT])
    counts = [(candidacy.pk, name, quick_json(one)) for name, one in groups.items()]
    return Chunk(candidacy.pk, tally.model_dump(mode="json"), counts, is_full=len(rows) == CHUNK)


def tallied(calls: QuerySet[Call]) -> Iterator[TalliedCall]:
    return (
        TalliedCall(*row) for row in calls.values_list(*TalliedCall._fields[:-1], "response__length").iterator(CHUNK)
    )


def tally_of(identity: Identity, evidence: Iterable[TalliedCall]) -> Tally:
    """Count these calls afresh, and store nothing."""
    tally = empty_tally(identity)
    _count_evidence(tally, identity, evidence, defaultdict(Counter))
    return tally


def tally_through(candidacy: Candidacy, last_call_id: int) -> Tally:
    """Give the soak as it was at that call, unless so few have come since that it makes no odds."""
    evidence, live = counting_calls(candidacy, Use.EVIDENCE), live_tally(candidacy)
    evidence = evidence.filter(id__lte=live.last_call_id)
    if evidence.filter(counts_for(candidacy, after=last_call_id)).count() <= UNSEEN_SHARE * live.n:
        return live
    tally = tally_of(candidacy.identity, tallied(evidence.filter(id__lte=last_call_id)))
    return tally.model_copy(update={"last_call_id": last_call_id})


def _count_evidence(
    tally: Tally, identity: Identity, rows: Iterable[TalliedCall], groups: dict[str, Counter[str]]
) -> None:
    counted = squares = 0
    for row in rows:
        group: dict[str, int] = groups[row.group] if row.group else defaultdict(int)
        counted += 1
        squares += 2 * group["size"] + 1
        group["size"] += 1
        for dimension in identity.dimensions:
            if dimension.name in row.scores:
                _count_score(tally.dimensions[dimension.name], dimension, row.scores[dimension.name], group)
        _count_breadth(tally, row)
    tally.n += counted
    tally.group_squares += squares


def _count_score(tally: DimensionTally, dimension: Dimension, score: Score, group: dict[str, int]) -> None:
    scale, scored, flagged = dimension.scale, f"scored {dimension.name}", f"flagged {dimension.name}"
    fails = scale.fails(score)
    tally.clusters.add(flagged=fails, group_scored=group[scored], group_flagged=group[flagged])
    group[scored] += 1
    group[flagged] += fails
    on_scale = step_of(float(score), scale.min, scale.max) if isinstance(scale, NumberScale) else score
    tally.scores[as_text(on_scale)] += 1


def _count_breadth(tally: Tally, row: TalliedCall) -> None:
    tally.days[row.at.date().isoformat()] += 1
    tally.lengths[row.length.bit_length()] += 1
    if producer := row.metadata.get("producer"):
        _count_slice(tally.producers, producer)
    for name, value in row.metadata.get("tags", {}).items():
        if name in tally.tags or len(tally.tags) < MOST_SLICES:
            _count_slice(tally.tags.setdefault(name, Counter()), value[:100])


def _count_slice(slices: Counter[str], value: str) -> None:
    slices[value if value in slices or len(slices) < MOST_SLICES else OTHER] += 1


def _count_repeats(tally: Tally, identity: Identity, rows: list[TalliedCall]) -> None:
    """Compare each repeat's verdicts with those of the first call on its response."""
    firsts = Call.objects.filter(response_id__in={row.response_id for row in rows}, use=Use.EVIDENCE)
    first = {
        r: scores for r, i, scores in firsts.values_list("response_id", "identity_id", "scores") if i == identity.pk
    }
    for row in rows:
        for dimension in identity.dimensions:
            name, fails = dimension.name, dimension.scale.fails
            if name in row.scores and name in first[row.response_id]:
                tally.repeats[name] += 1
                tally.repeats_agreed[name] += fails(row.scores[name]) == fails(first[row.response_id][name])
