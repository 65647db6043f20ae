"""The teacher: how well it cuts things out, and what it scores as a finder in its own right."""

import os
import resource
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click
import cv2
import numpy as np

from tck.base.neighbours import unit
from tck.base.progress import silent
from tck.data.detections import Detections
from tck.data.gather import gather
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.formats.boxes import read_boxes
from tck.formats.resolve import file_of, resolve_inputs
from tck.locate.boxes import box_of, overlaps
from tck.locate.cut import Cut, View, cut_out, views_of
from tck.locate.cut.outline import outline_of
from tck.locate.cut.recurring import RIDGE
from tck.locate.finder import KEEPING
from tck.media.images import displayed_size, read_image
from tck.review.evaluation import evaluate
from tck.teacher import Teacher
from tools import datasets
from tools.runs import print_table
from tools.stand_ins import detections

SETS = ("drinks", "boards")
CONDITIONS = ("default", "one class", "one photo", "one photo, a point", "offline")
CLOSE_FIT, FIT = 0.75, 0.5  # overlaps of an outline's box with the true one
# Chosen on dev/:
FAINTEST = 0.2  # a patch's score, from which it may be on a thing
ON_THING = 0.5  # of a region's peak score
MOST_REGIONS = 4  # in a scene
TIMED_FRAMES = 5


@click.group()
def main() -> None:
    """Benchmarks of the teacher. They use tck's cache, so a second run is quick."""


def labelled(name: str) -> tuple[list[View], list[Path]]:
    """The photos as training keeps them, and their files."""
    collection = gather(resolve_inputs(datasets.data_folder("scenes") / name / "labelled"), KEEPING, silent)
    rows = collection.rows_of(Role.THING)
    return views_of(collection, rows), [Path(source) for source in collection.source[rows]]


def true_boxes(name: str, files: Sequence[Path]) -> np.ndarray:
    """In shares of each picture."""
    scenes = read_boxes(datasets.data_folder("scenes") / name / "labelled.csv", "test")
    boxes = {scene.path.resolve(): scene.boxes[0] for scene in scenes}
    return np.array([boxes[file.resolve()] / np.tile(displayed_size(file), 2) for file in files])


def cuts_under(condition: str, views: Sequence[View], truth: np.ndarray) -> list[Cut]:
    """Photos are cut all together, a class at a time, or in groups that have one photo of each class."""
    labels = [view.label for view in views]
    groups: Sequence[object] = [0] * len(views)
    if condition == "one class":
        groups = labels
    elif condition.startswith("one photo"):
        groups = [labels[:at].count(label) for at, label in enumerate(labels)]
    if condition.endswith("a point"):
        middles = ((truth[:, :2] + truth[:, 2:]) / 2).tolist()
        views = [replace(view, point=tuple(middle)) for view, middle in zip(views, middles, strict=True)]
    teacher = None if condition == "offline" else Teacher()
    cuts: dict[int, Cut] = {}
    for group in dict.fromkeys(groups):
        members = [at for at in range(len(views)) if groups[at] == group]
        cuts |= zip(members, cut_out([views[at] for at in members], [], teacher, silent), strict=True)
    return [cuts[at] for at in range(len(views))]


def fit_of(cut: Cut, box: np.ndarray) -> float:
    return (
        0.0
        if cut.mask is None
        else overlaps(box_of(cut.mask)[None], box[None] * np.tile(cut.mask.shape[::-1], 2)).item()
    )


@main.command()
@click.option("--condition", "conditions", multiple=True, default=CONDITIONS, type=click.Choice(CONDITIONS))
def cuts(conditions: tuple[str, ...]) -> None:
    """How many outlines' boxes overlap the true ones, and how many of those that do not are warned of."""
    rows = []
    for name in SETS:
        views, files = labelled(name)
        truth = true_boxes(name, files)
        for condition in conditions:
            made = cuts_under(condition, views, truth)
            fits = np.array([fit_of(cut, box) for cut, box in zip(made, truth, strict=True)])
            is_warned = np.array([bool(cut.fault or cut.doubt) for cut in made])
            counts = [fits >= CLOSE_FIT, fits >= FIT, is_warned & (fits < FIT), is_warned & (fits >= FIT)]
            rows.append([f"{name}, {condition}", len(views), *(int(each.sum()) for each in counts)])
    print_table(["", "photos", f"by {CLOSE_FIT}", f"by {FIT}", "bad and warned of", "good but warned of"], rows)


