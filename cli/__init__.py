"""The `tck` command. Each subcommand imports the library only when it runs, so `--help` is instant."""

import logging
import os
import sys
from typing import Any

import click

from tck.errors import TckError, first_line

from .add import add
from .cache import cache
from .calibrate import calibrate
from .console import Notices, close_progress, printable
from .demo import demo
from .evaluate import evaluate
from .export import export
from .info import info
from .inspect import inspect
from .predict import predict
from .remove import remove
from .report import report
from .suggest import suggest
from .train import train


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.UsageError as error:  # one line, like every other error
            raise click.UsageError(error.format_message()) from error
        except TckError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                printable(f"{error.filename or 'Input or output'}: {first_line(error)}.")
            ) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use a smaller --size, or fewer or smaller images.") from error
        except KeyboardInterrupt:
            close_progress()
            hint = " Run the same command with --resume to carry on." if context.invoked_subcommand == "train" else ""
            click.echo(f"Interrupted.{hint}", err=True)
            sys.stdout.flush()
            os._exit(130)  # decoder threads and TensorFlow's would hold up an orderly exit
        finally:
            close_progress()


@click.group(
    cls=Commands,
    commands=[train, evaluate, predict, export, add, remove, calibrate, info, inspect, suggest, report, cache, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tck")
def main() -> None:
    """Train a small recogniser from a few labelled photos and unlabelled video."""
    logger = logging.getLogger("tck")
    logger.handlers = [Notices()]
    logger.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):  # class names in any script must survive a redirect on Windows
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
