from pathlib import Path
from typing import Any

import click

import tck

from .console import device_option, json_option, progress, say, say_json


@click.command()
@click.argument("model")
@click.option("--video", multiple=True, required=True, metavar="PATH", help="Footage to choose from. Repeatable.")
@click.option("-n", type=int, default=20, show_default=True, help="How many frames.")
@click.option("-o", "--output", required=True, metavar="DIR", help="A new folder for the frames and their table.")
@device_option
@json_option
def suggest(model: str, as_json: bool, **options: Any) -> None:
    """Pick the frames whose labels would teach most."""
    records = tck.suggest(model, progress=progress, **options)
    if as_json:
        for record in records:
            say_json(record)
        return
    say(f"Wrote {len(records)} frames to {options['output']}.")
    say(f"Fill in {Path(options['output'], 'labels.csv')} or drag them into class folders; then run tck add.")
