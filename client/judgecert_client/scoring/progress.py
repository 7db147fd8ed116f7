"""A progress bar on standard error. In a log, where it cannot be redrawn, it is a line now and then."""

import shutil
import sys
import time

BAR = 24
REDRAW_SECONDS, LOG_SECONDS = 0.1, 10.0


class Progress:
    def __init__(self, shown: bool | None) -> None:
        """With `shown` None, it shows only on a terminal."""
        self.on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.shown = self.on_terminal if shown is None else shown
        self.done = self.total = self.resumed = 0
        self.began = self.drawn_at = 0.0
        self.last_note = ""

    def begin(self, total: int, resumed: int) -> None:
        if resumed:
            self.note(f"Going on from {resumed:,} that an earlier run scored.")
        self.total, self.done, self.resumed, self.began = total, resumed, resumed, time.monotonic()
        self._draw()

    def advance(self, steps: int) -> None:
        self.done += steps
        if time.monotonic() - self.drawn_at >= (REDRAW_SECONDS if self.on_terminal else LOG_SECONDS):
            self._draw()

    def end(self) -> None:
        self._draw()
        if self.total and self.on_terminal:
            self._write("\n")
        self.total = 0

    def note(self, text: str) -> None:
        """Print a line above the bar, unless it would repeat the last."""
        if text != self.last_note:
            self.last_note = text
            self._write(("\r\x1b[K" if self.on_terminal else "") + one_line(text) + "\n")
            if self.on_terminal:
                self._draw()

    def _draw(self) -> None:
        if not self.total:
            return
        self.drawn_at, filled = time.monotonic(), BAR * self.done // self.total
        line = f"[{'#' * filled:-<{BAR}}] {self.done:,}/{self.total:,}"
        if self.resumed < self.done < self.total:
            left = round((self.drawn_at - self.began) / (self.done - self.resumed) * (self.total - self.done))
            line += f", {left // 60}:{left % 60:02} left"
        self._write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}" if self.on_terminal else f"{line}\n")

    def _write(self, text: str) -> None:
        if self.shown:
            print(text, end="", file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """Make someone else's text safe to print: on one line, and with nothing that a terminal would obey."""
    return "".join(one if one.isprintable() else "?" for one in " ".join(text.split()))
