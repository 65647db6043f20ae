from collections import Counter
from typing import Any

import click

import tck

from .console import Skipped, json_option, progress, say, say_json, zone_options

REASONS = {"rate": "above 12 a second", "idle": "unchanged", "fade": "in a fade", "blank": "blank"}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--video", multiple=True, metavar="PATH", help="Read this as footage, as train --video does. Repeatable.")
@click.option("--find", is_flag=True, help="Read boxes, or cut each labelled thing out, as train --find does.")
@click.option("--empty", multiple=True, metavar="PATH", help="For --find: the scene with nothing in it.")
@zone_options
@click.option("--sheet", metavar="FILE", help="Write a contact sheet, a row a shot or class, as .png or .jpg.")
@click.option("--size", type=int, metavar="PIXELS", help="The training size.  [default: 128]")
@click.option("--config", metavar="FILE", help="The settings that training will get, as TOML.")
@json_option
def inspect(paths: tuple[str, ...], config: str | None, as_json: bool, **options: Any) -> None:
    """Show what training will see of videos, photos and label tables."""
    if not paths and not options["video"]:
        raise click.UsageError("Give a PATH to inspect.")
    skipped = Skipped()
    result = tck.inspect(paths, config=tck.Config.load(config), on_error=skipped, progress=progress, **options)
    for record in result["files"]:
        if as_json:
            say_json(record)
        else:
            say(_describe(record) + _for_finding(record))
    for summary in [] if as_json else result["labels"]:
        say()
        say(f"{summary['path']}: {len(summary['counts'])} classes")
        for name, count in summary["counts"].items():
            say(f"{count:>8}  {name}")
        for kind, heading in (("duplicates", "Duplicates"), ("conflicts", "Conflict")):
            for group in summary[kind]:
                say(f"{heading}: " + ", ".join(f"{row['path']} ({row['label']})" for row in group))
    skipped.exit_if_any()


def _for_finding(record: dict[str, Any]) -> str:
    split = f", {record['split']}" if record.get("split") else ""
    if record.get("uncut"):
        return f"{split}; not cut out: {record['uncut']}"
    if "uncut" in record:
        return split + (f"; {record['doubt']}" if record["doubt"] else "")
    if "objects" not in record:
        return ""
    counts = Counter(thing["label"] for thing in record["objects"])
    things = [f"{count} {label}" for label, count in counts.items()]
    if crowds := len(record.get("crowds", ())):
        things.append(f"{crowds} crowd region{'s' * (crowds > 1)}")
    return f"{split}; {', '.join(things) or 'an empty scene'}"


def _describe(record: dict[str, Any]) -> str:
    line = f"{record['path']}: {record['width']}×{record['height']}"
    if "frames" not in record:
        return line
    shots = len(record["cuts"]) + 1
    dropped = ", ".join(f"{count} {REASONS[reason]}" for reason, count in record["dropped"].items())
    line += f", {record['seconds']:.1f} s, {shots} shot{'s' * (shots > 1)}"
    line += f"; keeps {record['kept']} of {record['frames']} frames"
    return line + (f" (drops {dropped})" if dropped else "")
