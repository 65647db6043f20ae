from typing import Any

import click

import tck

from .console import json_option, percent, progress, say, say_json

CAVEAT = (
    "The model has no test pictures, so its labelled ones were changed a little and each held out of the vote. "
    "Both networks have learned from them: this can show harm, but not a gain. Add real ones with --test."
)
ANSWERS = (
    "To answer, copy each file into a folder named for its class, or list it in a table of path,label,time. "
    "Then run: tck retrain {model} ANSWERS. Give those that show none of your things with --other."
)
BOXES = "To get them as pictures, with boxes to correct, run tck suggest on the same footage."


@click.command()
@click.argument("model")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--test", metavar="LABELLED", help="Pictures to compare on. The model keeps them, and never learns them.")
@click.option("--force", is_flag=True, help="Keep the new model even if it is worse.")
@json_option
def improve(model: str, paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Learn from unlabelled photos and clips, and keep the result only if it is no worse.

    PATH is footage from the place of use, such as the folder that tck watch --keep fills.
    """
    result = tck.improve(model, paths, progress=progress, **options)
    if as_json:
        say_json(result)
        return
    _say_comparison(result)
    say()
    faults = "; ".join(result["worse"])
    if not result["kept"] and not faults:
        say(f"{model} stays as it was, since next to nothing in these pictures looks like its classes.")
    elif not result["kept"]:
        say(f"{model} stays as it was, since the new model is worse: {faults}.")
    else:
        verdict = f"though it is worse: {faults}" if faults else "which these pictures do not show to be worse"
        say(f"{model} is now the new model, {verdict}. tck undo takes it back.")
    _say_questions(result["questions"], model)


def _say_comparison(result: dict[str, Any]) -> None:
    before = result["before"]
    after = result["after"]
    say(f"Learned from {result['pictures']} pictures; labels reached {result['recognised']:.0%} of what they show.")
    say(f"Compared on {result['compared_on']}.")
    if result["compared_on"] != "test pictures":
        say(CAVEAT)
    say()
    rows = [("", "Before", "After")]
    titles = {"right": "Right", "wrong": "Wrong", "unknown": "Unknown"}
    for key, title in (titles | {"accuracy": "mAP50" if "map50" in after else "Accuracy"}).items():
        rows.append((title, percent(before[key]), percent(after[key])))
    rows.append(("Threshold", f"{before['threshold']:.3f}", f"{after['threshold']:.3f}"))
    if after["strangers"]:
        title = f"Untaught things given a name, of {after['strangers']}"
        rows.append((title, before["strangers_accepted"], after["strangers_accepted"]))
    if "false_finds" in after:
        rows.append(("False finds", before["false_finds"], after["false_finds"]))
    for title, old, new in rows:
        say(f"{old:>8}  {new:>8}  {title}".rstrip())
    if not after["strangers"]:
        say("No test picture shows a thing that it was never taught. Add some, under any name that is not a class.")
    if result["fell"]:
        say()
        say("Classes that fell")
    for entry in result["fell"]:
        say(f"{percent(entry['before']):>8}  {percent(entry['after']):>8}  {entry['label']}, on {entry['count']}")


def _say_questions(questions: list[dict[str, Any]], model: str) -> None:
    if not questions:
        return
    say()
    say("Most worth an answer")
    for question in questions:
        moment = "" if question["time"] is None else f" at {question['time']:g} s"
        guess = f"{question['guess']}?" if question["guess"] else "unknown"
        say(f"  {question['path']}{moment}: {guess}")
    say(BOXES if "objects" in questions[0] else ANSWERS.format(model=model))
