"""Showing progress: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from typing import Any

import click

PATIENCE = 0.7  # seconds of work before a bar shows
LOG_SECONDS = 10.0  # between lines, at least
LOG_LINES = 4  # a stage, at most
ALWAYS_LOGGED = "Training"  # its first losses show that a run is under way


class Meter:
    def __init__(self) -> None:
        self.bar: Any = None
        self.restart()

    def restart(self) -> None:
        self.started = self.logged = time.monotonic()
        self.stages: dict[str, tuple[float, int, int]] = {}  # when and where each began, and the last part logged

    def __call__(self, stage: str, done: int, total: int, note: str) -> None:
        (self._draw if sys.stderr.isatty() else self._log)(stage, done, total, note)

    def _draw(self, stage: str, done: int, total: int, note: str) -> None:
        from tqdm import tqdm

        # A stage of one step reports nothing until it is over, so it cannot wait to be shown.
        if time.monotonic() - self.started < PATIENCE and (done, total) != (0, 1):
            return
        if self.bar is None or self.bar.desc != stage:
            self.close()
            layout = (
                "{desc} {percentage:3.0f}%|{bar}| {n}/{total}, {remaining} left{postfix}" if total > 1 else "{desc}…"
            )
            self.bar = tqdm(
                desc=stage,
                total=total,
                initial=done,
                bar_format=layout,
                smoothing=0.05,
                dynamic_ncols=True,
                leave=False,
            )
        self.bar.total = total
        self.bar.set_postfix_str(note, refresh=False)
        self.bar.update(done - self.bar.n)

    def _log(self, stage: str, done: int, total: int, note: str) -> None:
        now = time.monotonic()
        part = min(LOG_LINES * done // max(total, 1), LOG_LINES - 1)
        began, first, logged = self.stages.setdefault(stage, (now, done, -1))
        due = now - self.logged > LOG_SECONDS or (stage == ALWAYS_LOGGED and logged < 0)
        if part > logged and due and (first < done or total == 1):
            left = (now - began) * (total - done) / max(done - first, 1)
            line = f"{stage}: {done}/{total}, {left:.0f} s left" if total > 1 else stage
            click.echo(f"{line}, {note}" if note else line, err=True)
            self.stages[stage] = (began, first, part)
            self.logged = now

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None
