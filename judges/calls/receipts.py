"""What became of a batch of calls."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel

from core.errors import Refusal
from judges.calls.storage import NewCall
from judges.models import Cell

MOST_NOTICES = 100


class Loss(StrEnum):
    """The most that a cell lost to a mismatched call. Each is the code of a warning."""

    GRANT = "grant_revoked"
    CERTIFICATE = "certificate_withdrawn"
    APPROVAL = "approval_withdrawn"

    def describe(self, *, done: bool) -> str:
        verb, past, what = {
            Loss.GRANT: ("revoke", "revoked", "grant"),
            Loss.CERTIFICATE: ("withdraw", "withdrew", "certificate"),
            Loss.APPROVAL: ("withdraw", "withdrew", "soak approval"),
        }[self]
        return (
            f"A live call that is not from the contract's judge {past if done else f'would {verb}'} the cell's {what}. "
            "Its calls and labels are kept, but an approver must approve the soak again, and sign."
        )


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
    losses: dict[str, Loss] = field(default_factory=dict)  # By the cell's name.

    def warn(self, cell: str, code: str, detail: str, *, calls: int = 1) -> None:
        self.notices[code, cell, detail] += calls

    def rejections(self) -> list[Rejection]:
        return [
            Rejection(index=index, code=one.code, detail=one.detail) for index, one in sorted(self.refusals.items())
        ]

    def warnings(self) -> list[Notice]:
        commonest = self.notices.most_common(MOST_NOTICES) if self.notices else []
        return [
            *(Notice(code=code, cell=cell, calls=calls, detail=detail) for (code, cell, detail), calls in commonest),
            *(
                Notice(code=loss, cell=cell, calls=1, detail=loss.describe(done=True))
                for cell, loss in self.losses.items()
            ),
        ]

    def receipt(self) -> Receipt:
        return Receipt(
            accepted=len(self.new),
            duplicates=len(self.duplicates),
            rejected=self.rejections(),
            warnings=self.warnings(),
        )
