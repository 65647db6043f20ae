"""Time and memory of using a model, and of SCaLE. Run these with nothing else running."""

import dataclasses
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import click
import numpy as np
import onnx

import tck
from tck.base.neighbours import unit
from tck.media.paths import media_under
from tools.benchmark import measure, model_folder
from tools.compare import latency
from tools.protocols import lay_out
from tools.runs import print_table, run_tck, timed, work_option

FIT_CASCADE = """
import sys
import numpy as np
from tck.scale import ScaleClassifier
count, width = map(int, sys.argv[1:])
rng = np.random.default_rng(0)
labels = np.arange(count) % 100
features = rng.standard_normal((count, width), np.float32)
features[:, :100] += 4 * np.eye(100, dtype=np.float32)[labels]
print(ScaleClassifier().fit(features, labels).n_layers_)
"""


@click.group()
def main() -> None:
    """Timings."""


@main.command()
@work_option
def serving(work: Path) -> None:
    """Start-up, file size, and latency with large galleries, on the coil100 model."""
    measure("coil100", "default", 0, work)
    model = model_folder("coil100", "default", 0, work)
    image = media_under(lay_out("coil100", work) / "test")[0]
    rows: list[list[object]] = [
        ["tck predict, one image, s", f"{min(run_tck('predict', model, image).seconds for _ in range(3)):.2f}"],
        [
            "import tensorflow, s",
            f"{min(timed([sys.executable, '-c', 'import tensorflow']).seconds for _ in range(3)):.2f}",
        ],
        ["exported file with 100 classes, MB", Path(tck.export(model)["path"]).stat().st_size / 1e6],
    ]
    recogniser = tck.load(model, device="cpu")
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (128, 128, 3), np.uint8)
    head = recogniser.head
    call = 1000 * np.median(timeit.repeat(partial(recogniser, pixels), number=1, repeat=3000))
    bare = latency(Path(tck.export(model)["path"]), (128, 128))
    rows.append(["a call to a loaded model / to its exported file, ms", f"{call:.2f} / {bare:.2f}"])
    for count in (1000, 100_000):
        picks = rng.integers(len(head.points), size=count)
        points = unit(head.points[picks] + rng.normal(0, 0.02, (count, head.points.shape[1])))
        larger = dataclasses.replace(head, points=points, labels=head.labels[picks])
        graph = dataclasses.replace(recogniser, head=larger).graph()
        with tempfile.TemporaryDirectory() as scratch:
            onnx.save(graph, Path(scratch, "model.onnx"))
            rows.append(
                [f"latency with {count:,} entries, ms", f"{latency(Path(scratch, 'model.onnx'), (128, 128)):.2f}"]
            )
    print_table(["", ""], rows)


@main.command()
@work_option
def report(work: Path) -> None:
    """A report on coil100's 6,800 test images, and on ten times as many."""
    measure("coil100", "default", 0, work)
    model = model_folder("coil100", "default", 0, work)
    test = lay_out("coil100", work) / "test"
    with tempfile.TemporaryDirectory() as scratch:
        images = media_under(test)
        rows = []
        for copy in range(10):
            Path(scratch, str(copy)).symlink_to(test.resolve())
        lines = [f"{copy}/{image.relative_to(test)},{image.parent.name}" for copy in range(10) for image in images]
        Path(scratch, "many.csv").write_text("\n".join(["path,label", *lines]))
        for labelled, count in ((test, len(images)), (Path(scratch, "many.csv"), len(lines))):
            run = run_tck("report", model, labelled, "-o", work / "report.html")
            rows.append([count, run.seconds, (work / "report.html").stat().st_size / 1e6])
    print_table(["images", "seconds", "MB"], rows)


@main.command()
@click.argument("samples", type=int)
@click.argument("width", type=int)
def cascade(samples: int, width: int) -> None:
    """The default cascade on SAMPLES synthetic vectors of WIDTH values in 100 classes."""
    run = timed([sys.executable, "-c", FIT_CASCADE, str(samples), str(width)])
    print_table(
        ["samples", "width", "layers kept", "seconds", "MB"],
        [[samples, width, run.output.strip(), run.seconds, run.megabytes]],
    )


if __name__ == "__main__":
    main()
