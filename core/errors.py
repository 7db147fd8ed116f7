"""The one kind of error that users see, whether by route, page or command."""

from collections.abc import Iterator
from typing import Any


class Refusal(Exception):
    """A request that cannot be met. `code` is stable; `detail` names the cause and the way out.

    A way out that only the command line offers is given as `hint`, so that a page can show the `cause` without it.
    """

    status = 400

    def __init__(self, code: str, detail: str, *, hint: str = "", **extra: Any) -> None:
        detail = f"{detail} {hint}" if hint else detail
        super().__init__(detail)
        self.code = code
        # Details quote bad input, which may not be encodable.
        self.detail, self.hint = (text.encode(errors="backslashreplace").decode() for text in (detail, hint))
        self.extra = extra

    @property
    def cause(self) -> str:
        return self.detail.replace(f" {self.hint}", "") if self.hint else self.detail


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and then those that libraries wrapped in it."""
    while error:
        yield error
        error = error.__cause__ or error.__context__
