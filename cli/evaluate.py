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
    accuracy, by_class = percent(result["accuracy"]), percent(result["mean_class_accuracy"])
    say(f"Accuracy {accuracy} on {result['count']} images; mean over classes {by_class}")
    say(f"Coverage {percent(result['coverage'])}; accuracy on what it accepts {percent(result['accepted_accuracy'])}")
    if "mean_average_precision" in result:
        say(f"Mean average precision {percent(result['mean_average_precision'])}")
    if result["unknown_count"]:
        say(f"Wrongly accepted {result['unknown_accepted']} of {result['unknown_count']} images of other classes")
    if result["per_class"]:
        say()
        say("Accuracy  Images  Class")
    for name, entry in sorted(result["per_class"].items(), key=lambda pair: pair[1]["accuracy"]):
        say(f"{percent(entry['accuracy']):>8}  {entry['count']:>6}  {name}")
    if result["confusions"]:
        say()
        say("Commonest confusions")
    for confusion in result["confusions"]:
        say(f"{confusion['count']:>8}  {confusion['label']} taken for {confusion['predicted']}")
