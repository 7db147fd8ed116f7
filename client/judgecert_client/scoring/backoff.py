"""How long to wait for something that is failing, and when to give up on it."""

import time

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 20.0


class Backoff:
    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.reset()

    def reset(self) -> None:
        self.failures, self.since = 0, 0.0

    def pause(self, asked: float | None) -> float | None:
        """Count a failure, and return the seconds to wait; None if that, or the wait `asked` for, outlasts patience."""
        now = time.monotonic()
        self.since = self.since if self.failures else now
        self.failures += 1
        left = self.since + self.patience - now
        if left <= 0 or (asked or 0) > left:
            return None
        return asked or min(FIRST_PAUSE * 2.0 ** min(self.failures - 1, 10), LONGEST_PAUSE, left)

    def why_not(self, asked: float | None) -> str:
        """Say why `pause` gave up."""
        waited = time.monotonic() - self.since
        if asked and waited < self.patience:
            return f"asks for a wait of {asked:.0f} s, and the patience is {self.patience:g} s"
        return f"has not answered for {waited:.0f} s"
