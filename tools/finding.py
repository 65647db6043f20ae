"""Finding: real scenes, look-alikes, eggs and the belt, and what a frame costs."""

import json
import shutil
import timeit
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import onnxruntime

import tck
from tck.formats.boxes import read_boxes
from tck.formats.resolve import resolve_tests
from tck.locate import reading
from tck.locate.boxes import nesting, overlaps
from tck.media.video import frames_at
from tck.model.model import load_model
from tck.review.evaluation import Evaluation
from tck.review.exam import examine
from tools import datasets
from tools.belt import lay_out_belt, lay_out_stills, score_belt
from tools.protocols import COIL_DEV, FIFTHS
from tools.resnet import resnet50
from tools.runs import print_table, remembered, run_tck, work_option

BELTS = {
    "belt": partial(lay_out_belt, taught=FIFTHS, untaught=range(3, 99, 5), scenes="BACKGROUND_Google"),
    "belt-dev": partial(lay_out_belt, taught=COIL_DEV, untaught=range(4, 80, 5), scenes="ketch", each=4),
}
FOOTAGE = {"none": (), "photos": ("--unlabelled", "loose"), "tracks": ("--video", "video")}
VARIANTS = ("default", "unlabelled", "drawn", "added")
ADDED = {
    "drinks": ("cola",),
    "boards": ("Raspberry_Pi_3", "Arduino_Nano"),  # a new shape, and a look-alike
    "cards": ("jack", "ten"),
    "chess": ("black-bishop", "white-knight"),
    "table": ("laptop", "scissors_black"),
}
TAUGHT = {
    "test": ("white-king", "white-rook", "black-pawn", "black-bishop"),
    "dev": ("white-queen", "white-pawn", "black-king", "black-knight"),
}
FIGURES = ("f1", "best_f1", "right", "wrong", "unknown", "scenes_right", "map50")
EGG_LINE = "239,0,239,1000"

split_option = click.option("--split", default="test", type=click.Choice(["dev", "test"]))


@click.group()
def main() -> None:
    """Benchmarks of finding."""


def train(model: Path, *sources: object) -> dict[str, float]:
    finished = run_tck("train", *sources, "--find", "-o", model, "--force")
    return {"training, s": finished.seconds, "MB": finished.megabytes}


def parted(labelled: Path, chosen: Collection[str], folder: Path) -> tuple[Path, Path]:
    """Copies of the chosen classes' folders, and of the rest."""
    for each in labelled.iterdir():
        shutil.copytree(each, folder / ("chosen" if each.name in chosen else "rest") / each.name, dirs_exist_ok=True)
    return folder / "chosen", folder / "rest"


def scored(model: Path, boxes: Path) -> dict[str, Any]:
    loaded = load_model(model)
    result = examine(loaded, resolve_tests(boxes, **reading(loaded.config)), boxes).evaluation
    return {
        **result.summary(),
        "f1": result.f1_at(loaded.head.calibrator.threshold),
        "best_f1": max(map(result.f1_at, np.arange(0.01, 1, 0.01).tolist())),
        "errors": errors_of(result),
    }


def errors_of(result: Evaluation) -> Counter[str]:
    errors = Counter(
        {
            "no box": int((result.answer < 0).sum()),
            "unsure": int((result.unknown & (result.answer >= 0)).sum()),
            "wrong name": int(result.wrong.sum()),
        }
    )
    for row in np.flatnonzero(result.false_finds):
        things = result.boxes[result.picture == result.found_in[row]]
        is_on_one = nesting(result.found.boxes[[row]], things).max(initial=0) > 0.5
        errors["loose or second box" if is_on_one else "clutter"] += 1
    return errors


def measure(name: str, variant: str, seed: int, split: str, work: Path) -> dict[str, Any]:
    root = datasets.data_folder("scenes") / name
    model = work / "models" / f"{name}.{variant}.{seed}"
    if variant == "added":
        later, first = parted(root / "labelled", ADDED[name], work / "data" / name)
        train(model, first, "--seed", seed)
        added = run_tck("add", model, later)
        cost = {"training, s": added.seconds, "MB": added.megabytes}
    else:
        unlabelled = ("--unlabelled", root / "unlabelled") if variant == "unlabelled" else ()
        cost = train(model, root / ("dev/boxes.csv" if variant == "drawn" else "labelled"), *unlabelled, "--seed", seed)
    return {**scored(model, root / split / "boxes.csv"), **cost}


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(["drinks", "boards", "cards", "chess", "table"]))
@click.option("--variant", "variants", multiple=True, default=["default"], type=click.Choice(VARIANTS))
@click.option("--seed", "seeds", multiple=True, default=[0])
@split_option
@work_option
def scenes(names: tuple[str, ...], variants: tuple[str, ...], seeds: tuple[int, ...], split: str, work: Path) -> None:
    """From photos of each thing alone; with `unlabelled` scenes; from dev/'s `drawn` boxes; or with some
    classes `added` afterwards, and then the time is that of adding."""
    rows = []
    for name, variant, seed in product(names, variants, seeds):
        result = remembered(
            work, f"{name}.{variant}.{seed}.{split}", partial(measure, name, variant, seed, split, work)
        )
        figures = [100 * (result[key] or 0) for key in FIGURES]
        errors = ", ".join(f"{count} {kind}" for kind, count in result["errors"].items())
        later = [result["per_class"][each] for each in ADDED[name]]
        right = 100 * np.average([each["right"] for each in later], weights=[each["count"] for each in later])
        rows.append([f"{name}, {variant}, seed {seed}", *figures, right, errors, result["training, s"], result["MB"]])
    print_table(["", *FIGURES, "right, of the classes to add", "errors", "training, s", "MB"], rows)


