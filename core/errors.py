"""The one kind of error that users see, whether by route, page or command."""

from typing import Any


class Refusal(Exception):
    """A request that cannot be met. `code` is stable; `detail` names the cause and the way out."""

    status = 400

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.code = code
        # Details quote bad input, which may not be encodable.
        self.detail = detail.encode(errors="backslashreplace").decode()
        self.extra = extra


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413
