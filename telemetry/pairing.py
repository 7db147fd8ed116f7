"""Setting a score beside its text and its cell, and making a call of the scores on one response."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from core.canonical import compact
from judges.cells import cells
from judges.contracts.routing import dimensions_by_name, mapped_cells, service_routes
from judges.models import Cell
from judges.scales import BOOLEANS, NumberScale, Scale, as_text, folded
from telemetry.models import Score, Text
from telemetry.outcomes import Verdict
from telemetry.records import Attributes

NESTED = {"tags": 1, "checks": 1, "probe": 1, "usage": 2}  # How many dots in an attribute's name are levels.


class Directory:
    """The cells that parts can name, and what their senders do, each read once."""

    def __init__(self) -> None:
        self._named: dict[str, Cell | None] = {}
        self._sends_spans: dict[str, bool] = {}

    def sends_spans(self, sender: str) -> bool:
        if sender not in self._sends_spans:
            self._sends_spans[sender] = Text.objects.filter(sender=sender, is_span=True).exists()
        return self._sends_spans[sender]

    def named(self, name: str) -> Cell | None:
        if name not in self._named:
            self._named[name] = cells().filter(name=name).first() if name.isprintable() else None
        return self._named[name]

    @cached_property
    def routes(self) -> dict[tuple[str, str], Cell]:
        return service_routes(mapped_cells())

    @cached_property
    def services(self) -> set[str]:
        return {service for service, _ in self.routes}


class Texts:
    """Texts by each of their keys, oldest first."""

    def __init__(self, texts: Iterable[Text]) -> None:
        self._by_key: dict[str, list[Text]] = defaultdict(list)
        for text in texts:
            for key in text.keys:
                self._by_key[key].append(text)

    def of(self, score: Score, *, cell: Cell | None = None) -> list[Text]:
        """Find what was said of the response that a score judges, by senders that may write to `cell`.

        A response's id outranks the span that an event was emitted under, which may be the evaluator's own.
        """

        def under(key: str) -> list[Text]:
            return [one for one in self._by_key.get(key, ()) if not cell or one.token_scope.covers(cell.name)]

        def whole(text: Text) -> list[Text]:
            return under(text.span_key) or [text]

        own = [part for text in under(score.span_key)[:1] for part in whole(text)]
        if not score.response_key or any(text.response_key == score.response_key for text in own):
            return own
        own = [] if any(text.response_key for text in own) else own
        named = under(score.response_key)
        named = [text for text in named if text.trace_id == score.trace_id] or named
        answers = [text for text in named if text.output_digest]
        if not named or len({text.output_digest for text in answers}) > 1:  # Some servers' ids are not unique.
            return own
        return [*whole((answers or named)[0]), *(text for text in own if not text.output_digest)]


@dataclass
class Pairing:
    """A score, with all that is known of it so far."""

    score: Score
    texts: list[Text]
    directory: Directory

    @cached_property
    def fields(self) -> Attributes:
        """Its call's fields: from the event, else its span, else the event's resource, else the span's."""
        bodies = [self.score.body, *(text.body for text in self.texts)]
        return _first_of(body[level] for level in ("fields", "resource") for body in bodies)

    @cached_property
    def cell(self) -> Cell | None:
        if "cell" in self.fields:
            return self.directory.named(as_text(self.fields["cell"]))
        services = (part.body["service"] for part in (self.score, *self.texts))
        return next(filter(None, (self.directory.routes.get((service, self.name)) for service in services)), None)

    @property
    def cell_name(self) -> str:
        return self.cell.name if self.cell else ""

    @property
    def name(self) -> str:
        return folded(self.score.body["name"])

    @cached_property
    def dimension(self) -> str | None:
        return dimensions_by_name(self.cell).get(self.name) if self.cell else None

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return {one.name: one.scale for one in self.cell.identity.dimensions} if self.cell else {}

    @cached_property
    def value(self) -> Any:
        """The score as its call will hold it: the number or the label, whichever its dimension can read."""
        body, scale = self.score.body, self.scales.get(self.dimension or "")
        if body.get("error"):
            return f"error: {as_text(body['error'])}"
        number = body.get("score")
        number = int(number) if isinstance(number, float) and number.is_integer() else number
        order = (number, body.get("label")) if isinstance(scale, NumberScale) else (body.get("label"), number)
        given = [raw for raw in order if raw is not None] or [None]
        return next((raw for raw in given if scale and scale.read(raw) is not None), given[0])

    @property
    def verdict(self) -> Verdict:
        scale = self.scales.get(self.dimension or "")
        if scale is None or (read := scale.read(self.value)) is None:
            return Verdict.UNSCORED
        return Verdict.FLAGGED if scale.fails(read) else Verdict.PASSED

    @property
    def is_evidence(self) -> bool:
        """Whether nothing says that it is other than a live score by the cell's judge."""
        if BOOLEANS.get(folded(self.fields.get("picked", False))):  # A resource from the environment has only text.
            return False
        expected = {"mode": "live", "model": self.cell.identity.model} if self.cell else {}
        return bool(expected) and all(self.fields.get(name, value) == value for name, value in expected.items())

    @property
    def has_text(self) -> bool:
        return "output" in self.fields or "url" in self.fields

    @property
    def has_span(self) -> bool:
        """Whether no span is still to come that could change its fields."""
        is_whole = any(name in self.score.body["fields"] for name in ("output", "url"))
        # Logs usually outrun spans, and the span may say that the draft was picked, or is a retry.
        if is_whole and not (self.score.span_key and self.directory.sends_spans(self.score.sender)):
            return True
        return any(text.is_span or not text.span_key for text in self.texts)

    @property
    def subject(self) -> str:
        """The judged response's key. It is the call's id, unless judgecert.id gives one."""
        if text := next((text for text in self.texts if text.output_digest), None):
            return text.span_key or text.response_key
        return self.score.response_key or self.score.span_key

    @property
    def call_key(self) -> str:
        """What the scores of one call have in common."""
        claim = [self.fields.get(name) for name in ("id", "output", "model", "fingerprint")]
        return compact([self.cell_name, self.subject, claim])


