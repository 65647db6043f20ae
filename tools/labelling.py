"""How well `tck suggest` spends the user's labels, and how well `tck report` finds wrong ones."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import tck
from tck.media.paths import clips_under, media_under
from tck.media.video import RATE, Reader, frames_at
from tools.benchmark import measure, model_folder
from tools.protocols import lay_out
from tools.runs import print_table, remembered, run_tck, work_option

COUNTS = (25, 50, 75, 100, 150)
TITLES = {"eth80": "A clip an object", "eth80-joined": "Unequal clips joined into one file"}
Moment = tuple[Path, float]


def _objects(root: Path) -> dict[Moment, str]:
    """The object in each frame. A joined file has its answers listed beside it."""
    if (root / "truth.txt").exists():
        names = (root / "truth.txt").read_text().split()
        return {(root / "video" / "all.mp4", round(at / RATE, 3)): name for at, name in enumerate(names)}
    return {(clip, round(frame.time, 3)): clip.stem for clip in clips_under(root / "video") for frame in Reader(clip)}


def _accuracy(model: Path, root: Path, moments: Sequence[Moment], objects: dict[Moment, str]) -> float:
    """Over all test views, so an object that got no label counts as missed."""
    times = defaultdict(list)
    for path, time in moments:
        times[path].append(time)
    with tempfile.TemporaryDirectory() as scratch:
        for path, wanted in times.items():
            for time, image in frames_at(path, wanted):
                Path(scratch, "labels", objects[path, time]).mkdir(parents=True, exist_ok=True)
                Image.fromarray(image).save(Path(scratch, "labels", objects[path, time], f"{time}.png"))
        shutil.copytree(model, Path(scratch, "model"))
        tck.add(Path(scratch, "model"), Path(scratch, "labels"))
        result = tck.evaluate(Path(scratch, "model"), root / "test")
    return 100 * result["accuracy"] * result["count"] / (result["count"] + result["unknown_count"])


def curves(protocol: str, work: Path) -> dict[str, Any]:
    measure(protocol, "no-labels", 0, work)
    root = lay_out(protocol, work)
    model = model_folder(protocol, "no-labels", 0, work)
    objects = _objects(root)
    every = list(objects)
    with tempfile.TemporaryDirectory() as scratch:
        suggested = [
            (Path(r["path"]), r["time"])
            for r in tck.suggest(model, video=root / "video", n=max(COUNTS), output=scratch)
        ]
    shuffled = [every[at] for at in np.random.default_rng(0).permutation(len(every))]
    result: dict[str, Any] = defaultdict(dict)
    for count in COUNTS:
        even = [every[int((at + 0.5) * len(every) / count)] for at in range(count)]
        for name, moments in (
            ("tck suggest", suggested[:count]),
            ("evenly spaced", even),
            ("random", shuffled[:count]),
        ):
            result[name][str(count)] = [
                len({objects[moment] for moment in moments}),
                _accuracy(model, root, moments, objects),
            ]
    return result


@click.group()
def main() -> None:
    """Benchmarks of labelling effort."""


@main.command()
@click.argument("protocols", nargs=-1, required=True, type=click.Choice(list(TITLES)))
@click.option("--plot", type=click.Path(path_type=Path), default="runs/suggest.png", show_default=True)
@work_option
def suggest(protocols: tuple[str, ...], plot: Path, work: Path) -> None:
    """Accuracy against the number of labels, from a model trained with none."""
    figure = Figure((1 + 4 * len(protocols), 3.2), layout="constrained")
    rows = []
    for axes, protocol in zip(
        figure.subplots(1, len(protocols), sharey=True, squeeze=False)[0], protocols, strict=True
    ):
        for name, points in remembered(work, f"{protocol}.suggest", partial(curves, protocol, work)).items():
            axes.plot(COUNTS, [accuracy for _, accuracy in points.values()], "o-", label=name)
            rows.append([protocol, name, *points["100"]])
        axes.set(title=TITLES[protocol], xlabel="Frames labelled", ylim=(0, 100))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Accuracy on 80 objects, %")
    figure.axes[0].legend(frameon=False)
    figure.savefig(plot, dpi=120)
    print_table(["", "100 frames by", "objects shown", "accuracy"], rows)


@main.command()
@click.argument("protocol")
@click.option("--video/--no-video", default=True)
@work_option
def swaps(protocol: str, video: bool, work: Path) -> None:
    """Swap 5% of PROTOCOL's labels, train, and count the swaps that the report doubts."""
    root = lay_out(protocol, work)
    folder = work / "swapped" / f"{protocol}.{video}"
    rng = np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    photos = media_under(Path(shutil.copytree(root / "labelled", folder / "labelled")))
    classes = sorted({photo.parent for photo in photos})
    swapped = set()
    for at in rng.choice(len(photos), round(0.05 * len(photos)), replace=False):
        others = [other for other in classes if other != photos[at].parent]
        swapped.add(str(photos[at].rename(others[rng.integers(len(others))] / f"moved-{at}.png")))
    run_tck("train", folder / "labelled", *(["--video", root / "video"] if video else []), "-o", folder / "model")
    doubts = set(tck.report(folder / "model", output=folder / "report.html")["doubts"])
    print_table(
        ["", "photos", "swapped", "swaps doubted", "others doubted"],
        [[protocol, len(photos), len(swapped), len(doubts & swapped), len(doubts - swapped)]],
    )


if __name__ == "__main__":
    main()
