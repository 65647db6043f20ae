import click

import tck

from .console import percent, progress, say


@click.command()
@click.option("-o", "--output", default="tck-demo", show_default=True, metavar="DIR", help="Where to put its files.")
@click.option("--steps", type=click.IntRange(min=1), help="Training steps for each of its two models.")
def demo(output: str, steps: int | None) -> None:
    """Render a turntable video, and show what training on it adds."""
    result = tck.demo(output, steps=steps, progress=progress)
    say(f"Accuracy on {result['count']} views that were never labelled or filmed, from one photo an object:")
    say(f"  without video  {percent(result['accuracy_without_video'])}")
    say(f"  with video     {percent(result['accuracy_with_video'])}")
    say(f"Recogniser: {result['onnx']}")
    say(f"Report:     {result['report']}")
