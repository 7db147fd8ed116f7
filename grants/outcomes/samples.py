"""The labels that chance picked, each weighted by the number of responses that it stands for.

A draw counts up to its first unlabelled response, as a frame does at the gate. Skipping one would let reviewers, or
whoever chose some other response to label, shape the sample.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from itertools import groupby, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from django.db.models import F, Q

from certification.labels.index import LabelIndex
from certification.labels.spot_checks import DRAFT, RETRY
from certification.models import Candidacy, FrameRow, Route, SpotCheck
from certification.rules.truth import Source, failed_by_people, is_unchecked_failure, resolve
from certification.stats.outcomes import RETRIES, Stratum
from core.sql import one_of
from grants.models import Reflection
from grants.outcomes.calls import SurfaceCalls
from grants.outcomes.counting import Day, day_of
from grants.outcomes.drafts import Counts, JudgedDraft, added, first_draft_counts
from judges.models import Call, Identity, of_response

DRAWS = 2**63  # A response's place in the surface's random order is below this.


class Sampled(NamedTuple):
    day: Day  # Its first draft's.
    strata: list[Stratum]
    failed: bool | None  # None if there is no answer that can be used.
    weight: float


class Drawn(NamedTuple):
    call_id: int
    response_id: int
    check_failures: bool
    place: int = 0  # In the surface's random order. Only a frame's rows need it.


class Reach(NamedTuple):
    """The calls that a frame was drawn from, and the share of them that are labelled."""

    first_call: int
    last_call: int
    share: float


class RandomLabels:
    """One judge's frames and random spot checks. A cut voids no label here: its traffic was what it was."""

    def __init__(self, identity: Identity, surface: SurfaceCalls, days: Mapping[Day, Counts]) -> None:
        self.identity, self.surface = identity, surface
        self.arrivals: dict[date, Counts] = defaultdict(added)
        for day, counts in days.items():
            if day.fair and day.identity_id == identity.pk:
                self.arrivals[day.arrived] = added(self.arrivals[day.arrived], counts)
        self.frames, self.checks = list(_frames(identity)), {kind: _checks(identity, kind) for kind in (DRAFT, RETRY)}
        draws = [*self.frames, *self.checks[DRAFT], *self.checks[RETRY]]
        self.index = LabelIndex(identity.dimensions, {row.response_id for draw in draws for row in draw})

    def first_drafts(self) -> Iterator[Sampled]:
        """Weight each by its chance of being drawn. All draws follow one order, so that is the best of its chances."""
        framed, checked = [self._labelled(frame) for frame in self.frames], self._labelled_of(self.checks[DRAFT])
        reaches = [_reach(frame, labelled) for frame, labelled in zip(self.frames, framed, strict=True) if labelled]
        rows = checked | {row.call_id: row for labelled in framed for row in labelled}
        calls = [call for call in self._calls(rows) if call.fair]
        a_day = Counter(call.arrived for call in calls if call.id in checked)
        changes = _reflections([call.id for call in calls])
        for call in calls:
            counts = added(first_draft_counts(call), changes.get(call.id, {}))
            chances = [reach.share for reach in reaches if reach.first_call <= call.id <= reach.last_call]
            if counts["drawable"] or call.id in checked:
                chances.append(
                    a_day[call.arrived] / max(1, a_day[call.arrived], self.arrivals[call.arrived]["drawable"])
                )
            strata = [stratum for stratum in Stratum if counts[stratum] and stratum not in RETRIES]
            yield Sampled(day_of(call), strata, self._failed(rows[call.id]), 1 / max(chances))

    def delivered_retries(self) -> Iterator[Sampled]:
        """Leave out the checked retries that were not delivered, and share each day's deliveries among the rest."""
        rows = self._labelled_of(self.checks[RETRY])
        firsts = {call.id: call for call in self.surface.first_drafts_behind(self._calls(rows)) if call.fair}
        stored = Reflection.objects.filter(one_of("first_call_id", firsts)).values_list("first_call", "delivered_call")
        pairs = [(firsts[first], rows[delivered]) for first, delivered in stored if delivered in rows]
        pairs = [(first, row) for first, row in pairs if first.identity_id == self.identity.pk]
        a_day = Counter(first.arrived for first, _ in pairs)
        for first, row in pairs:
            weight = max(1, self.arrivals[first.arrived][Stratum.PASSED_RETRY] / a_day[first.arrived])
            yield Sampled(day_of(first), [Stratum.PASSED_RETRY], self._failed(row), weight)

    def _labelled(self, draw: Iterable[Drawn]) -> list[Drawn]:
        return list(takewhile(lambda row: not self.index.missing(row.response_id), draw))

    def _labelled_of(self, draws: Iterable[list[Drawn]]) -> dict[int, Drawn]:
        return {row.call_id: row for draw in draws for row in self._labelled(draw)}

    def _calls(self, ids: Collection[int]) -> list[JudgedDraft]:
        calls = self.surface.read(Call.objects.filter(one_of("id", ids)))
        return [call for call in calls if call.identity_id == self.identity.pk]

    def _failed(self, row: Drawn) -> bool | None:
        """Say whether reviewers failed it on any question. Disputes, imports and unchecked failures give no answer."""
        answers = []
        for dimension in self.identity.dimensions:
            given = [one for one in self.index.on(row.response_id, dimension.name) if one.source != Source.IMPORT]
            waits = row.check_failures and is_unchecked_failure(self.index.on(row.response_id, dimension.name))
            answers.append(None if waits else failed_by_people(resolve(given)))
        return True if True in answers else None if None in answers else False


def _frames(identity: Identity) -> Iterator[list[Drawn]]:
    """Give each draw for a frame of the judge's own live traffic. Other routes sample an earlier judge's."""
    own = Q(route=Route.FRAME) | Q(route="", frame_drawn_at=F("frozen_at"))
    for candidacy in Candidacy.objects.filter(own, cell=identity.cell_id, identity=identity).only("check_failures"):
        framed = FrameRow.objects.filter(candidacy=candidacy).order_by("position")
        rows = [
            Drawn(call, response, candidacy.check_failures, draw)
            for call, response, draw in framed.values_list("call", "response", of_response("draw"))
        ]
        # A frame that ran out was extended from newer traffic, and there the random order starts again.
        starts = [0, *(at for at, (last, row) in enumerate(pairwise(rows), 1) if row.place < last.place), len(rows)]
        yield from (rows[start:end] for start, end in pairwise(starts))


def _checks(identity: Identity, kind: str) -> list[list[Drawn]]:
    """Give each day's spot checks of one kind, in the order of their draw."""
    checks = SpotCheck.objects.filter(cell=identity.cell_id, candidacy__identity=identity, kind=kind).order_by("id")
    rows = checks.values_list("due_from", "call", "response", "candidacy__check_failures")
    return [[Drawn(*row[1:]) for row in day] for _, day in groupby(rows, itemgetter(0))]


def _reach(frame: list[Drawn], labelled: list[Drawn]) -> Reach:
    calls = [row.call_id for row in frame]
    return Reach(min(calls), max(calls), (labelled[-1].place + 1) / DRAWS)


def _reflections(first_calls: Collection[int]) -> dict[int, Counts]:
    return dict(Reflection.objects.filter(one_of("first_call_id", first_calls)).values_list("first_call", "counts"))
