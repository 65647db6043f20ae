"""`tck improve` on the real-camera sets: with pictures from the place of use, answers, and foreign footage."""

import csv
import shutil
from pathlib import Path
from typing import Any

import click
import numpy as np

import tck
from tck.data.inputs import File, pictures_in
from tck.data.marks import Role
from tck.media.images import read_image, shrink
from tck.media.paths import media_under
from tools import datasets
from tools.benchmark import model_folder
from tools.protocols import FIELD
from tools.runs import print_table, remembered, work_option

STAGES = ("start", "improved", "answered", "foreign")
FIGURES = ("right", "wrong", "unknown", "accuracy")
COMPARED_SIDE = 16  # pixels, at which a frame is matched with the photo that it was made from


def field(name: str) -> Path:
    return datasets.data_folder("field") / name


def trained(name: str, work: Path) -> Path:
    """The same model as tools.benchmark makes."""
    model = model_folder(name, "default", 0, work)
    if not model.exists():
        model.parent.mkdir(parents=True, exist_ok=True)
        tck.train(field(name) / "labelled", video=list(field(name).glob("video")), output=model)
    return model


def place_of_use(name: str, work: Path) -> Path:
    """The set's unlabelled clips, or else the photos of dev/ in one folder, under names that tell nothing."""
    if (field(name) / "unlabelled").exists():
        return field(name) / "unlabelled"
    folder = work / "data" / f"{name}-unlabelled"
    folder.mkdir(parents=True, exist_ok=True)
    photos = media_under(field(name) / "dev")
    for photo, number in zip(photos, np.random.default_rng(0).permutation(len(photos)), strict=True):
        shutil.copyfile(photo, folder / f"{number:04}{photo.suffix}")
    return folder


def answers_to(questions: list[dict[str, Any]], name: str, table: Path) -> Path:
    """Each photo or moment gets the true label of the photo in dev/ that it shows."""
    photos = media_under(field(name) / "dev")
    looks = np.array([_look(read_image(photo)) for photo in photos])
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "label", "time"])
        for asked, image in pictures_in(File(each["path"], Role.THING, time=each["time"]) for each in questions):
            nearest = np.abs(looks - _look(image)).sum(axis=1).argmin()
            writer.writerow([asked.path.resolve(), photos[nearest].parent.name, asked.time])
    return table


def _look(image: np.ndarray) -> np.ndarray:
    return np.resize(shrink(image, COMPARED_SIDE).astype(float), 3 * COMPARED_SIDE**2)


def measure(name: str, stage: str, work: Path) -> dict[str, Any]:
    def copy_of(source: Path) -> Path:
        target = model_folder(name, stage, 0, work)
        shutil.rmtree(target, ignore_errors=True)
        return Path(shutil.copytree(source, target))

    def run() -> dict[str, Any]:
        said: dict[str, Any] = {}
        if stage == "start":
            model = trained(name, work)
        elif stage == "answered":
            questions = measure(name, "improved", work)["said"]["questions"]
            model = copy_of(model_folder(name, "improved", 0, work))
            said = tck.retrain(model, answers_to(questions, name, work / f"{name}-answers.csv")) or {}
        else:
            foreign = field("hands" if name == "fruit" else "fruit") / "video"
            model = copy_of(trained(name, work))
            said = tck.improve(model, foreign if stage == "foreign" else place_of_use(name, work))
        return {"said": said, "test": tck.evaluate(model, field(name) / "test")}

    return remembered(work, f"{name}.improving.{stage}", run)


def cell(result: dict[str, Any]) -> str:
    figures = " / ".join(f"{100 * (result['test'][key] or 0):.1f}" for key in FIGURES)
    return figures + (", not kept" if result["said"].get("kept") is False else "")


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(FIELD), metavar="SET...")
@click.option("--stage", "stages", multiple=True, default=STAGES, type=click.Choice(STAGES), help="Repeatable.")
@work_option
def main(names: tuple[str, ...], stages: tuple[str, ...], work: Path) -> None:
    """Right / wrong / unknown / accuracy, in %, on each SET's test/. `improve` never sees those pictures."""
    print_table(["", *stages], ([name, *(cell(measure(name, stage, work)) for stage in stages)] for name in names))


if __name__ == "__main__":
    main()
