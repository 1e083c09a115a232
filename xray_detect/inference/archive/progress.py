"""How far a job is: one line that a terminal redraws, or a line now and then in a log."""

import time
from datetime import timedelta
from typing import TextIO

_TERMINAL_PERIOD_S, _LOG_PERIOD_S = 0.2, 10.0


class Progress:
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._in_place = bool(stream and stream.isatty())
        self._shown_s = time.monotonic()
        self._first_s: float | None = None
        self._line_length = 0

    def say(self, message: str) -> None:
        self.clear()
        self._write(message + "\n")

    def show(self, done: int, total: int) -> None:
        now_s = time.monotonic()
        if done and self._first_s is None:
            self._first_s = now_s  # the rate leaves out loading the model
        if now_s - self._shown_s < (_TERMINAL_PERIOD_S if self._in_place else _LOG_PERIOD_S):
            return
        self._shown_s = now_s
        line = f"{done:,} of {total:,} scans"
        if done > 1 and self._first_s is not None and now_s > self._first_s:
            rate = (done - 1) / (now_s - self._first_s)
            left = timedelta(seconds=round((total - done) / rate))
            line += f", {rate:.1f} a second, {left} left"
        if self._in_place:
            self._write(f"\r{line:{self._line_length}}")
            self._line_length = len(line)
        else:
            self._write(line + "\n")

    def clear(self) -> None:
        if self._line_length:
            self._write(f"\r{'':{self._line_length}}\r")
            self._line_length = 0

    def _write(self, text: str) -> None:
        if self._stream:
            self._stream.write(text)
            self._stream.flush()
