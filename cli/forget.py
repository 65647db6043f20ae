import click

import tck

from .console import say


@click.command()
@click.argument("model")
def forget(model: str) -> None:
    """Delete for good all that was removed from a model.

    This empties its history, so no earlier change can be undone. It also empties the cache, and deletes a
    studio's copies of files that the model no longer uses.
    """
    count = tck.forget(model)["forgotten"]
    say(f"{model} has forgotten {count} {'change' if count == 1 else 'changes'}, and keeps no removed picture.")
