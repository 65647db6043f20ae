"""The report's plots, as SVG from Matplotlib. No class or file name is ever drawn into one."""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

ACCENT = "#1f6feb"
MUTED = "#6e7781"
WARNING = "#cf222e"
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 10,
    "svg.hashsalt": "tck",
    "figure.constrained_layout.use": True,
}


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()


def coverage_curve(confidence: np.ndarray, right: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """[threshold, 2]: the share accepted, and the accuracy on those (1 where none is)."""
    order = np.argsort(-confidence)
    accepted = np.searchsorted(-confidence[order], -thresholds, "right")
    hits = np.concatenate([[0], np.cumsum(right[order])])[accepted]
    return np.column_stack([accepted / len(right), np.where(accepted, hits / np.maximum(accepted, 1), 1)])


@matplotlib.rc_context(STYLE)
def coverage_plot(curve: np.ndarray, current: np.ndarray) -> bytes:
    figure = Figure((4.8, 3))
    axes = figure.subplots()
    axes.plot(*100 * curve.T, color=ACCENT)
    axes.plot(*100 * current, "o", color=WARNING, label="the model's threshold")
    axes.set(xlabel="Things given a name, %", ylabel="Right, of those, %", xlim=(0, 102))
    axes.set_ylim(min(95, 100 * curve[:, 1].min() - 1), 100.5)
    axes.legend(frameon=False, loc="lower left")
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def training_plot(curves: Mapping[str, np.ndarray]) -> bytes:
    figure = Figure((4.8, 3))
    axes = figure.subplots()
    for name, title, colour in (("supervised", "label loss", ACCENT), ("coherence", "coherence loss", MUTED)):
        if curves[name].any():
            axes.plot(curves["step"], curves[name], color=colour, label=title)
    axes.set(xlabel="Step", ylabel="Loss")
    axes.set_ylim(bottom=0)
    if axes.lines:
        axes.legend(frameon=False)
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def confusion_plot(truth: np.ndarray, predicted: np.ndarray, classes: int) -> bytes:
    """A dot for each pair of classes, so that single mistakes stay visible among a hundred classes."""
    pairs, counts = np.unique(np.column_stack([truth, predicted]), axis=0, return_counts=True)
    share = counts / np.bincount(truth)[pairs[:, 0]]
    wrong = pairs[:, 0] != pairs[:, 1]
    figure = Figure((4.4, 4.2))
    axes = figure.subplots()
    area = np.minimum(400, (260 / classes) ** 2) * share + np.where(wrong, 10, 1)
    axes.scatter(
        pairs[:, 1] + 1,
        pairs[:, 0] + 1,
        area,
        np.where(wrong, WARNING, ACCENT),
        linewidths=0,
        rasterized=len(pairs) > 2000,
    )
    axes.set(xlabel="Taken for class number", ylabel="True class number", xlim=(0, classes + 1), ylim=(classes + 1, 0))
    axes.locator_params(integer=True)
    return _svg(figure)
