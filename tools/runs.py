"""Running the real `tck` command, and keeping what was measured so that a table can be finished later."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

work_option = click.option(
    "--work",
    type=click.Path(path_type=Path),
    default="runs",
    show_default=True,
    help="Folder for data, models and results. Results found there are reused; delete it after changing the code.",
)


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    megabytes: float  # peak resident memory


def tck_command(*arguments: object) -> list[str]:
    # -P: from a clone, the bare tck/ folder would otherwise hide the installed package and its cli.
    return [sys.executable, "-P", "-m", "tck.cli", *map(str, arguments)]


def timed(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env={**os.environ, **(environment or {})})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status:
            raise click.ClickException(f"{' '.join(command)} failed:\n{errors.read()[-2000:]}")
        return Finished(output.read(), seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def run_tck(*arguments: object) -> Finished:
    return timed(tck_command(*arguments))


def remembered(work: Path, name: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    file = work / "results" / f"{name}.json"
    if not file.exists():
        result = measure()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(result, indent=1))
    return json.loads(file.read_text())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        click.echo("| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
