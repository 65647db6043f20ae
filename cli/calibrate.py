from typing import Any

import click

import tck

from .comparison import say_comparison
from .console import crop_option, device_option, progress, say, share_of


@click.command()
@click.argument("model")
@click.argument("labelled")
@click.option(
    "--reject",
    type=float,
    metavar="SHARE",
    help="The share of known things that may be rejected.  [default: 0.05, or more if names are often wrong]",
)
@crop_option
@device_option
def calibrate(model: str, labelled: str, **options: Any) -> None:
    """Reset the "unknown" threshold from photos by the camera in service.

    LABELLED may also be a folder from tck suggest --random, with its answers marked right or wrong.
    """
    result = tck.calibrate(model, labelled, progress=progress, **options)
    if check := result["check"]:
        right = share_of(check["right"], check["names"])
        say(f"Of the names that it gave, at the threshold that it had then, these were right: {right}.")
        for each in check["shows"]:
            claim = f"that {each['share']:.0%} of its names are right, at 90% confidence"
            say(f"{each['more']} more without an error would show {claim}." if each["more"] else f"That shows {claim}.")
    say("Its confidence is fitted afresh, so a threshold of the same number may accept other answers.")
    say(f"The threshold is now {result['threshold']:.3f}; it accepts {share_of(result['coverage'], result['count'])}.")
    say_comparison(result["moved"])
    say("It was fitted to these very pictures, so expect a little less of others. tck undo takes it back.")
