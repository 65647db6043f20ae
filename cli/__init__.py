"""The `tck` command. Each subcommand imports the library only when it runs, so `--help` is instant."""

import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import click

from tck.base.addresses import shown
from tck.errors import TckError, first_line

from .console import Notices, close_progress, exit_at_once, printable, progress

PLACES = {"output", "folder", "annotate", "embeddings", "coco", "yolo", "sheet", "keep", "state"}  # to write in


class Commands(click.Group):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        context.meta["typed"] = list(arguments)
        return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        typed = context.meta["typed"]
        try:
            return super().invoke(context)
        except click.UsageError as error:  # one line, like every other error
            raise click.UsageError(_without_secrets(error.format_message(), typed)) from error
        except TckError as error:
            raise click.ClickException(printable(_without_secrets(str(error), typed))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                printable(f"{shown(error.filename or 'Input or output')}: {first_line(error)}.")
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
            exit_at_once(130)
        finally:
            close_progress()


def _without_secrets(message: str, typed: list[str]) -> str:
    """For an address that was typed where none belongs, and that a message quotes as it would a name or a path."""
    for word in sorted(typed, key=len, reverse=True):
        value = word.partition("=")[2] if word.startswith("--") else word
        if shown(value) != value and not os.path.lexists(value):
            for form in (value, repr(value)[1:-1], str(Path(value))):
                message = message.replace(form, shown(value))
    return message


def _refusing_addresses(command: click.Command) -> click.Command:
    """Or one that was typed for an output would become a folder, named with its password."""

    def check(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        if shown(value) != str(value) and not os.path.lexists(value):
            raise click.BadParameter(f"{shown(value)} is an address, and a file or folder is needed here.")
        return value

    for parameter in command.params:
        if parameter.name in PLACES:
            parameter.callback = check
    return command


def _commands() -> list[click.Command]:
    """Each file here holds the command of its name."""
    names = {module.name for module in iter_modules(__path__)} - {"__main__", "comparison", "console", "meter"}
    return [_refusing_addresses(getattr(import_module(f"{__name__}.{name}"), name)) for name in names]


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
