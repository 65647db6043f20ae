"""The side-by-side table, and the plot of accuracy against latency."""

import time
from pathlib import Path

import click
import numpy as np
import onnxruntime
from matplotlib.figure import Figure

import tck
from tools.benchmark import cell, measure, model_folder
from tools.peers import FROZEN, PEERS, frozen_file
from tools.runs import print_table, work_option

COLUMNS = ["eth80", "coil-backdrop", "coil-one", "orl1", "coil100", "coil30"]
ROWS = {
    "pixels": "pixel 1-NN",
    "frozen-resnet18": "ResNet-18, frozen",
    "frozen-resnet18-spread": "ResNet-18 + spreading",
    "frozen-dinov2": "DINOv2-S, frozen",
    "frozen-dinov2-spread": "DINOv2-S + spreading",
    "paper": "tck --preset paper",
    "default": "tck",
    "resnet18": "tck --backbone ResNet-18",
    "dinov2": "tck --backbone DINOv2-S",
}


def latency(file: Path, shape: tuple[int, int], seconds: float = 2) -> float:
    """Median milliseconds for one image, on a session with onnxruntime's default settings."""
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    feed = {"image": np.random.default_rng(0).integers(0, 256, (1, *shape, 3), np.uint8)}
    times: list[float] = []
    while sum(times) < seconds or len(times) < 12:
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times[2:]))


def _file(mode: str, work: Path) -> Path | None:
    if mode in PEERS:
        return next((frozen_file(name, work) for name in FROZEN if name in mode), None)
    return Path(tck.export(model_folder("eth80", mode, 0, work))["path"])


def _plot(points: dict[str, tuple[float, float, float]], file: Path) -> None:
    figure = Figure((9, 3.8), layout="constrained")
    titles = ("Views that were never filmed", "The same, with the camera and light changed")
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 2, sharey=True), titles, strict=True)):
        for name, (milliseconds, *accuracy) in points.items():
            colour = "#1f6feb" if name.startswith("tck") else "#6e7781"
            axes.plot(milliseconds, accuracy[column], "o", color=colour)
            left = "backbone" in name  # these crowd the frozen networks that they are built on
            axes.annotate(
                name,
                (milliseconds, accuracy[column]),
                (-6 if left else 6, -3),
                textcoords="offset points",
                color=colour,
                fontsize=8,
                ha="right" if left else "left",
            )
        axes.set(xscale="log", xlabel="Milliseconds an image, 2 CPU cores", title=title, ylim=(0, 104))
        axes.set_xlim(right=25 * max(point[0] for point in points.values()))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Accuracy on 80 objects, one photo each, %")
    figure.savefig(file, dpi=130)


@click.command()
@click.option("--plot", type=click.Path(path_type=Path), default="docs/images/accuracy-latency.png", show_default=True)
@click.option("--only-finished", is_flag=True, help="Leave blank what has not been run yet, instead of running it.")
@work_option
def main(plot: Path, only_finished: bool, work: Path) -> None:
    """Every mode and peer on the main protocols, with training time on eth80, latency and file size."""
    rows, points = [], {}
    for mode, name in ROWS.items():
        wanted = [p for p in COLUMNS if not only_finished or (work / "results" / f"{p}.{mode}.0.json").exists()]
        results = {protocol: [measure(protocol, mode, 0, work)] if protocol in wanted else [] for protocol in COLUMNS}
        cells = [cell(results[protocol], "test") for protocol in COLUMNS]
        row = [name, cells[0], cell(results["eth80"], "test-together"), *cells[1:]]
        row += [f"{result['seconds']:.0f}" for result in results["eth80"]]
        if results["eth80"] and (file := _file(mode, work)):
            small, large = latency(file, (128, 128)), latency(file, (1080, 1920))
            row += [f"{small:.2f}", f"{large:.1f}", f"{file.stat().st_size / 1e6:.1f}"]
            tests = results["eth80"][0]["tests"]
            best = [
                100 * max(tests[test]["accuracy"], tests[test].get("probe", 0)) for test in ("test", "test-together")
            ]
            points[name] = (small, best[0], best[1])
        rows.append(row)
    print_table(
        ["", COLUMNS[0], "eth80, changed", *COLUMNS[1:], "training, s", "128 px, ms", "1080p, ms", "file, MB"], rows
    )
    plot.parent.mkdir(parents=True, exist_ok=True)
    _plot(points, plot)


if __name__ == "__main__":
    main()