def pair(score: Score, texts: Texts, directory: Directory) -> Pairing:
    """Pair a score with its texts, less any whose sender's token does not cover the cell that they lead to."""
    found = Pairing(score, texts.of(score), directory)
    while found.cell and not all(text.token_scope.covers(found.cell.name) for text in found.texts):
        allowed = [text for text in texts.of(score, cell=found.cell) if text in found.texts]
        found = Pairing(score, allowed, directory)
    return found


def make_call(scored: Sequence[Pairing]) -> dict[str, Any]:
    """Make one call of the scores on one response, one for each dimension."""
    first, bodies = scored[0], {one.dimension: one.score.body for one in sorted(scored, key=lambda one: one.name)}
    said = {name: as_text(body["explanation"]) for name, body in bodies.items() if body["explanation"]}
    critique = "\n\n".join(f"{name}: {text}" if len(first.scales) > 1 else text for name, text in said.items())
    traces = [part.trace_id for one in scored for part in (*one.texts, one.score)]
    found = {
        "id": first.subject,
        "trace_id": next(filter(None, traces), None),
        "critique": critique or None,
        "at": min(filter(None, (body["at"] for body in bodies.values())), default=None),
        # An error leaves every dimension unscored, so one that failed alone must not hide another's flag.
        "error": first.score.body["error"] if all(body["error"] for body in bodies.values()) else None,
    }
    scores = {one.dimension: one.value for one in scored}
    given = _nested(_first_of(one.fields for one in scored))
    return found | given | {"cell": first.cell_name, "scores": scores}


def _first_of(levels: Iterable[Attributes]) -> Attributes:
    merged: Attributes = {}
    for level in levels:
        merged = level | merged
    return merged


def _nested(fields: Attributes) -> Attributes:
    """Turn names such as `tags.lang` into the mappings of a call. One that was given whole outranks its parts."""
    nested: Attributes = {}
    for name, value in fields.items():
        *path, last = name.split(".", NESTED.get(name.partition(".")[0], 0))
        if not any(".".join(path[: depth + 1]) in fields for depth in range(len(path))):
            place = nested
            for step in path:
                place = place.setdefault(step, {})
            place[last] = value
    return nested
