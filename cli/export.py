from typing import Any

import click

import tck

from .console import crop_option, percent, progress, say


@click.command()
@click.argument("model")
@click.option("--onnx", is_flag=True, help="Write one ONNX file.  [default]")
@click.option("--saved-model", is_flag=True, help="Write a TensorFlow SavedModel folder.")
@click.option("--web", is_flag=True, help="Write a folder with a page that runs the model in a browser.")
@click.option("-o", "--output", metavar="PATH", help="Where to write.  [default: beside MODEL, and named for it]")
@click.option("--embedder-only", is_flag=True, help="Stop at the vectors, and write those to compare with beside it.")
@click.option("--int8", is_flag=True, help="Round the ONNX file to 8 bits, for about a third of the size.")
@click.option("--input-size", metavar="WxH", help="Take one picture of just this size, as OpenCV's dnn needs.")
@crop_option
def export(model: str, onnx: bool, saved_model: bool, web: bool, output: str | None, **options: Any) -> None:
    """Write the model as one file, from pixels to label."""
    if onnx + saved_model + web > 1:
        raise click.UsageError("Choose one of --onnx, --saved-model and --web.")
    result = tck.export(
        model,
        output,
        format="web" if web else "saved-model" if saved_model else "onnx",
        progress=progress,
        **options,
    )
    checked = "on the model's own pictures, it gives the model's answers"
    if "agreement" in result:
        checked = f"on the model's own pictures, {percent(result['agreement'])} of its answers are the same"
    written = " and ".join(filter(None, (result["path"], result["gallery"])))
    say(f"Wrote {written}. Its input is '{result['input']}'; {checked}.")
    if web:
        say("Copy the folder to any static host. To try it here, run python -m http.server in it.")
