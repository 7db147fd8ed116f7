"""Responses that a judge may have been tuned on: those labelled before its prompt, facet and scope existed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from django.db.models import Min, Q

from certification.evidence.calls import counting_calls, first_calls
from certification.models import BridgePick, Candidacy, FrameRow, Label, Outlier, SpotCheck
from certification.rules.truth import Source
from core.sql import one_of
from judges.models import Call, Identity, Use


class EarlierLabels:
    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.surface_id = candidacy, candidacy.cell.surface_id
        alike = Identity.objects.filter(cell__surface=self.surface_id, setup_digest=candidacy.identity.setup_digest)
        if candidacy.trained_on_labels:
            alike = alike.filter(pk=candidacy.identity_id)
        # In a dry run the identity is not stored, and so may not be among them.
        self.first_applied: datetime = alike.aggregate(at=Min("created_at"))["at"] or candidacy.identity.created_at
        self._labels = Label.objects.filter(surface=self.surface_id, created_at__lt=self.first_applied)
        self.labelled_at: dict[int, datetime] = dict(self._labels.values_list("response").annotate(Min("created_at")))

    @cached_property
    def left_out(self) -> set[int]:
        """The responses that the candidacy's method keeps out of its frame."""
        if not self.labelled_at:
            return set()
        return self.candidacy.method.left_out(labelled=set(self.labelled_at), drawn_at_random=self._drawn_at_random())

    @property
    def hand_picked(self) -> set[int]:
        return self.labelled_at.keys() - self.left_out

    def hand_picked_evidence(self) -> int:
        """Count the hand-picked responses that the frame may draw, and that an earlier judge had scored."""
        return len(self.verdicts_then(first_calls(self.candidacy, self.hand_picked, Use.EVIDENCE)))

    def _drawn_at_random(self) -> set[int]:
        checks = SpotCheck.objects.filter(one_of("response_id", self.labelled_at), kind="draft")
        drawn = set(checks.values_list("response_id", flat=True))
        for framed, rows in self._reviewed_prefixes():
            if self._covers_the_evidence(framed, max(rows.values())):
                drawn.update(rows)
        return drawn

    def _reviewed_prefixes(self) -> Iterator[tuple[Candidacy, dict[int, int]]]:
        """Give each earlier frame's rows as far as reviewers had been led, with their places in the random order.

        An imported label among them goes too. Keeping it would keep whatever its importer chose to label.
        """
        reviewed = set(self._labels.filter(source=Source.REVIEW).values_list("response_id", flat=True))
        reviewed -= self._queued_for_a_verdict()
        rows = FrameRow.objects.filter(one_of("response_id", self.labelled_at)).order_by("position")
        frames = defaultdict(list)
        for candidacy_id, *row in rows.values_list("candidacy_id", "position", "response_id", "response__draw"):
            frames[candidacy_id].append(row)
        for framed in Candidacy.objects.filter(pk__in=frames, frozen_at__lt=self.first_applied).only("frame_drawn_at"):
            unbroken = [row for _, row in takewhile(lambda pair: pair[0] == pair[1][0], enumerate(frames[framed.pk]))]
            reached = max((position + 1 for position, response, _ in unbroken if response in reviewed), default=0)
            if reached:
                yield framed, {response: draw for _, response, draw in unbroken[:reached]}

    def _queued_for_a_verdict(self) -> set[int]:
        """Find the labelled responses that any cell queued for what a judge made of them, and not by chance alone."""
        chosen = (
            Outlier.objects.all(),
            SpotCheck.objects.exclude(kind="draft"),
            BridgePick.objects.filter(is_row=False),
        )
        labelled = one_of("response_id", self.labelled_at)
        return {pk for picks in chosen for pk in picks.filter(labelled).values_list("response_id", flat=True)}

    def _covers_the_evidence(self, framed: Candidacy, last_draw: int) -> bool:
        """Say whether that frame's draw was random for this judge's traffic too, and not for a chosen part of it."""
        passed_over = counting_calls(self.candidacy, Use.EVIDENCE).filter(
            response__draw__lte=last_draw, response__first_seen__lt=framed.frame_drawn_at
        )
        return not passed_over.exclude(one_of("response_id", self.labelled_at)).exists()

    def verdicts_then(self, responses: Collection[int]) -> dict[int, dict[str, bool]]:
        """For those of the responses that were hand-picked, say what the judge of that time flagged."""
        picked = self.hand_picked.intersection(responses)
        # A withdrawn call stands where none has replaced it, or withdrawing would hide what the judge got wrong.
        calls = Call.with_withdrawn.filter(one_of("response_id", picked)).exclude(use__in=[Use.MISMATCH, Use.REPEAT])
        calls = calls.alias(withdrawn=Q(use=Use.WITHDRAWN)).order_by("withdrawn", "id")
        rows = list(calls.values_list("response_id", "identity_id", "scores")) if picked else []
        identities = Identity.objects.in_bulk({identity for _, identity, _ in rows})
        judges: dict[int, dict[Identity, dict[str, bool]]] = defaultdict(dict)
        for response, identity_id, scores in rows:
            identity = identities[identity_id]
            if identity.created_at <= self.labelled_at[response] and (
                flags := self._on_our_dimensions(identity, scores)
            ):
                judges[response].setdefault(identity, flags)
        return {response: said[self._judge_then(said)] for response, said in judges.items()}

    def _judge_then(self, identities: Collection[Identity]) -> Identity:
        """Choose the cell's own latest judge. A new cell stands in the place of the surface's first."""
        own = [identity for identity in identities if identity.cell_id == self.candidacy.cell_id]
        return max(own, key=lambda one: one.pk) if own else min(identities, key=lambda one: one.pk)

    def _on_our_dimensions(self, identity: Identity, scores: dict[str, object]) -> dict[str, bool]:
        """Match dimensions by name, since a reworded question is no reason to forget a mistake; nor is a new name."""
        flagged, theirs = identity.flagged(scores), {dimension.name for dimension in identity.dimensions}
        ours = {dimension.name for dimension in self.candidacy.identity.dimensions}
        flags = {name: name in flagged for name in ours & theirs}
        if identity.cell_id == self.candidacy.cell_id and (dropped := theirs - ours):
            flags |= dict.fromkeys(ours - theirs, not dropped.isdisjoint(flagged))
        return dict(sorted(flags.items()))


def lacks_hand_picked(framed: Candidacy) -> bool:
    """Say whether an older method left rows out of this frame which today's would keep in."""
    today = Candidacy(cell=framed.cell, identity=framed.identity)
    return framed.method is not today.method and EarlierLabels(today).hand_picked_evidence() > 0
