import click

import tck

from .console import crop_option, say


@click.command()
@click.argument("model")
@click.option("--onnx", is_flag=True, help="Write one ONNX file.  [default]")
@click.option("--saved-model", is_flag=True, help="Write a TensorFlow SavedModel folder.")
@click.option("-o", "--output", metavar="FILE", help="Where to write.  [default: MODEL.onnx or MODEL.savedmodel]")
@click.option("--embedder-only", is_flag=True, help="Leave the vote out, and write the gallery beside the file.")
@crop_option
def export(
    model: str, onnx: bool, saved_model: bool, output: str | None, embedder_only: bool, crop: str | None
) -> None:
    """Write the model as one file, from pixels to label."""
    if onnx and saved_model:
        raise click.UsageError("Choose one of --onnx and --saved-model.")
    result = tck.export(
        model, output, format="saved-model" if saved_model else "onnx", embedder_only=embedder_only, crop=crop
    )
    checked = f"it matches the Keras model within {result['difference']:.0e}"
    written = " and ".join(filter(None, (result["path"], result["gallery"])))
    say(f"Wrote {written}. Its input is '{result['input']}'; {checked}.")
