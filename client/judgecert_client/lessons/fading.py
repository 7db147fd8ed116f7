"""What a lesson is, and how one job changes it. A lesson holds names and numbers, and never anyone's text."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

FIRST_CONFIDENCE = 0.6
RISE = 0.1  # The share of the way to 1 that confidence goes when the slip stays away.
FALL = 0.3  # The share of it that is lost when the slip comes anyway.
DROP_BELOW = 0.25
# Jobs for which a dropped lesson cannot be learnt again. Its slip is common, so it would be back at once.
REST = 50
MEMORY = 0.97  # What one job leaves of a slip's recent count: half after 23 jobs.


@dataclass(frozen=True)
class Slip:
    """A way to be sent back: failing a code check, or a dimension of a cell under one grant."""

    name: str
    cell: str | None = None
    grant: str | None = None


@dataclass(frozen=True)
class Lesson:
    slip: Slip
    confidence: float = FIRST_CONFIDENCE
    recent: float = 1.0  # How often the slip was made, with older times counting less.
    rest: int = 0  # Above 0, it has been dropped, and is forgotten after this many jobs.


@dataclass(frozen=True, kw_only=True)
class Experience:
    """What one job showed."""

    applied: Collection[Slip] = ()  # Their lessons were handed to the producer.
    made: Collection[Slip] = ()
    avoided: Collection[Slip] = ()  # A slip that nothing looked for is neither made nor avoided.
    fixed: Collection[Slip] = ()  # Sent back, and the retry passed.
    ended: Collection[Slip] = ()  # Their grants are over.


def most_useful_first(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Order the lessons that have not been dropped.

    Confidence alone would not do: the lesson for a slip that nobody makes any more is never wrong, and would keep
    its place for ever.
    """
    kept = (lesson for lesson in lessons if not lesson.rest)
    return sorted(kept, key=lambda lesson: (lesson.confidence * lesson.recent, lesson.confidence), reverse=True)


def after_job(lessons: Collection[Lesson], job: Experience, drop_below: float = DROP_BELOW) -> list[Lesson]:
    known = {lesson.slip for lesson in lessons}
    return [*_aged(lessons, job, drop_below), *(Lesson(slip) for slip in job.fixed if slip not in known)]


def _aged(lessons: Iterable[Lesson], job: Experience, drop_below: float) -> Iterator[Lesson]:
    for lesson in lessons:
        if lesson.slip in job.ended or lesson.rest == 1:
            continue
        if lesson.rest:
            yield replace(lesson, rest=lesson.rest - 1)
            continue
        confidence, made = _confidence_after(lesson, job), lesson.slip in job.made or lesson.slip in job.fixed
        yield Lesson(lesson.slip, confidence, MEMORY * lesson.recent + made, REST if confidence < drop_below else 0)


def _confidence_after(lesson: Lesson, job: Experience) -> float:
    if lesson.slip in job.applied and lesson.slip in job.made:
        return lesson.confidence * (1 - FALL)
    if lesson.slip in job.applied and lesson.slip in job.avoided:
        return lesson.confidence + RISE * (1 - lesson.confidence)
    return lesson.confidence
