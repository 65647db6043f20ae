from collections.abc import Iterable
from typing import Any

import click

from .console import Skipped, crop_option, device_option, json_option, progress, say, say_csv, say_json


@click.command()
@click.argument("model")
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--camera", type=click.IntRange(min=0), metavar="N", help="Answer live from this camera until Ctrl-C.")
@click.option("--top", type=int, metavar="N", help="Also give the N best classes, with their scores.")
@click.option(
    "--threshold", type=float, metavar="X", help="Answer unknown below this confidence.  [default: the model's]"
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--fps", type=float, default=12, show_default=True, help="Frames a second to sample from video.")
@click.option("--smooth", type=float, default=1.0, show_default=True, metavar="SECONDS", help="Window to smooth over.")
@click.option("--segments", is_flag=True, help="Merge a video's frames into runs of one label.")
@click.option("--annotate", metavar="FILE", help="Write a copy of the video with its labels, as MP4.")
@click.option("--embeddings", metavar="FILE", help="Write a row for each image and frame to a .npy file.")
@crop_option
@device_option
def predict(model: str, paths: tuple[str, ...], as_json: bool, as_csv: bool, **options: Any) -> None:
    """Label images, videos and folders of them.

    A PATH may also be a camera's rtsp:// or http:// address.
    """
    from tck.api.predict import stream_predictions

    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    if not paths and options["camera"] is None:
        raise click.UsageError("Give a PATH, or --camera N.")
    skipped = Skipped()
    records = stream_predictions(model, paths, on_error=skipped, progress=progress, **options)
    if as_csv:
        _write_csv(records, ["start", "end"] if options["segments"] else ["time"])
    for record in records:
        if as_json:
            say_json(record)
        else:
            times = [f"{record[key]:.2f}" for key in ("time", "start", "end") if key in record]
            ranked = [f"{name} {score:.3f}" for name, score in record.get("ranking", ())]
            zone = [record["zone"]] if "zone" in record else []
            say(record["path"], *times, *zone, record["label"] or "(unknown)", f"{record['confidence']:.3f}", *ranked)
    skipped.exit_if_any()


def _write_csv(records: Iterable[dict[str, Any]], times: list[str]) -> None:
    for number, record in enumerate(records):
        ranking = record.get("ranking", ())
        zone = ["zone"] if "zone" in record else []
        if not number:
            places = [f"{column}_{at}" for at in range(1, len(ranking) + 1) for column in ("class", "score")]
            say_csv("path", *times, *zone, "label", "confidence", *places)
        ranked = [cell for name, score in ranking for cell in (name, f"{score:.4f}")]
        say_csv(record["path"], *map(record.get, times + zone), record["label"], f"{record['confidence']:.4f}", *ranked)
