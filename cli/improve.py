from typing import Any

import click

import tck

from .comparison import say_comparison
from .console import json_option, progress, say, say_json

ANSWERS = (
    "To answer, list them in a table of path,label,time; an answer labels its whole track. Then run: tck retrain "
    "{model} ANSWERS, which first tests this change on them. Give those that show none of your things with --other."
)
AS_PICTURES = "To get them as pictures, with a table to fill in, run tck suggest on the same footage."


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
    say(f"Learned from {result['pictures']} pictures; labels reached {result['recognised']:.0%} of what they show.")
    say_comparison(result)
    if not result["after"]["strangers"]:
        say("No test picture shows a thing that it was never taught. Add some, under any name that is not a class.")
    say()
    faults = "; ".join(result["worse"])
    if not result["kept"] and not faults:
        say(f"{model} stays as it was, since next to nothing in these pictures looks like its classes.")
    elif not result["kept"]:
        say(f"{model} stays as it was, since the new model is worse: {faults}.")
    else:
        from tck.review.judgement import judgement

        say(judgement(result, tck.info(model)["classes"])[1])
        say(f"{model} is now the new model. tck undo takes it back.")
    _say_questions(result["questions"], model)


def _say_questions(questions: list[dict[str, Any]], model: str) -> None:
    if not questions:
        return
    say()
    say("Most worth an answer, with those first on which the two models disagree")
    for question in questions:
        moment = "" if question["time"] is None else f" at {question['time']:g} s"
        zone = f", {question['zone']}" if "zone" in question else ""
        before, now = (question[key] or "unknown" for key in ("before", "guess"))
        say(f"  {question['path']}{moment}{zone}: was {before}, now {now}")
    say(AS_PICTURES if {"objects", "zone"} & questions[0].keys() else ANSWERS.format(model=model))
