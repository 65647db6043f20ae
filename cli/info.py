from datetime import datetime
from typing import Any

import click

import tck

from .console import json_option, say, say_json

NAMED = 12  # classes in one line


def gallery_line(facts: dict[str, Any]) -> str:
    if not facts["classes"]:
        return "no classes yet; tck suggest picks frames to label, and tck add enrols them."
    others = f", {facts['other_pictures']} pictures of other things" if facts["other_pictures"] else ""
    if facts["finds"]:
        return f"{len(facts['classes'])} classes to find, {facts['gallery']} gallery entries{others}."
    spread = f"; labels reach {facts['labelled_frames']} of {facts['frames']} frames" if facts["frames"] else ""
    return f"{len(facts['classes'])} classes, {facts['gallery']} gallery entries{others}{spread}."


def say_prospects(facts: dict[str, Any]) -> None:
    """What training can tell of how the model will do."""
    if not facts["classes"]:
        return
    if facts["finds"]:
        say("To learn how well it finds, run tck evaluate on scenes with a table of boxes.")
        return
    if facts["frames"] and (names := facts["unfilmed"]):
        more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
        say(f"No footage was found of: {', '.join(names[:NAMED])}{more}. They rest on their photos alone.")
    if estimate := facts["estimate"]:
        say(
            f"Estimated accuracy: {estimate['accuracy']:.0%}, from {estimate['count']} of your labelled pictures, each "
            "left out in turn. Expect less in another place or light; tck evaluate on new photos tells how much."
        )
    else:
        say(
            "There is no estimate of accuracy: that takes the pretrained network, and two or more labelled pictures "
            "of a class. Run tck evaluate on new photos."
        )


@click.command()
@click.argument("model")
@json_option
def info(model: str, as_json: bool) -> None:
    """Describe a model, and check that it is whole."""
    facts = tck.info(model)
    if as_json:
        say_json(facts)
        return
    say(f"{model}: {gallery_line(facts)}")
    say(f"Embedder:   {facts['embedder']} at {facts['size']} px, {facts['embedding']} values")
    say(f"Training:   {facts['steps']} steps, seed {facts['config']['seed']}, {facts['scale_layers']} SCaLE layers")
    if facts["steps"] or facts["embedder"] == "pretrained":
        kept = [name for name, on in facts["config"]["augment"].items() if on and name not in facts["dropped_changes"]]
        say(f"Unmoved by: {', '.join(kept) or 'no change'}")
    for name, reason in facts["dropped_changes"].items():
        say(f"            not {name}: {reason}")
    say(f"Threshold:  {facts['threshold']:.3f}")
    if facts["test_pictures"]:
        say(f"Tests:      {facts['test_pictures']} pictures, on which each change is compared")
    say(f"Format:     version {facts['format_version']}")
    say_prospects(facts)
    say("Classes:")
    for name in facts["classes"]:
        say(f"  {name}")
    if facts["history"]:
        say("History, newest first (tck undo takes back the top one):")
    for entry in facts["history"]:
        say(f"  {datetime.fromisoformat(entry['time']).astimezone():%Y-%m-%d %H:%M}  {entry['action']}")
