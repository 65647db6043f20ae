"""Siamese training of the pretrained network's own layers, starting from a finished default model.

This is "probe first, then fine-tune" (Kumar et al., 2022). It is an experiment, and no part of the product.
"""

from pathlib import Path

import click
import numpy as np

from tck.base.runtime import start_tensorflow
from tck.config import Config, changed
from tck.data.examples import Examples
from tck.data.gather import gather
from tck.data.store import FrameStore
from tck.formats.resolve import resolve_inputs
from tck.heads.vote import Vote
from tck.model.model import Model, load_model
from tck.training.lesson import Lesson
from tools.improving import field, trained
from tools.protocols import FIELD
from tools.runs import print_table, work_option

COLOUR_INPUTS = (3, 6)  # channels into the stem and the colour histogram's layers, which stay fixed
BATCH = {"labelled": 16, "pairs": 16}


def accuracy_after(model: Model, dev: Examples, steps: int, rate: float, frozen: float) -> float:
    """On `dev`, with the model's own entries embedded anew. The first `frozen` of the convolutions stay fixed."""
    import keras

    from tck.training.teach import run_in_batches
    from tck.training.trainer import Trainer

    network = model.embedder("cpu").network()
    examples = model.examples
    config = changed(Config.load(**model.config), {"training": {**BATCH, "learning_rate": rate}})
    dropped = dict.fromkeys(model.manifest["dropped_changes"], False)
    lesson = Lesson(examples, changed(config, {"augment": dropped}))
    if steps:
        kinds = keras.layers.Conv2D | keras.layers.DepthwiseConv2D
        every = [layer for layer in network.layers if isinstance(layer, kinds)]
        convolutions = [layer for layer in every if layer.kernel.shape[2] not in COLOUR_INPUTS]
        for layer in convolutions[round(frozen * len(convolutions)) :]:
            layer.trainable = True
        trainer = Trainer(lambda: network, lesson, lesson.changed, steps, labels=examples.labels[:, 0])
        vectors = model.gallery.vectors
        centres = [vectors[examples.labels[:, 0] == number].mean(axis=0) for number in range(len(model.classes))]
        trainer.model.class_kernel.assign(np.transpose(centres))
        trainer.run()
    points = run_in_batches(network, lesson.plain, model.gallery.entries)
    store = FrameStore(dev, lesson.size, config.framing)
    queries = run_in_batches(network, lambda rows: store.read(rows)[..., :3], np.arange(len(dev)))
    best = Vote(model.classes, points, model.head.labels, model.head_settings).vote(queries).best
    return 100 * float(np.mean([model.classes[number] in names for number, names in zip(best, dev.names, strict=True)]))


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(FIELD), metavar="SET...")
@click.option("--steps", default=100, show_default=True)
@click.option("--rate", "rates", multiple=True, default=[3e-5], show_default=True, help="Repeatable.")
@click.option("--frozen", default=0.2, show_default=True, help="The share of the convolutions that stay fixed.")
@work_option
def main(names: tuple[str, ...], steps: int, rates: tuple[float, ...], frozen: float, work: Path) -> None:
    """Accuracy in % on each SET's dev/, before and after."""
    start_tensorflow()

    def row(name: str) -> list[object]:
        model = load_model(trained(name, work))
        given = gather(resolve_inputs(field(name) / "dev"), model.config["size"], lambda *_: None)
        dev = Examples.whole(given)
        after = [accuracy_after(model, dev, steps, rate, frozen) for rate in rates]
        return [name, accuracy_after(model, dev, 0, 1, frozen), *after]

    print_table(["", "default", *(f"deeper, at {rate:g}" for rate in rates)], map(row, names))


if __name__ == "__main__":
    main()
