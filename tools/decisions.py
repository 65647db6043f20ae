"""Decisions that a score hides: blind frames, look-alikes and corrections."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from PIL import Image

import tck
from tck.base.progress import silent
from tck.data.inputs import File, pictures_in
from tck.formats.resolve import resolve_tests
from tck.locate import reading
from tck.media.paths import media_under
from tck.model.model import Model, load_model
from tck.project.corrections import correct
from tck.review.evaluation import Evaluation
from tck.review.exam import examine
from tools.benchmark import measure, model_folder
from tools.blind import blind_frames
from tools.protocols import lay_out
from tools.runs import print_table, work_option

BLIND_SCENES = 7  # each gives a frame of every kind
split_option = click.option("--split", default="test", type=click.Choice(["dev", "test"]))


@click.group()
def main() -> None:
    """Benchmarks of what a model decides."""


def blind_named(model: Path, photos: Path) -> list[int]:
    """At its own threshold and at none, and of how many frames."""
    files = media_under(photos)
    frames = blind_frames([Image.open(files[at * len(files) // BLIND_SCENES]) for at in range(BLIND_SCENES)])
    recognisers = (tck.load(model, threshold=threshold) for threshold in (None, 0))
    named = (sum(bool(each.detect(frame, "").accepted.any()) for frame in frames) for each in recognisers)
    return [*named, len(frames)]


@main.command()
@click.argument("model", type=Path)
@click.argument("photos", type=Path)
def blind(model: Path, photos: Path) -> None:
    """How many blind frames, of the sizes of PHOTOS, get a name."""
    print_table(["named", "at a threshold of 0", "of"], [blind_named(model, photos)])


def evaluation_on(model: Model, tests: list[File]) -> Evaluation:
    return examine(model, tests, "the tests", progress=silent).evaluation


@main.command()
@click.argument("protocol", type=click.Choice(["eth80-open", "eth80-dev-open"]))
@work_option
def untaught(protocol: str, work: Path) -> None:
    """The % of untaught things that get a name."""
    measure(protocol, "default", 0, work)
    model = load_model(model_folder(protocol, "default", 0, work))
    result = evaluation_on(model, [*resolve_tests(lay_out(protocol, work) / "test", **reading(model.config))])
    taught = result.is_taught
    at_95 = result.confidence[~taught] >= np.quantile(result.confidence[taught], 0.05)
    shares = [100 * float(each.mean()) for each in (at_95, result.is_named[~taught], result.right[taught])]
    print_table(["with 95% of the taught", "at its own threshold", "taught named rightly, there"], [shares])


def corrected(model: Model, tests: list[File], before: Evaluation, count: int) -> Iterator[tuple[str, Model]]:
    """The model with one wrong guess put right, for each of `count` that are spread evenly."""
    wrong = np.flatnonzero(before.is_taught & ~before.is_guessed & (before.answer >= 0))
    for thing in wrong[:: max(len(wrong) // count, 1)][:count].tolist():
        ((file, image),) = pictures_in([tests[before.picture[thing]]])
        box = before.found.boxes[before.answer[thing]].tolist() if before.has_boxes else None
        name = before.names[thing][0]
        yield name, correct(model, image, name, file.source, box)


@main.command()
@click.argument("model", type=Path)
@click.argument("tests", type=Path)
@click.option("-n", "count", default=20, show_default=True, help="How many corrections, each made alone.")
def corrections(model: Path, tests: Path, count: int) -> None:
    """By how many points one correction lowers another class's right answers. MODEL is not changed."""
    old = load_model(model)
    files = [*resolve_tests(tests, **reading(old.config))]
    before = evaluation_on(old, files)
    found = before.found[before.answer]
    falls = []
    for name, new in corrected(old, files, before, count):
        votes = new.head.vote(found.embeddings, objectness=found.objectness)
        is_right = (before.answer >= 0) & votes.accepted & before.truth[np.arange(len(votes)), votes.best]
        others = [own for other, own in zip(old.classes, before.truth.T, strict=True) if other != name and own.any()]
        falls.append(max(100 * float(before.right[own].mean() - is_right[own].mean()) for own in others))
    print_table(
        ["corrections", "that lower a class by over 3", "largest fall"],
        [[len(falls), sum(fall > 3 for fall in falls), max(falls)]],
    )


if __name__ == "__main__":
    main()