@dataclass(frozen=True)
class TeacherFinder:
    """A ridge classifier of patches, fitted to the cut-outs. Each connected region that a class claims is a thing."""

    teacher: Teacher
    classes: list[str]
    mean: np.ndarray
    weights: np.ndarray  # [features + 1, classes]

    @classmethod
    def fitted(cls, views: Sequence[View], teacher: Teacher) -> "TeacherFinder":
        classes = sorted({view.label for view in views})
        grids = []
        covers = []
        for view, cut in zip(views, cut_out(views, [], teacher, silent), strict=True):
            if cut.mask is not None:
                grids.append(teacher.patches(view.picture))
                cover = cv2.resize(cut.mask.astype(np.float32), grids[-1].shape[1::-1], interpolation=cv2.INTER_AREA)
                covers.append(np.outer(cover, np.equal(classes, view.label)))
        mean = np.mean([grid.mean(axis=(0, 1)) for grid in grids], axis=0)
        rows = np.vstack([_features(grid, mean) for grid in grids])
        products = rows.T @ rows + RIDGE * len(rows) * np.eye(rows.shape[1])
        return cls(teacher, classes, mean, np.linalg.solve(products, rows.T @ np.vstack(covers)).astype(np.float32))

    def find(self, image: np.ndarray, with_sam: bool) -> Detections:
        """The most confident first."""
        grid = self.teacher.patches(Picture.of(image))
        scores = (_features(grid, self.mean) @ self.weights).reshape(*grid.shape[:2], -1)
        found = []
        for peak, label, strength in sorted(self._regions(scores), key=lambda each: -each[0])[:MOST_REGIONS]:
            chance = np.clip(cv2.resize(strength, image.shape[1::-1]) / (2 * ON_THING), 0, 1)
            mask = outline_of(image, chance, self.teacher)[0] if with_sam else chance > 0.5
            found.append((self.classes.index(label), peak, box_of(mask)))
        best, peaks, boxes = zip(*found, strict=True) if found else ((), (), ())
        return detections(self.classes, best, peaks, boxes)

    def _regions(self, scores: np.ndarray) -> Iterator[tuple[float, str, np.ndarray]]:
        """Each one's peak score, its class, and its scores as shares of the peak."""
        for number, label in enumerate(self.classes):
            own = scores[..., number] * (scores.argmax(axis=2) == number)
            count, parts = cv2.connectedComponents((own > FAINTEST).view(np.uint8))
            for part in range(1, count):
                inside = own * (parts == part)
                yield float(inside.max()), label, inside / inside.max()


def _features(grid: np.ndarray, mean: np.ndarray) -> np.ndarray:
    rows = unit(grid - mean).reshape(-1, grid.shape[2])
    return np.column_stack([rows, np.ones(len(rows), np.float32)])


@main.command()
@click.option("--split", default="test", type=click.Choice(["dev", "test"]))
def finder(split: str) -> None:
    """mAP50 with boxes from DINOv2's patches alone, and with SAM's outlines."""
    rows = []
    for name in SETS:
        model = TeacherFinder.fitted(labelled(name)[0], Teacher())
        scenes = read_boxes(datasets.data_folder("scenes") / name / split / "boxes.csv", "test")
        images = [read_image(each.path) for each in scenes]
        true = [Detections.true(file_of(each).marks, image.shape) for each, image in zip(scenes, images, strict=True)]
        tried = [evaluate([model.find(image, sam) for image in images], true) for sam in (False, True)]
        rows.append([name, *(100 * each.summary()["map50"] for each in tried)])
    print_table(["mAP50", "DINOv2-S", "with SAM"], rows)


@main.command()
def cost() -> None:
    """With an empty cache: cutting out the boards' photos, and finding in a 640×360 frame of the drinks' scenes."""
    model = TeacherFinder.fitted(labelled("drinks")[0], Teacher())
    files = sorted((datasets.data_folder("scenes") / "drinks/dev").glob("*.jpg"))
    frames = (cv2.resize(read_image(file), (640, 360)) for file in files)
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TCK_CACHE"] = cache
        model = replace(model, teacher=Teacher())
        views = labelled("boards")[0]
        for title in ("cutting out", "the same, again"):
            start = time.process_time()
            cut_out(views, [], model.teacher, silent)
            rows.append([f"{title}, {len(views)} photos", f"{time.process_time() - start:.2f}"])
        for title, with_sam in (("a frame, DINOv2-S", False), ("a frame, with SAM", True)):
            seconds = []
            for _ in range(TIMED_FRAMES):
                frame = next(frames)
                start = time.process_time()
                model.find(frame, with_sam)
                seconds.append(time.process_time() - start)
            rows.append([title, f"{np.median(seconds):.2f}"])
    print_table(["", "core-seconds"], rows)
    click.echo(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB")


if __name__ == "__main__":
    main()
