from typing import Any

import click

import tck

from .console import Skipped, crop_option, device_option, json_option, percent, progress, say, say_json


@click.command()
@click.argument("model")
@click.argument("labelled")
@crop_option
@device_option
@json_option
def evaluate(model: str, labelled: str, as_json: bool, **options: Any) -> None:
    """Measure a model on labelled pictures that it was not trained on."""
    skipped = Skipped()
    result = tck.evaluate(model, labelled, on_error=skipped, progress=progress, **options)
    (say_json if as_json else _describe)(result)
    skipped.exit_if_any()


def _describe(result: Any) -> None:
    untaught = f"{result['unknown_accepted']} of {result['unknown_count']}"
    if not result["count"]:
        say(f"No image is of any of the model's classes, so there is no accuracy. It wrongly named {untaught}.")
        return
    say(f"Of {result['count']} things that it was taught, at its own threshold (with 95% intervals):")
    for outcome, (low, high) in result["intervals"].items():
        say(f"{percent(result[outcome]):>8}  {outcome:<8} ({percent(low)} to {percent(high)})")
    if result["unknown_count"]:
        say(f"It gave a name to {untaught} things that it was never taught.")
    if result["false_finds"]:
        say(f"It gave a name to {result['false_finds']} more finds, which are of nothing, or of one thing twice.")
    if "map50" in result:
        say(f"{percent(result['scenes_right'])} of {result['scenes']} scenes are wholly right.")
        say(f"mAP50 {percent(result['map50'])}, over all thresholds.")
    else:
        say(f"Accuracy {percent(result['accuracy'])}, if it had to name every one.")
    if "mean_average_precision" in result:
        say(f"Mean average precision {percent(result['mean_average_precision'])}.")
    say()
    say("   Right  Things  Class")
    for name, entry in sorted(result["per_class"].items(), key=lambda pair: pair[1]["right"]):
        say(f"{percent(entry['right']):>8}  {entry['count']:>6}  {name}")
    if result["confusions"]:
        say()
        say("Commonest confusions, sure or not")
    for confusion in result["confusions"]:
        say(f"{confusion['count']:>8}  {confusion['label']} taken for {confusion['predicted']}")
