from pathlib import Path
from typing import Any

import click

import tck

from .console import device_option, json_option, progress, say, say_json


@click.command()
@click.argument("model")
@click.option("--video", multiple=True, metavar="PATH", help="Footage to choose from. Repeatable.")
@click.option("--unlabelled", multiple=True, metavar="PATH", help="Photos or clips to choose from. Repeatable.")
@click.option("--random", is_flag=True, help="Draw its answers by chance, for you to mark right or wrong.")
@click.option("-n", type=int, help="How many frames.  [default: 20, or 60 with --random]")
@click.option("-o", "--output", required=True, metavar="DIR", help="A new folder for the frames and their table.")
@device_option
@json_option
def suggest(model: str, n: int | None, as_json: bool, **options: Any) -> None:
    """Pick the frames whose labels would teach most, or a sample to check the model on."""
    if not options["video"] and not options["unlabelled"]:
        raise click.UsageError("Give --video or --unlabelled to choose from.")
    n = (60 if options["random"] else 20) if n is None else n
    records = tck.suggest(model, n=n, progress=progress, **options)
    if as_json:
        for record in records:
            say_json(record)
        return
    say(f"Wrote {len({record['image'] for record in records})} frames to {options['output']}.")
    if options["random"]:
        say(f"In {Path(options['output'], 'check.csv')}, from the top down, write yes or no under 'right'.")
        say(f"Then run: tck calibrate {model} {options['output']}")
    elif records and "objects" in records[0]:
        say(f"Its guesses are drawn in {Path(options['output'], 'marked')}.")
        say(f"In {Path(options['output'], 'boxes.csv')}, label right boxes, delete wrong ones and add missed ones.")
        say("Where it found nothing, replace each ? with a box's edge, or clear them if nothing is there.")
        say("Then give that table to tck retrain; or to tck add, which corrects only names, at once.")
    elif records and "zone" in records[0]:
        if (marked := Path(options["output"], "marked")).exists():
            say(f"The zones to label are drawn in {marked}.")
        table = Path(options["output"], "labels.csv")
        say(f"Fill in the labels of {table}, and leave a hidden zone's blank. Then run: tck retrain {model} {table}")
    elif records:
        say(f"Fill in {Path(options['output'], 'labels.csv')} or drag them into class folders; then run tck add.")
