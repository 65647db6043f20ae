import click

import tck

from .console import say
from .info import summary_line


@click.command()
@click.argument("model")
def redo(model: str) -> None:
    """Bring back a change that undo took back."""
    facts = tck.redo(model)
    say(f"Brought back: {facts['redone']}")
    say(f"{model} now has {summary_line(facts)}")
