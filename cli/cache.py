import click

import tck

from .console import say


@click.command()
@click.option("--clear", is_flag=True, help="Delete everything in it.")
def cache(clear: bool) -> None:
    """Show or clear the cache of decoded video and descriptors."""
    facts = tck.cache(clear=clear)
    say(f"{facts['path']}: {facts['bytes'] / 1e6:.1f} MB of at most {facts['limit'] / 1e9:g} GB")