def untaught_named(model: Path, boxes: Path) -> list[float]:
    """The % of untaught things that get a name, at the threshold at which 90% of the taught ones get their own;
    then the % of untaught and of taught ones that do at the model's own threshold."""
    recogniser = tck.load(model, threshold=0)
    taught = []
    untaught = []
    for scene in read_boxes(boxes, "test"):
        found = recogniser.find(scene.path)
        fits = overlaps(scene.boxes, np.reshape([thing.box for thing in found], (-1, 4))) >= 0.5
        for label, fit in zip(scene.labels, fits, strict=True):
            on_it = [thing for thing, is_on in zip(found, fit, strict=True) if is_on]
            if label in recogniser.classes:
                taught.append(max((thing.confidence for thing in on_it if thing.label == label), default=0))
            else:
                untaught.append(max((thing.confidence for thing in on_it), default=0))
    own = tck.info(model)["threshold"]
    trials = ((untaught, np.quantile(taught, 0.1)), (untaught, own), (taught, own))
    return [100 * float(np.mean(np.array(confidence) >= threshold)) for confidence, threshold in trials]


@main.command()
@split_option
@click.option("--other", "shown", is_flag=True, help="Show training the other eight, with --other.")
@work_option
def alike(split: str, shown: bool, work: Path) -> None:
    """Four chess pieces are taught. How many of the other eight get a name?"""
    root = datasets.data_folder("scenes") / "chess"
    taught, others = parted(root / "labelled", TAUGHT[split], work / "data" / f"alike.{split}")

    def run() -> dict[str, Any]:
        model = work / "models" / f"alike.{split}.{shown}"
        train(model, taught, "--empty", root / "empty.jpg", *(("--other", others) if shown else ()))
        return {"named": untaught_named(model, root / split / "boxes.csv")}

    named = remembered(work, f"alike.{split}.{shown}", run)["named"]
    print_table(["untaught named, %, with 90% of the taught", "at its own threshold", "taught named, there"], [named])


@main.command()
@work_option
def eggs(work: Path) -> None:
    """38 eggs cross the line."""
    root = datasets.data_folder("scenes") / "eggs"
    model = work / "models" / "eggs"

    def run() -> dict[str, Any]:
        train(model, root / "labelled", "--empty", root / "empty.jpg")
        return json.loads(run_tck("find", model, root / "belt.mp4", "--line", EGG_LINE, "--json").output)

    result = remembered(work, "eggs", run)
    print_table(["eggs", "unknown"], [[sum(result["counts"].values()), result["unknown"]]])


def belt_folder(name: str, work: Path) -> Path:
    root = work / "data" / name
    if not (root / "truth.json").exists():
        BELTS[name](root)
    if not (root / "stills/boxes.csv").exists():
        lay_out_stills(root)
    return root


def measure_belt(name: str, footage: str, work: Path) -> dict[str, Any]:
    root = belt_folder(name, work)
    model = work / "models" / f"{name}.{footage}"
    flag_and_folder = FOOTAGE[footage]
    cost = train(model, root / "labelled", *flag_and_folder[:1], *(root / each for each in flag_and_folder[1:]))
    records = [*map(json.loads, run_tck("find", model, root / "test.mp4", "--json").output.splitlines())]
    stills = scored(model, root / "stills/boxes.csv")
    return {**{key: 100 * stills[key] for key in FIGURES}, **score_belt(root, records), **cost}


@main.command()
@click.argument("name", default="belt", type=click.Choice(list(BELTS)))
@click.option("--footage", "kinds", multiple=True, default=["tracks"], type=click.Choice(list(FOOTAGE)))
@work_option
def belt(name: str, kinds: tuple[str, ...], work: Path) -> None:
    """Things counted once under the right name, and untaught ones counted as a known class; and single frames."""
    results = {kind: remembered(work, f"{name}.{kind}", partial(measure_belt, name, kind, work)) for kind in kinds}
    print_table(["footage", *results[kinds[0]]], [[kind, *result.values()] for kind, result in results.items()])


@main.command()
@work_option
def cost(work: Path) -> None:
    """The belt's exported file on one of its frames, beside DETR's backbone. Run `belt` first."""
    ((_, frame),) = frames_at(belt_folder("belt", work) / "test.mp4", [20])
    planes = frame.transpose(2, 0, 1)[None].astype("f4") / 255
    graphs = {
        "tck": Path(tck.export(work / "models/belt.tracks")["path"]).read_bytes(),
        "ResNet-50 alone": resnet50(planes.shape),
    }
    rows = []
    for (name, graph), pixels in zip(graphs.items(), (frame[None], planes), strict=True):
        session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
        times = timeit.repeat(partial(session.run, None, {"image": pixels}), number=1, repeat=15)
        rows.append([name, 1000 * float(np.median(times)), len(graph) / 1e6])
    print_table(["640×360", "ms", "MB"], rows)


if __name__ == "__main__":
    main()
