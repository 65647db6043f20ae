"""The SCaLE paper's four experiments, with its settings (Wu et al., 2013, section 4) or tck's defaults."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

import tck
from tck.config import Config
from tck.config.presets import PRESETS, paper_layer
from tck.review.measures import VOC_LEVELS, average_precision
from tools import datasets
from tools.runs import work_option


def _settings(features: list[str], layers: list[dict[str, Any]], codebook: int = 1024, **more: Any) -> dict[str, Any]:
    return {"features": features, "descriptors": {"codebook": codebook}, "cascade": {"layers": layers}, **more}


PAPER = {
    "caltech-101": _settings(["phog", "sift"], PRESETS["scale-paper"]["cascade"]["layers"]),
    "caltech-256": _settings(
        ["phog", "sift"], [paper_layer(1 / 2, 0.35, 0.35, 31, 580)] * 4 + [paper_layer(2 / 3, 0.45, 0.45, 31, 580)] * 3
    ),
    "voc2007": _settings(
        ["phog", "sift"],
        [paper_layer(2 / 3, 0.15, 0.15, 26, 480)] * 10,
        4096,
        multi_label=True,
        gallery={"neighbours": 64},
    ),
    "norb": _settings(["centrist"], [paper_layer(3 / 4, 0.45, 0.45, 600, 360)] * 8),
}


def write_table(file: Path, rows: Iterable[tuple[Path, object]]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as output:
        csv.writer(output).writerows([("path", "label"), *((path.resolve(), label) for path, label in rows)])
    return file


def _norb_rows(root: Path, split: str, folder: Path) -> Iterable[tuple[Path, int]]:
    """Each stereo pair side by side, as one image."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, (pair, category) in enumerate(zip(*datasets.norb(root, split), strict=True)):
        Image.fromarray(np.hstack(list(pair))).save(folder / f"{number}.png")
        yield folder / f"{number}.png", int(category)


def tables(name: str, root: Path, folder: Path) -> tuple[Path, Path]:
    """The data set's training and test images, as a user's label tables."""
    splits: list[Iterable[tuple[Path, object]]]
    if name == "norb":
        splits = [_norb_rows(root, split, folder / split) for split in ("training", "testing")]
    elif name == "voc2007":
        listed = (datasets.voc(root, split) for split in ("trainval", "test"))
        splits = [
            [(path, label) for label, flags in s.items() for path, flag in flags.items() if flag > 0] for s in listed
        ]
    else:
        chosen = datasets.caltech(root, *((30, 50) if name == "caltech-101" else (60, 100)))
        splits = [[(path, label) for label, paths in split.items() for path in paths] for split in chosen]
    return write_table(folder / "train.csv", splits[0]), write_table(folder / "test.csv", splits[1])


def voc_score(model: Path, root: Path) -> float:
    """Mean average precision by VOC's rule, which leaves out images that hold only a "difficult" instance."""
    flags = datasets.voc(root, "test")
    paths = sorted({path for marks in flags.values() for path in marks})
    scores = {path: record["scores"] for path, record in zip(paths, tck.predict(model, paths), strict=True)}
    precisions = []
    for label, marks in flags.items():
        judged = [path for path, flag in marks.items() if flag]
        truth = np.array([marks[path] > 0 for path in judged])
        if truth.any():
            own = np.array([scores[path].get(label, 0) for path in judged])
            precisions.append(average_precision(own, truth, int(truth.sum()), VOC_LEVELS))
    return float(np.mean(precisions))


@click.command()
@click.argument("name", type=click.Choice(list(PAPER)))
@click.option("--defaults", is_flag=True, help="Use tck's default cascade instead of the paper's settings.")
@work_option
def main(name: str, defaults: bool, work: Path) -> None:
    """Train on the data set NAME under TCK_DATA, and print its score."""
    root = datasets.require(name)
    settings = PAPER[name]
    config = Config.load(preset="scale-paper", **settings)
    if defaults:
        config = Config.load(features=config.features, scale=True, multi_label=config.multi_label)
    train, test = tables(name, root, work / "data" / name)
    model = work / "models" / f"{name}.{'default' if defaults else 'paper'}"
    tck.train(train, output=model, config=config, force=True)
    if name == "voc2007":
        click.echo(json.dumps({"mean_average_precision": voc_score(model, root)}))
    else:
        click.echo(
            json.dumps({key: value for key, value in tck.evaluate(model, test).items() if key.endswith("accuracy")})
        )


if __name__ == "__main__":
    main()
