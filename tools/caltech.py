"""SCaLE on Caltech 101 beside other classifiers on the very same features, and the paper's figures."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import balanced_accuracy_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import tck
from tck.base.neighbours import Index, squared_distances, unit
from tck.config import filled
from tck.config.presets import PRESETS, paper_layer
from tck.config.sections import CascadeConfig, LayerConfig
from tck.data.cache import Cache
from tck.embedders.descriptors import CODEBOOK_FILE
from tck.embedders.descriptors.extract import Extractor
from tck.media.images import fit, read_image
from tck.scale.cascade import fit_cascade
from tck.scale.rbf import fit_mapping
from tck.teacher import Teacher
from tools import datasets
from tools.runs import print_table, remembered, run_tck, work_option

FLAGS = {"default": ["--features", "phog,sift", "--scale"], "paper": ["--preset", "scale-paper"]}
ABLATION_IMAGES = 15
FROZEN_SIDE = 112  # pixels; a quarter of the usual 224's cost


@dataclass(frozen=True)
class Task:
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    truth: np.ndarray

    def rank(self) -> np.ndarray:
        return np.arange(len(self.labels)) - np.searchsorted(self.labels, self.labels)

    def first(self, count: int) -> "Task":
        rows = self.rank() < count
        return Task(self.train[rows], self.labels[rows], self.test, self.truth)

    def validation(self) -> "Task":
        """A fifth of the training images as the test, for tuning."""
        held = self.rank() % 5 == 0
        return Task(self.train[~held], self.labels[~held], self.train[held], self.labels[held])

    def mapped(self, mapping: Callable[[np.ndarray], np.ndarray]) -> "Task":
        return Task(mapping(self.train), self.labels, mapping(self.test), self.truth)

    def score(self, predicted: np.ndarray) -> float:
        return 100 * float(balanced_accuracy_score(self.truth, predicted))


def knn(task: Task) -> float:
    return task.score(task.labels[Index(task.train).nearest(task.test)[1][:, 0]])


def svm(task: Task, cost: float, gamma: float | None) -> float:
    """One against the rest. `gamma` is relative to the data's variance; None is linear."""
    variance = task.train.var(axis=0).sum()
    mean = task.train.mean(axis=0)

    def kernel(points: np.ndarray) -> np.ndarray:
        if gamma is None:
            return (points - mean) @ (task.train - mean).T / variance
        return np.exp(-gamma * squared_distances(points, task.train) / variance)

    model = OneVsRestClassifier(SVC(C=cost, kernel="precomputed")).fit(kernel(task.train).astype(float), task.labels)
    return task.score(model.predict(kernel(task.test).astype(float)))


def tuned_svm(task: Task, costs: Sequence[float], gammas: Sequence[float | None]) -> float:
    return svm(task, *max(product(costs, gammas), key=lambda setting: svm(task.validation(), *setting)))


def one_hot(task: Task) -> float:
    targets = np.eye(task.labels.max() + 1)[task.labels]
    mapping = fit_mapping(task.train, targets - targets.mean(axis=0), LayerConfig(), np.random.default_rng(0))
    return task.score(mapping(task.test).argmax(axis=1))


def by_layer(task: Task, layers: Sequence[dict[str, Any]]) -> list[float]:
    config = CascadeConfig(layers=tuple(LayerConfig(**layer) for layer in layers), check=False)
    scores = []
    for mapping in fit_cascade(task.train, task.labels[:, None], config, 0).mappings:
        task = task.mapped(mapping)
        scores.append(knn(task))
    return scores


def by_depth(task: Task, layer: dict[str, Any], depth: int = 1) -> list[float]:
    return by_layer(task, [layer] * depth)


def product_run(name: str, work: Path) -> dict[str, Any]:
    def run() -> dict[str, Any]:
        root = datasets.require("caltech-101")
        model = work / "models" / f"caltech.{name}"
        trained = run_tck("train", root / "train", "-o", model, "--force", *FLAGS[name])
        accuracy = json.loads(run_tck("evaluate", model, root / "test", "--json").output)["mean_class_accuracy"]
        return {
            "accuracy": 100 * accuracy,
            "seconds": trained.seconds,
            "megabytes": trained.megabytes,
            "layers": tck.info(model)["scale_layers"],
        }

    return remembered(work, f"caltech.{name}", run)


def features_of(name: str, work: Path, **changes: bool) -> Task:
    """The descriptors that the product's model `name` works on."""
    product_run(name, work)
    model = work / "models" / f"caltech.{name}"
    config = filled(tck.info(model)["config"])
    settings = config.descriptors.model_copy(update=changes)
    extractor = Extractor(config.features, settings, config.size, np.load(model / CODEBOOK_FILE), Cache())
    return _described_by(extractor.describe_all)


def frozen_features(work: Path) -> Task:
    """DINOv2-S's class token, as the teacher runs it in 8 bits."""
    file = work / "features" / "caltech.dinov2.npz"
    if not file.exists():
        teacher = Teacher()

        def describe(images: Iterable[np.ndarray]) -> Iterable[np.ndarray]:
            return (unit(teacher.describe(fit(image, FROZEN_SIDE)[None])[:, 0])[0] for image in images)

        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, **vars(_described_by(describe)))
    return Task(**np.load(file))


