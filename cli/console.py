"""What the commands share: options, the progress bar, and how results and warnings are shown."""

import json
import logging
import math
import os
import re
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from tck.errors import TckError

from .meter import Meter

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
crop_option = click.option("--crop", metavar="X,Y,W,H", help="Look only at this region of each image, in pixels.")
other_option = click.option(
    "--other", multiple=True, metavar="PATH", help="Photos or clips of things that must come out unknown. Repeatable."
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="Where the model runs.",
)

progress = Meter()
close_progress = progress.close


def _make_way() -> None:
    """A bar goes only if results come to the same terminal."""
    if sys.stdout.isatty():
        close_progress()


def printable(text: str) -> str:
    """Keeps a name with a line break or an escape code in it from acting on the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(*columns: object) -> None:
    _make_way()
    click.echo("\t".join(printable(str(column)) for column in columns))


def say_json(value: object) -> None:
    _make_way()
    click.echo(json.dumps(value))


def say_csv(*cells: object) -> None:
    from tck.formats.cells import csv_line

    _make_way()
    click.echo(csv_line(cells), color=True)  # or click would take escape codes out of a name


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def share_of(share: float | None, total: int) -> str:
    from tck.review.measures import in_words

    return in_words(share, total)


def exit_at_once(status: int) -> NoReturn:
    """For when the user has said stop. An orderly exit would wait for cameras, decoders and TensorFlow."""
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


class Notices(logging.Handler):
    """Says each thing once, though a command may read a folder twice."""

    def __init__(self, repeat_after: float = math.inf) -> None:
        super().__init__()
        self.repeat_after = repeat_after  # seconds
        self.said: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.created - self.said.get(record.getMessage(), -math.inf) < self.repeat_after:
            return
        self.said[record.getMessage()] = record.created
        close_progress()
        click.echo(
            ("Warning: " if record.levelno >= logging.WARNING else "") + printable(record.getMessage()), err=True
        )


class Skipped:
    """Names each unreadable file as it comes, and makes the exit status say that there was one."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: TckError) -> None:
        self.count += 1
        close_progress()
        click.echo(f"Skipped {printable(str(error))}", err=True)

    def exit_if_any(self) -> None:
        if self.count:
            sys.exit(1)


def zone_options(command: Any) -> Any:
    crop = click.option("--crop", metavar="X,Y,W,H", help="The one zone of a fixed camera's frames, in pixels.")
    zones = click.option("--zones", metavar="FILE", help="Its zones, from a settings file for tck watch.")
    return crop(zones(command))
