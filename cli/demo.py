import click

import tck

from .console import percent, progress, say


@click.command()
@click.option("-o", "--output", default="tck-demo", show_default=True, metavar="DIR", help="Where to put its files.")
@click.option("--steps", type=click.IntRange(min=1), help="Training steps for each model.")
@click.option("--find", is_flag=True, help="Show finding several things in a scene instead.")
def demo(output: str, steps: int | None, find: bool) -> None:
    """Render a turntable video, and show what training on it adds."""
    result = tck.demo(output, steps=steps, find=find, progress=progress)
    if find:
        say(f"mAP50 on {result['count']} blocks in scenes of several: {percent(result['map50'])}")
        say(f"Scenes:     {result['found']}")
    else:
        say(f"Accuracy on {result['count']} views that were never labelled or filmed, from one photo an object:")
        say(f"  without video  {percent(result['accuracy_without_video'])}")
        say(f"  with video     {percent(result['accuracy_with_video'])}")
    say(f"Recogniser: {result['onnx']}")
    say(f"Report:     {result['report']}")
