"""Reading from a compressed file without letting a small one fill the memory."""

import io
from typing import IO, AnyStr

from core.errors import Refusal

LEAST_ROOM = 2**26
USUAL_EXPANSION = 30
ROOM_FOR_A_VALUE = 16


def room_for(size: int) -> int:
    """Give the most that is held at once of a file of this size on disk. No uncompressed file reaches it."""
    return max(LEAST_ROOM, USUAL_EXPANSION * size)


def whole(stream: IO[AnyStr], room: int) -> AnyStr:
    return _within(stream.read(room + 1), room)


def few_enough_values(text: str, room: int) -> str:
    """Once parsed, a cell or an empty list fills many times the characters that it was written in."""
    most = room // ROOM_FOR_A_VALUE
    if len(text) > most and sum(map(text.count, ",;|\t[{")) > most:
        detail = f"The file unpacks to a line or document of over {most:,} values. If it should, unpack it first."
        raise Refusal("unreadable_file", detail)
    return text


class BoundedText(io.TextIOWrapper):
    """Text whose lines, and whose rest when it is read whole, must fit in `room`."""

    def __init__(self, stream: IO[bytes], encoding: str, room: int) -> None:
        # Line ends are unified inside cells too, so that a response is the same however it was saved.
        super().__init__(stream, encoding, newline=None)
        self.room = room

    def read(self, size: int | None = -1, /) -> str:
        return self._checked(super().read(self.room + 1 if size in (None, -1) else size))

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._checked(super().readline(self.room + 1 if size == -1 else size))

    def _checked(self, text: str) -> str:
        return few_enough_values(_within(text, self.room), self.room)


def _within(part: AnyStr, room: int) -> AnyStr:
    if len(part) > room:
        detail = f"The file unpacks to a line or document of over {room // 2**20:,} MiB. If it should, unpack it first."
        raise Refusal("unreadable_file", detail)
    return part
