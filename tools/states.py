"""States from a fixed camera: two real car parks, and a rendered door."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

import tck
from tck.data.inputs import File
from tck.data.zones import ZoneMap
from tck.formats.resolve import resolve_tests
from tck.locate import reading
from tck.media.images import read_image
from tck.media.paths import media_under
from tck.model.model import load_model
from tck.review.exam import examine
from tools import covers, datasets, door, rig
from tools.benchmark import model_folder
from tools.compare import latency
from tools.decisions import blind_named, split_option
from tools.runs import print_table, remembered, run_tck, work_option
from tools.watching import RATE, SENSOR_NOISE, cost_of

COVERS = 40  # of each kind
HOUR = 3600
STEP = 5  # seconds between the rendered frames of a dusk, which fade into each other


@click.group()
def main() -> None:
    """Benchmarks of zones and their states."""


def files_of(name: str, split: str, work: Path) -> tuple[Path, list[object], Path]:
    """The set's folder, what `train` is given beside the unlabelled frames, and the labels to test on."""
    if name == "door":
        root = work / "data" / name
        root = root if root.exists() else door.write_door(root)
        return root, [root / "labelled", "--crop", ",".join(map(str, door.CROP))], root / "test"
    root = datasets.data_folder("states") / name
    return root, [root / "labelled.csv", "--zones", root / "watch.toml"], root / f"{split}.csv"


def covers_named(model: Path, tests: list[File]) -> dict[str, int]:
    """Of `COVERS` zones that are wholly hidden, by each kind of thing."""
    recogniser = tck.load(model)
    zone_map = ZoneMap.of(load_model(model).config["zones"])
    photos = media_under(datasets.data_folder("caltech-101") / "test")
    rng = np.random.default_rng(0)
    named = dict.fromkeys(covers.KINDS, 0)
    for kind in covers.KINDS:
        for seed in range(COVERS):
            frame = Image.open(tests[int(rng.integers(len(tests)))].path)
            zone = int(rng.integers(len(zone_map.names)))
            hidden = covers.covered(frame, zone_map.corners[zone] * frame.size, kind, photos, seed)
            named[kind] += bool(recogniser.detect(hidden, "").accepted[zone])
    return named


def measured(name: str, variant: str, split: str, seed: int, work: Path) -> dict[str, Any]:
    root, arguments, table = files_of(name, split, work)
    model = model_folder(name, variant, seed, work)
    model.parent.mkdir(parents=True, exist_ok=True)
    arguments += ["--unlabelled", root / "unlabelled"] if variant == "unlabelled" else []
    seconds = run_tck("train", *arguments, "--seed", seed, "-o", model, "--force").seconds
    loaded = load_model(model)
    tests = resolve_tests(table, **reading(loaded.config))
    exam = examine(loaded, tests, table)
    result = exam.evaluation
    frame = np.unique([file.source for file in exam.files], return_inverse=True)[1][result.picture]
    miscounts = np.bincount(frame, (result.is_named & (result.guess == 0)).astype(int) - result.truth[:, 0])
    return {
        **exam.summary,
        "rarer": min(exam.summary["per_class"].values(), key=lambda entry: entry["count"])["right"],
        "miscounts": sorted(np.abs(miscounts).astype(int).tolist(), reverse=True)[:4],
        "blind": blind_named(model, root / split if name != "door" else table),
        "covers": covers_named(model, tests),
        "seconds": seconds,
    }


@main.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(["space", "lot", "door"]))
@click.option("--variant", "variants", multiple=True, default=["default", "unlabelled"], show_default=True)
@click.option("--seed", default=0, show_default=True)
@split_option
@work_option
def decisions(names: tuple[str, ...], variants: tuple[str, ...], seed: int, split: str, work: Path) -> None:
    """Right, wrong and unknown in %, from the labelled frames alone, and with the unlabelled ones."""
    rows = []
    for name in names:
        for variant in variants:
            run = partial(measured, name, variant, split, seed, work)
            result = remembered(work, f"{name}.{variant}.{split}.{seed}", run)
            shares = (100 * result[key] for key in ("right", "wrong", "unknown", "rarer"))
            blind = "{} and {} of {}".format(*result["blind"])
            hidden = [*result["covers"].values()]
            rows.append([name, variant, *shares, result["miscounts"], blind, hidden, result["seconds"]])
    headings = ["right", "wrong", "unknown", "the rarer state, right", "worst miscounts of the first state in a frame"]
    hidden_by = f"named, of {COVERS} covered by each of {', '.join(covers.KINDS)}"
    print_table(["", "", *headings, "blind frames named, and at a threshold of 0", hidden_by, "training, s"], rows)


@main.command()
@click.option("--seconds", default=20.0, show_default=True, help="For which the still car park is watched.")
@work_option
def cost(seconds: float, work: Path) -> None:
    """Of the exported files that `decisions lot space` trained. Run it with nothing else running."""
    files = {name: Path(tck.export(model_folder(name, "unlabelled", 0, work))["path"]) for name in ("lot", "space")}
    frames = {name: media_under(datasets.data_folder("states") / name / "dev")[0] for name in files}
    times = [latency(files[name], read_image(frames[name]).shape[:2]) for name in files]
    with tempfile.TemporaryDirectory() as folder:
        held = f"loop={5 * RATE - 1}:1,setpts=N/{RATE}/TB,fps={RATE}"
        shares = []
        for filters in (held, f"{held},{SENSOR_NOISE}"):
            still = rig.as_a_camera_sends(frames["lot"], Path(folder, "still.mp4"), filters)
            shares.append(cost_of(files["lot"], still, 1, seconds, rules="")[1])
    watching = ["watching the still car park, % of one core", "the same with a sensor's noise"]
    print_table(["56 zones, ms", "one zone, ms", *watching], [[*times, *shares]])


@main.command()
@work_option
def dusk(work: Path) -> None:
    """Watches the door that `decisions door` trained for an hour, from afternoon sun to infrared. It stays shut."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for number, hour in enumerate(np.linspace(16, 19, HOUR // STEP)):
            Image.fromarray(door.frame_at(door.Moment(hour), rng)).save(Path(folder, f"{number}.png"))
        fading = f"setpts=N*{STEP}/TB,framerate=fps={RATE}:scene=100,{SENSOR_NOISE}"
        video = rig.as_a_camera_sends(Path(folder, "%d.png"), Path(folder, "dusk.mp4"), fading)
        events = list(tck.watch(model_folder("door", "unlabelled", 0, work), video))
    keys = ("seconds", "type", "problem", "label")
    print_table(keys, [[event.get(key, "") for key in keys] for event in events])


if __name__ == "__main__":
    main()
