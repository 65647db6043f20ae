from typing import Any

import click

import tck

from .console import crop_option, device_option, percent, progress, say


@click.command()
@click.argument("model")
@click.argument("labelled")
@click.option(
    "--reject", type=float, metavar="SHARE", help="The share of known things that may be rejected.  [default: 0.05]"
)
@crop_option
@device_option
def calibrate(model: str, labelled: str, **options: Any) -> None:
    """Reset the "unknown" threshold from photos by the camera in service."""
    result = tck.calibrate(model, labelled, progress=progress, **options)
    accepted = f"{percent(result['coverage'])} of these {result['count']} photos"
    say(f"The threshold is now {result['threshold']:.3f}; it accepts {accepted}.")
