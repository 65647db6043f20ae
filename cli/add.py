from typing import Any

import click

import tck

from .comparison import say_judgement
from .console import device_option, other_option, progress, say
from .info import summary_line


@click.command()
@click.argument("model")
@click.argument("labelled", required=False)
@other_option
@device_option
def add(model: str, labelled: str | None, **options: Any) -> None:
    """Enrol classes from photos or labelled clips, without training."""
    facts = tck.add(model, labelled, progress=progress, **options)
    say(f"{model} now has {summary_line(facts)}")
    say_judgement(facts)
