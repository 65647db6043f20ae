from typing import Any

import click

import tck

from .console import other_option, progress, say, zone_options
from .info import say_prospects, summary_line


def _seconds(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    unit = {"s": 1, "m": 60, "h": 3600}.get(text[-1:].lower())
    try:
        return float(text[:-1] if unit else text) * (unit or 1)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a time such as 90, 10m or 2h.") from None


def run_options(command: Any) -> Any:
    """The options that `train` and `retrain` share."""
    options = [
        click.option(
            "--video", multiple=True, metavar="PATH", help="A video, or a folder of videos or frames. Repeatable."
        ),
        click.option(
            "--unlabelled", multiple=True, metavar="PATH", help="Photos or clips of the place of use. Repeatable."
        ),
        other_option,
        click.option("--empty", multiple=True, metavar="PATH", help="For finding: the scene with nothing in it."),
        click.option("--seed", type=int, help="Seed for everything random.  [default: 0]"),
        click.option("--steps", type=int, help="Training steps.  [default: as the network needs]"),
        click.option(
            "--time-limit", callback=_seconds, metavar="TIME", help="Time for training's steps: 90 (seconds), 10m."
        ),
        click.option("--resume", is_flag=True, help="Carry on from the last checkpoint of an interrupted run."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("labelled", required=False)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model folder to write.")
@run_options
@click.option("--find", is_flag=True, default=None, help="Learn to find several things in a picture.")
@zone_options
@click.option("--size", type=int, metavar="PIXELS", help="Side of the network's input.  [default: 128]")
@click.option("--preset", default="default", metavar="NAME", help="default, paper or scale-paper.")
@click.option("--scale", is_flag=True, default=None, help="Fit a SCaLE cascade after the network.")
@click.option("--features", metavar="LIST", help="Hand-made descriptors instead of a network: phog,sift,centrist.")
@click.option("--backbone", metavar="NAME", help="A pretrained network to train a head on: hub name or folder.")
@click.option("--multi-label", is_flag=True, default=None, help="A table may list an image once for each label.")
@click.option("--config", "config_file", metavar="FILE", help="A TOML file of settings.")
@click.option("--force", is_flag=True, help="Replace an existing model; tck undo brings it back.")
def train(
    labelled: str | None,
    video: tuple[str, ...],
    empty: tuple[str, ...],
    unlabelled: tuple[str, ...],
    other: tuple[str, ...],
    crop: str | None,
    zones: str | None,
    output: str,
    preset: str,
    features: str | None,
    config_file: str | None,
    resume: bool,
    force: bool,
    **flags: Any,
) -> None:
    """Train a model from labelled photos, unlabelled video, or both.

    LABELLED is a folder with a subfolder a class, or a table of path,label.
    With several zones, it is one of path,zone,label.
    """
    if features is not None:
        flags["features"] = [name.strip().lower() for name in features.split(",")]
    config = tck.Config.load(
        config_file, preset=preset, **{key: value for key, value in flags.items() if value is not None}
    )
    facts = tck.train(
        labelled,
        video=video,
        empty=empty,
        unlabelled=unlabelled,
        other=other,
        crop=crop,
        zones=zones,
        output=output,
        config=config,
        force=force,
        resume=resume,
        progress=progress,
    )
    if facts:
        say(f"Wrote {output}: {summary_line(facts)}")
        say_prospects(facts)
