from collections.abc import Iterable
from typing import Any

import click

from .console import Skipped, device_option, json_option, progress, say, say_csv, say_json


@click.command()
@click.argument("model")
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--camera", type=click.IntRange(min=0), metavar="N", help="Find live from this camera until Ctrl-C.")
@click.option(
    "--threshold", type=float, metavar="X", help="Answer unknown below this confidence.  [default: the model's]"
)
@click.option("--count", is_flag=True, help="Give only each class's total: of things in a photo, of tracks in video.")
@click.option("--line", metavar="X1,Y1,X2,Y2", help="Count only what crosses this line, in pixels.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--fps", type=float, default=12, show_default=True, help="Frames a second to sample from video.")
@click.option("--annotate", metavar="PATH", help="Draw the boxes on a copy: a file for one input, else a folder.")
@click.option("--coco", metavar="FILE", help="Write the photos' boxes as COCO JSON.")
@click.option("--yolo", metavar="DIR", help="Write the photos and their boxes as a YOLO data set.")
@device_option
def find(model: str, paths: tuple[str, ...], as_json: bool, as_csv: bool, **options: Any) -> None:
    """Find, name and count the things in images and videos.

    A PATH may also be a camera's rtsp:// or http:// address.
    """
    from tck.api.find import stream_finds

    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    if not paths and options["camera"] is None:
        raise click.UsageError("Give a PATH, or --camera N.")
    skipped = Skipped()
    records = stream_finds(model, paths, on_error=skipped, progress=progress, **options)
    if as_csv:
        _write_csv(records)
    for record in records:
        (say_json if as_json else _describe)(record)
    skipped.exit_if_any()


def _describe(record: Any) -> None:
    place = [record["path"], *([f"{record['time']:.2f}"] if "time" in record else [])]
    rows = [(label or "(unknown)", number) for label, number in _totals(record)] + [
        (
            thing["label"] or "(unknown)",
            f"{thing['confidence']:.3f}",
            ",".join(f"{edge:.0f}" for edge in thing["box"]),
            *([f"track {thing['track']}"] if "track" in thing else []),
        )
        for thing in record.get("objects", ())
    ]
    for row in rows or [("(nothing)",)]:
        say(*place, *row)


def _totals(record: dict[str, Any]) -> list[tuple[str | None, int]]:
    return [*record.get("counts", {}).items(), *([(None, record["unknown"])] if record.get("unknown") else [])]


def _write_csv(records: Iterable[dict[str, Any]]) -> None:
    """Its first columns are those of a table of boxes."""
    for number, record in enumerate(records):
        if not number:
            columns = "count" if "counts" in record else "left top right bottom confidence time track"
            say_csv("path", "label", *columns.split())
        for label, total in _totals(record):
            say_csv(record["path"], label, total)
        if record.get("objects") == []:
            say_csv(record["path"], *[None] * 6, record.get("time"), None)
        for thing in record.get("objects", ()):
            confidence = round(thing["confidence"], 4)
            say_csv(record["path"], thing["label"], *thing["box"], confidence, record.get("time"), thing.get("track"))
