"""What the default costs, beside the convnet and frozen DINOv2-S, in one run. Run it with nothing else running."""

import json
import time
from pathlib import Path

import click
import numpy as np
import onnxruntime

import tck
from tck.data.inputs import Item
from tck.formats.labelled import read_labelled
from tck.media.images import read_image
from tools.benchmark import measure, model_folder
from tools.peers import frozen_file
from tools.protocols import lay_out
from tools.runs import print_table, work_option


def latency(file: Path, shape: tuple[int, ...], seconds: float = 2) -> float:
    """Median milliseconds for one image, on a session with onnxruntime's default settings."""
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    feed = {"image": np.random.default_rng(0).integers(0, 256, (1, *shape, 3), np.uint8)}
    times: list[float] = []
    while sum(times) < seconds or len(times) < 12:
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times[2:]))


@click.command()
@click.argument("protocol", default="fruit")
@work_option
def main(protocol: str, work: Path) -> None:
    """Training time, accuracy, latency and file size on PROTOCOL."""
    models = {
        mode: (measure(protocol, mode, 0, work), model_folder(protocol, mode, 0, work))
        for mode in ("default", "convnet")
    }
    files = {mode: Path(tck.export(model)["path"]) for mode, (_, model) in models.items()}
    files["default, --int8"] = Path(tck.export(models["default"][1], work / "models/int8.onnx", int8=True)["path"])
    files["DINOv2-S, frozen"] = frozen_file("dinov2", work)
    items = read_labelled(lay_out(protocol, work) / "test")
    rows = []
    for name, file in files.items():
        seconds = f"{models[name][0]['seconds']:.0f}" if name in models else ""
        timings = [f"{latency(file, shape):.2f}" for shape in ((128, 128), (1080, 1920))]
        rows.append([name, _accuracy(file, items), seconds, *timings, file.stat().st_size / 1e6])
    print_table([protocol, "accuracy", "training, s", "128 px, ms", "1080p, ms", "file, MB"], rows)


def _accuracy(file: Path, items: list[Item]) -> float | str:
    """Of the exported file itself."""
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    if not (classes := json.loads(session.get_modelmeta().custom_metadata_map.get("classes", "[]"))):
        return ""
    best = (session.run(["scores"], {"image": read_image(item.path)[None]})[0].argmax() for item in items)
    return 100 * float(np.mean([classes[number] in item.labels for number, item in zip(best, items, strict=True)]))


if __name__ == "__main__":
    main()
