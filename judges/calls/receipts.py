"""What became of a batch of calls."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel

from core.errors import Refusal
from judges.calls.storage import NewCall
from judges.models import Cell

MOST_NOTICES = 100


class Rejection(BaseModel):
    index: int
    code: str
    detail: str


class Notice(BaseModel):
    code: str
    cell: str
    calls: int
    detail: str


class Receipt(BaseModel):
    accepted: int
    duplicates: int
    rejected: list[Rejection]
    warnings: list[Notice]


@dataclass
class Batch:
    """Filled in while a batch is recorded. Calls are known by their index in it."""

    new: dict[int, NewCall] = field(default_factory=dict)
    duplicates: dict[int, int] = field(default_factory=dict)  # To the stored call's id; 0 if it is in this batch.
    cells: dict[str, Cell] = field(default_factory=dict)
    refusals: dict[int, Refusal] = field(default_factory=dict)
    notices: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    def warn(self, cell: str, code: str, detail: str) -> None:
        self.notices[code, cell, detail] += 1

    def receipt(self) -> Receipt:
        return Receipt(
            accepted=len(self.new),
            duplicates=len(self.duplicates),
            rejected=[Rejection(index=i, code=r.code, detail=r.detail) for i, r in sorted(self.refusals.items())],
            warnings=[
                Notice(code=code, cell=cell, calls=calls, detail=detail)
                for (code, cell, detail), calls in self.notices.most_common(MOST_NOTICES)
            ],
        )
