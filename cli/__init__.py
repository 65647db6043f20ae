"""The `tck` command. Each subcommand imports the library only when it runs, so `--help` is instant."""

import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from tck.base.addresses import without_secrets
from tck.errors import TckError, first_line

from .console import Notices, close_progress, printable, progress


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.UsageError as error:  # one line, like every other error
            words = error.format_message().split(" ")
            shown = (without_secrets(word) if "://" in word else word for word in words)
            raise click.UsageError(" ".join(shown)) from error
        except TckError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                printable(f"{error.filename or 'Input or output'}: {first_line(error)}.")
            ) from error
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"This needs {str(error.name).partition('.')[0]}, which the small install leaves out. "
                "Install all of tck in a new environment: pip install . in a clone of it."
            ) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use a smaller --size, or fewer or smaller images.") from error
        except KeyboardInterrupt:
            close_progress()
            resumable = context.invoked_subcommand in ("train", "retrain")
            hint = " Run the same command with --resume to carry on." if resumable else ""
            click.echo(f"Interrupted.{hint}", err=True)
            sys.stdout.flush()
            os._exit(130)  # decoder threads and TensorFlow's would hold up an orderly exit
        finally:
            close_progress()


def _commands() -> list[click.Command]:
    """Each file here holds the command of its name."""
    names = {module.name for module in iter_modules(__path__)} - {"__main__", "console", "meter"}
    return [getattr(import_module(f"{__name__}.{name}"), name) for name in names]


@click.group(
    cls=Commands,
    commands=_commands(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tck")
def main() -> None:
    """Train a small recogniser from a few labelled photos and unlabelled video."""
    progress.restart()
    logger = logging.getLogger("tck")
    logger.handlers = [Notices()]
    logger.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):  # class names in any script must survive a redirect on Windows
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
