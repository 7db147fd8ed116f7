"""How an offline check says that an export cannot be believed."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from core.prose import shorten


class Fault(Exception):
    def __init__(self, detail: str, place: str = "") -> None:
        super().__init__(detail)
        self.detail, self.place = detail, place


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


@contextmanager
def checking(place: str) -> Iterator[None]:
    """Give faults their place. A file can hold anything, so whatever a check chokes on is a fault too."""
    try:
        yield
    except Fault as fault:
        fault.place = fault.place or place
        raise
    except ValidationError as error:
        first = error.errors()[0]
        raise Fault(f"It is malformed: {'.'.join(map(str, first['loc']))}: {first['msg']}.", place) from error
    except KeyError as error:
        raise Fault(f"It is malformed: {shorten(str(error))} is missing or unknown.", place) from error
    except (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise Fault(f"It is malformed: {shorten(str(error), 200)}.", place) from error
