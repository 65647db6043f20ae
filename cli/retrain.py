from typing import Any

import click

import tck

from .comparison import say_judgement
from .console import progress, say
from .info import say_prospects, summary_line
from .train import run_options


@click.command()
@click.argument("model")
@click.argument("labelled", required=False)
@run_options
def retrain(model: str, labelled: str | None, **options: Any) -> None:
    """Learn again from all that a model was given, and from anything new.

    The original files are not needed. The model keeps the settings that it was trained with.
    """
    if facts := tck.retrain(model, labelled, progress=progress, **options):
        say(f"Retrained {model}: {summary_line(facts)}")
        say_prospects(facts)
        say_judgement(facts)
