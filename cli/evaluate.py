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
    (say_json if as_json else _describe_finding if "map50" in result else _describe)(result)
    skipped.exit_if_any()


def _describe_finding(result: Any) -> None:
    say(f"mAP50 {percent(result['map50'])} on {result['count']} things in {result['scenes']} scenes")
    precision, recall, right = (percent(result[key]) for key in ("precision", "recall", "scenes_right"))
    say(f"At the model's threshold: precision {precision}, recall {recall}, scenes wholly right {right}")
    if result["own_count"]:
        say(f"{result['own_count']} of the scenes are the model's own, which flatters it")
    say()
    say("    AP50  Things  Class")
    for name, entry in sorted(result["per_class"].items(), key=lambda pair: pair[1]["average_precision"]):
        say(f"{percent(entry['average_precision']):>8}  {entry['count']:>6}  {name}")


def _describe(result: Any) -> None:
    if not result["count"]:
        named = f"{result['unknown_accepted']} of {result['unknown_count']}"
        say(f"No image is of any of the model's classes, so there is no accuracy. It wrongly named {named}.")
        return
    accuracy = percent(result["accuracy"])
    by_class = percent(result["mean_class_accuracy"])
    if "recall" in result:
        say(f"It finds and names the thing in {percent(result['recall'])} of {result['count']} images")
        say("The other figures are for naming the likeliest region of each, whether or not it would be found")
    say(f"Accuracy {accuracy} on {result['count']} images; mean over classes {by_class}")
    say(f"Coverage {percent(result['coverage'])}; accuracy on what it accepts {percent(result['accepted_accuracy'])}")
    if result["own_count"]:
        say(f"{result['own_count']} of the images are the model's own")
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
