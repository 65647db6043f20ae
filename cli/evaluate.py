from typing import Any

import click

import tck

from .console import Skipped, crop_option, device_option, json_option, percent, progress, say, say_json, share_of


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
    count = result["count"]
    untaught = share_of(result["unknown_accepted"] / max(result["unknown_count"], 1), result["unknown_count"])
    if not count:
        say(f"No image is of any of the model's classes, so there is no accuracy. It wrongly named {untaught}.")
        return
    say(f"Of {count} things that it was taught, at its own threshold (with 95% intervals):")
    for outcome in result["intervals"]:
        say(f"  {outcome:<8} {share_of(result[outcome], count)}")
    if result["unknown_count"]:
        say(f"Things that it was never taught, and wrongly named: {untaught}.")
    if result["false_finds"]:
        say(f"It gave a name to {result['false_finds']} more finds, which are of nothing, or of one thing twice.")
    if "map50" in result:
        say(f"Scenes that are wholly right: {share_of(result['scenes_right'], result['scenes'])}.")
        say(f"mAP50 {percent(result['map50'])}, over all thresholds.")
    else:
        say(f"Accuracy {share_of(result['accuracy'], count)}, if it had to name every one.")
    if "mean_average_precision" in result:
        say(f"Mean average precision {percent(result['mean_average_precision'])}.")
    say()
    say("Right, by class")
    for name, entry in sorted(result["per_class"].items(), key=lambda pair: pair[1]["right"]):
        say(f"{share_of(entry['right'], entry['count']):>38}  {name}")
    if result["confusions"]:
        say()
        say("Commonest confusions, sure or not")
    for confusion in result["confusions"]:
        say(f"{confusion['count']:>8}  {confusion['label']} taken for {confusion['predicted']}")
