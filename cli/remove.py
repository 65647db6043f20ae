import click

import tck

from .console import say
from .info import summary_line


@click.command()
@click.argument("model")
@click.argument("classes", metavar="CLASS...", nargs=-1, required=True)
def remove(model: str, classes: tuple[str, ...]) -> None:
    """Take classes out of a model, with the footage that had their labels."""
    say(f"{model} now has {summary_line(tck.remove(model, classes))}")
    say("Their pictures are kept so that tck undo can bring them back. tck forget deletes them for good.")
