from typing import Any

import click

import tck

from .console import Skipped, crop_option, device_option, progress, say


@click.command()
@click.argument("model")
@click.argument("labelled", required=False)
@click.option("--video", multiple=True, metavar="PATH", help="Footage to map.  [default: what the model kept]")
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML file to write.")
@crop_option
@device_option
def report(model: str, labelled: str | None, **options: Any) -> None:
    """Show, in one HTML file, what a model has learned and where it is wrong."""
    skipped = Skipped()
    result = tck.report(model, labelled, on_error=skipped, progress=progress, **options)
    say(f"Wrote {result['path']}. {result['verdict']}")
    skipped.exit_if_any()
