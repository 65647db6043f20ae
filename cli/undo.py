import click

import tck

from .console import say
from .info import summary_line


@click.command()
@click.argument("model")
def undo(model: str) -> None:
    """Take back the last change to a model."""
    facts = tck.undo(model)
    say(f"Took back: {facts['undone']}")
    say(f"{model} now has {summary_line(facts)}")
