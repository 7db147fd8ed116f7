"""`try` and `score`: which cells each takes, and running them in turn."""

import os
import sys
from argparse import Namespace

from judgecert_client.cli import printing
from judgecert_client.cli.judges import find_judge
from judgecert_client.client import Client
from judgecert_client.connection import ServerError
from judgecert_client.contracts import Cell, ContractError, load_cell, load_cells
from judgecert_client.scoring.scorer import Pace
from judgecert_client.wanted import Standing


class Commands:
    """Each command returns whether it scored all that there was to score."""

    def __init__(self, client: Client, options: Namespace) -> None:
        self.client, self.options = client, options
        self.cells, self.judge = _cells(options.contract, options.cell), find_judge(options.judge)
        self.token = os.environ.get("JUDGECERT_OPERATOR_TOKEN", "").strip() or None
        self.pace: Pace = {"concurrency": options.concurrency, "patience": options.patience, "progress": True}

    def try_edits(self) -> bool:
        cells, whole = self.cells, True
        if several := len(cells) > 1:
            cells = [cell for cell, standing in self._standings() if standing.role != "applied"]
        if not cells:
            raise ContractError("This contract changes no cell's judge. Edit it, or name a cell with --cell.")
        for cell in cells:
            print(f"Trying {cell.name}", flush=True)
            try:
                trial = self.client.try_edit(
                    cell, self.judge, operator_token=self.token, again=self.options.again, **self.pace
                )
            except ServerError as error:
                if not several or error.code not in ("no_labels", "nothing_to_compare"):
                    raise
                printing.show([f"Skipped. {error}"])
            else:
                printing.show(printing.trial_lines(trial, self.options.contract))
                whole &= not trial.errors
        return whole

    def score(self) -> bool:
        cells, whole = self.cells, True
        if len(cells) > 1:
            standings = self._standings()
            for cell, standing in standings:  # All of them, before a model is paid for any.
                standing.require(cell)
            cells = [cell for cell, standing in standings if _may_want_scores(standing)]
        if not cells:
            print("Nothing is wanted: this contract is applied, and no cell of it waits for scores.")
        for cell in cells:
            print(f"Scoring {cell.name}", flush=True)
            scored = self.client.score_wanted(cell, self.judge, operator_token=self.token, **self.pace)
            printing.show(printing.scored_lines(scored))
            whole &= not scored.wanted
        return whole

    def _standings(self) -> list[tuple[Cell, Standing]]:
        found = []
        for cell in self.cells:
            try:
                found.append((cell, self.client.standing(cell, operator_token=self.token)))
            except ServerError as error:
                if error.code != "unknown_cell":
                    raise
                print(f"Skipping {cell.name}, which the server does not have.", file=sys.stderr)
        if not found:
            raise ContractError("The server has none of this contract's cells.")
        return found


def _may_want_scores(standing: Standing) -> bool:
    status = standing.status
    return (
        standing.role == "staged" or bool(status.get("wanted")) or (status["stale"] and status["state"] != "certified")
    )


def _cells(contract: str, name: str | None) -> list[Cell]:
    try:
        cells = [load_cell(contract, name)] if name else load_cells(contract)
    except OSError as error:
        raise ContractError(f"Cannot read {contract}: {error.strerror}.") from None
    if not cells:
        raise ContractError(f"{contract} holds no cell. It needs the cell, with its judge and its rubric.")
    return cells