def _described_by(describe: Callable[[Iterable[np.ndarray]], Iterable[np.ndarray]]) -> Task:
    arrays = []
    for split in datasets.caltech(datasets.require("caltech-101")):
        images = (read_image(path) for paths in split.values() for path in paths)
        arrays += [np.stack(list(describe(images))), np.repeat(np.arange(len(split)), [*map(len, split.values())])]
    return Task(*arrays)


def baselines(task: Task) -> dict[str, Any]:
    return {
        "plain kNN": knn(task),
        "linear SVM": tuned_svm(task, (0.3, 3), (None,)),
        "kernel SVM, tuned": tuned_svm(task, (3, 30), (0.1, 0.3, 0.7)),
        "RBF onto one-hot labels": one_hot(task),
    }


def curves(task: Task) -> dict[str, Any]:
    """Panel, then line, then {x: accuracy}."""
    few = task.first(ABLATION_IMAGES)
    layers = {"tck's layer": {}, "the paper's layer": {**paper_layer(0.5, 0.2, 0.3, 16, 190), "width": 128}}
    sizes = {count: task.first(count) for count in (5, 10, 15, 20, 30)}
    terms: dict[str, dict[str, Any]] = {
        "inner": {"pull": 0, "push": 0},
        "push, pull": {"pull": 0.5, "push": 0.5},
        "all three": {},
    }
    sweeps = {"Energy terms": terms, "Neighbours": {str(n): {"neighbours": n} for n in (4, 16, 32, 64)}}
    sweeps["Kernels"] = {str(n): {"kernels": n} for n in (50, 190, 600, 1500)}
    panels: dict[str, Any] = {
        "Images a class": {
            **{line: {str(n): by_depth(part, layer)[0] for n, part in sizes.items()} for line, layer in layers.items()},
            "plain kNN": {str(n): knn(part) for n, part in sizes.items()},
        },
        "Depth": {line: dict(zip("1234", by_depth(few, layer, 4), strict=True)) for line, layer in layers.items()},
    }
    for panel, settings in sweeps.items():
        panels[panel] = {
            line: {x: by_depth(few, {**layer, **change})[0] for x, change in settings.items()}
            for line, layer in layers.items()
        }
    return panels


def _plot(panels: dict[str, Any], file: Path) -> None:
    figure = Figure((12, 3), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for name, points in lines.items():
            axes.plot(list(points), list(points.values()), "o" if title == "Energy terms" else "o-", label=name)
        axes.set(xlabel=title, ylim=(0, 75))
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Mean class accuracy, %")
    figure.axes[0].legend(frameon=False, fontsize=8, loc="lower right")
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=110)


def _print_layers(work: Path) -> None:
    """1-NN after each layer of the preset, and of the paper's settings to the letter."""
    preset = PRESETS["scale-paper"]["cascade"]["layers"]
    cascades = {"preset": preset, "no classmates": [{**layer, "classmates": 0} for layer in preset]}
    task = features_of("paper", work)
    rows = []
    for name, layers in cascades.items():
        rows.append([name, knn(task), *by_layer(task, layers)])
    print_table(["", "input", *map(str, range(1, len(preset) + 1))], rows)


def _print_table(work: Path) -> None:
    def baselines_of(name: str) -> dict[str, Any]:
        return remembered(work, f"caltech.{name}.baselines", lambda: baselines(features_of(name, work)))

    columns = [baselines_of(name) for name in FLAGS]
    runs = [product_run(name, work) for name in FLAGS]
    rows = [[method, *(column[method] for column in columns)] for method in columns[0]]
    rows += [[key, *(run[key] for run in runs)] for key in ("accuracy", "layers", "seconds", "megabytes")]
    print_table(["", *FLAGS], rows)

    def saliency() -> dict[str, Any]:
        tasks = {"without": features_of("default", work, saliency=False), "with": features_of("default", work)}
        return {name: [knn(task.validation()), by_depth(task.validation(), {})[0]] for name, task in tasks.items()}

    found = remembered(work, "caltech.saliency", saliency)
    print_table(
        ["saliency, on held-out training images", "plain kNN", "tck's layer"],
        [[name, *row] for name, row in found.items()],
    )


@click.command()
@click.argument("part", type=click.Choice(["table", "layers", "frozen", "figures"]))
@click.option("--plot", type=click.Path(path_type=Path), default="docs/images/scale.png", show_default=True)
@work_option
def main(part: str, plot: Path, work: Path) -> None:
    """Mean class accuracy on TCK_DATA/caltech-101, which must be split into train/ and test/."""
    if part == "figures":
        _plot(remembered(work, "caltech.curves", lambda: curves(features_of("default", work))), plot)
    elif part == "layers":
        _print_layers(work)
    elif part == "frozen":
        task = frozen_features(work)
        print_table(["", "DINOv2-S"], {"SCaLE, one layer": by_depth(task, {})[0], **baselines(task)}.items())
    else:
        _print_table(work)


if __name__ == "__main__":
    main()
