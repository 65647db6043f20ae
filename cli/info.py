from datetime import datetime
from typing import Any

import click

import tck

from .console import json_option, say, say_json, share_of

NAMED = 12  # classes in one line
OVERLOOKED = {
    "geometry": "size and position",
    "mirror": "mirroring",
    "exposure": "brightness",
    "colour": "the light's colour",
    "blur": "blur",
    "backdrop": "the backdrop",
}


def summary_line(facts: dict[str, Any]) -> str:
    if not facts["classes"]:
        return "no classes yet; tck suggest picks frames to label, and tck add enrols them."
    others = f", and {facts['other_pictures']} pictures of other things" if facts["other_pictures"] else ""
    footage = f"; labels reach {facts['labelled_frames']} of {facts['frames']} frames" if facts["frames"] else ""
    if zones := facts["zones"]:
        return f"{len(facts['classes'])} states, in {len(zones)} zone{'s' * (len(zones) > 1)}{others}{footage}."
    return f"{len(facts['classes'])} classes{' to find' * facts['finds']}{others}{footage}."


def say_prospects(facts: dict[str, Any]) -> None:
    """What is known of how the model will do."""
    if not facts["classes"]:
        return
    if facts["frames"] and not facts["finds"] and (names := facts["unfilmed"]):
        more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
        say(f"No footage was found of: {', '.join(names[:NAMED])}{more}. They rest on their photos alone.")
    if estimate := facts["estimate"]:
        say(f"Best guesses that you marked right: {share_of(estimate['accuracy'], estimate['count'])}.")
    else:
        tests = "scenes with a table of boxes" if facts["finds"] else "photos from another day"
        say(f"Its own pictures cannot show how well it works. Run tck evaluate on {tests}, or tck suggest --random.")


@click.command()
@click.argument("model")
@json_option
def info(model: str, as_json: bool) -> None:
    """Describe a model, and check that it is whole."""
    facts = tck.info(model)
    if as_json:
        say_json(facts)
        return
    say(f"{model}: {summary_line(facts)}")
    cascade = f", then {facts['scale_layers']} SCaLE layers" if facts["scale_layers"] else ""
    say(f"Network:    {facts['embedder']}, on pictures of {facts['size']} pixels{cascade}")
    say(f"Training:   {facts['steps']} steps, seed {facts['config']['seed']}")
    for name, reason in facts["dropped_changes"].items():
        if facts["config"]["augment"][name]:  # else it was switched off
            say(f"            It was not taught to overlook {OVERLOOKED[name]}, since {reason}.")
    if facts["zones"]:
        say(f"Zones:      {', '.join(facts['zones'])}")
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
