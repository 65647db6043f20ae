"""Finding: chess, cards and the belt, and what a frame costs."""

import json
import shutil
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import onnxruntime
from onnx import TensorProto, helper

import tck
from tck.base.graphs import OPSET, Builder
from tck.media.video import frames_at
from tools import datasets
from tools.belt import lay_out_belt, score_belt
from tools.protocols import COIL_DEV, FIFTHS
from tools.runs import print_table, remembered, run_tck, work_option

BELTS = {
    "belt": partial(lay_out_belt, taught=FIFTHS, untaught=range(3, 99, 5), scenes="BACKGROUND_Google"),
    "belt-dev": partial(lay_out_belt, taught=COIL_DEV, untaught=range(4, 80, 5), scenes="ketch", each=4),
}
LEFT_OUT = ("black-bishop", "white-knight")
FIGURES = ("map50", "precision", "recall", "scenes_right")


@click.group()
def main() -> None:
    """Benchmarks of finding."""


def measure(name: str, variant: str, split: str, work: Path) -> dict[str, Any]:
    root, model = datasets.data_folder("scenes") / name, work / "models" / f"{name}.{variant}"
    labelled = root / "dev/boxes.csv" if variant == "drawn" else root / "labelled"
    if variant == "added":
        for folder in (root / "labelled").iterdir():
            part = "later" if folder.name in LEFT_OUT else "first"
            shutil.copytree(folder, work / "data" / name / part / folder.name, dirs_exist_ok=True)
        labelled = work / "data" / name / "first"
    seconds = run_tck("train", labelled, "--find", "-o", model, "--force").seconds
    if variant == "added":
        run_tck("add", model, work / "data" / name / "later")
    return {**tck.evaluate(model, root / split / "boxes.csv"), "seconds": seconds}


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(["chess", "cards"]))
@click.option(
    "--variant", "variants", multiple=True, default=["default"], type=click.Choice(["default", "drawn", "added"])
)
@click.option("--split", default="test", type=click.Choice(["dev", "test"]))
@work_option
def scenes(names: tuple[str, ...], variants: tuple[str, ...], split: str, work: Path) -> None:
    """From photos of each thing alone; from dev/'s `drawn` boxes; or with two chess pieces `added` afterwards."""
    rows = []
    for name in names:
        for variant in variants:
            result = remembered(work, f"{name}.{variant}.{split}", partial(measure, name, variant, split, work))
            rows.append([f"{name}, {variant}", *(100 * result[key] for key in FIGURES), result["seconds"]])
    print_table(["", *FIGURES, "training, s"], rows)


def belt_folder(name: str, work: Path) -> Path:
    if not (work / "data" / name / "truth.json").exists():
        BELTS[name](work / "data" / name)
    return work / "data" / name


@main.command()
@click.argument("name", default="belt", type=click.Choice(list(BELTS)))
@work_option
def belt(name: str, work: Path) -> None:
    """Things counted once under the right name, and untaught ones counted as a known class."""
    root, model = belt_folder(name, work), work / "models" / name

    def run() -> dict[str, Any]:
        trained = run_tck("train", root / "labelled", "--video", root / "video", "--find", "-o", model, "--force")
        records = [*map(json.loads, run_tck("find", model, root / "test.mp4", "--json").output.splitlines())]
        return {**score_belt(root, records), "training, s": trained.seconds}

    result = remembered(work, name, run)
    print_table(list(result), [list(result.values())])


def resnet50(shape: tuple[int, ...]) -> bytes:
    """ResNet-50's convolutions, with random weights. DETR runs them and then a transformer, so it is slower."""
    source = helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)
    build, rng = Builder(graph := helper.make_graph([], "resnet50", [source], []), "net"), np.random.default_rng(0)

    def convolve(x: str, before: int, after: int, side: int, stride: int = 1) -> str:
        kernel = rng.normal(0, (before * side**2) ** -0.5, (after, before, side, side))
        return build.Conv(x, kernel, strides=[stride] * 2, pads=[side // 2] * 4)

    x, before = build.MaxPool(build.Relu(convolve("image", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2]), 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if width > 64 and not block else 1
            y = build.Relu(convolve(build.Relu(convolve(x, before, width, 1)), width, width, 3, stride))
            x = build.Relu(
                build.Add(convolve(y, width, 4 * width, 1), x if block else convolve(x, before, 4 * width, 1, stride))
            )
            before = 4 * width
    build.expose("features", x, np.float32, [1, before, "height", "width"])
    build.append()
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", OPSET)]).SerializeToString()


@main.command()
@work_option
def cost(work: Path) -> None:
    """The belt's exported file on one of its frames, beside DETR's backbone. Run `belt` first."""
    ((_, frame),) = frames_at(belt_folder("belt", work) / "test.mp4", [20])
    planes = frame.transpose(2, 0, 1)[None].astype("f4") / 255
    graphs = {
        "tck": Path(tck.export(work / "models/belt")["path"]).read_bytes(),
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
