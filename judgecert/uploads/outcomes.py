"""What an import would do, or did."""

from typing import Literal

from pydantic import BaseModel

from certification.analysis.preview import Preview
from certification.imports.storing import ImportedLabels
from core.prose import count, listing
from judges.calls.receipts import Loss
from judges.contracts.schema import Policy
from judges.importers.importing import Imported

WARNING = "warning: "  # How a remark on a file starts, if it is one.


class Part(BaseModel):
    """One cell's calls, or the file's labels."""

    kind: Literal["calls", "labels"]
    cell: str
    summary: str
    counts: dict[str, int]
    refused: list[str]
    remarks: list[str]
    warnings: list[str]
    stakes: list[str] = []  # What any cell loses by it.
    loss: Loss | None = None
    import_id: int | None
    repeats: int | None = None  # An import of the same file, which read it otherwise.


class Outcome(BaseModel):
    created: list[str] = []  # Cells.
    warnings: list[str] = []  # About their contract.
    parts: list[Part] = []
    preview: Preview | None = None
    policy: Policy | None = None  # That the preview was held to.

    @property
    def stakes(self) -> list[str]:
        return [stake for part in self.parts for stake in part.stakes]

    @property
    def would_store(self) -> bool:
        return any(part.counts["new"] for part in self.parts)

    @property
    def repeats(self) -> bool:
        return any(part.repeats for part in self.parts)

    @property
    def effect(self) -> object:
        """What an operator agrees to. Remarks are left out, since reviewers' work moves their figures."""
        return self.created, [(part.cell, part.counts, part.stakes, part.repeats) for part in self.parts]


def of_calls(cell: str, result: Imported) -> Part:
    counts = {"new": result.new, "duplicate": result.duplicates, "unscored": result.unscored}
    doubtful = [remark.removeprefix(WARNING) for remark in result.remarks if remark.startswith(WARNING)]
    return Part(
        kind="calls",
        cell=cell,
        summary=result.summary,
        counts=counts | {"refused": result.refused.total},
        refused=result.refused.lines(hints=False),
        remarks=[remark for remark in result.remarks if not remark.startswith(WARNING)],
        warnings=doubtful + [warning for warning in result.warnings if warning != result.loss_warning],
        stakes=[result.loss_warning] if result.loss else [],
        loss=result.loss,
        import_id=result.import_id,
    )


def of_labels(cell: str, result: ImportedLabels) -> Part:
    counts = {"new": result.new, "duplicate": result.duplicates, "outvoted": result.outvoted}
    counts |= {"disputed": result.disputed, "refused": result.refused.total}
    by = [
        f"{labels:,} by {name}{' (a new reviewer)' * (name in result.added)}"
        for name, labels in result.reviewers.most_common()
    ]
    return Part(
        kind="labels",
        cell=cell,
        summary=result.summary,
        counts=counts,
        refused=result.refused.lines(hints=False),
        remarks=[f"{count(result.reviewers.total(), 'label')}: {listing(by)}.", result.counting] if by else [],
        warnings=[warning for warning in result.warnings if warning not in result.losses],
        stakes=result.losses,
        import_id=result.import_id,
    )
