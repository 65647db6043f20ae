"""The losses over a run, as a table and as a TensorBoard log."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

COLUMNS = ("step", "seconds", "supervised", "coherence", "spread")
TABLE_FILE = "curves.csv"
EVENTS_FILE = "tensorboard/events.out.tfevents.0.tck"


def curve_files(curves: Sequence[Sequence[float]], scratch: Path) -> dict[str, bytes]:
    import tensorflow as tf

    lines = [COLUMNS, *([str(int(row[0])), *(f"{value:.5g}" for value in row[1:])] for row in curves)]
    # tf.summary.scalar needs TensorBoard installed; the event file itself does not.
    event = tf.compat.v1.Event
    log = scratch / "events"
    with tf.io.TFRecordWriter(str(log)) as writer:
        writer.write(event(file_version="brain.Event:2").SerializeToString())
        for step, seconds, *values in curves:
            scalars = [{"tag": name, "simple_value": value} for name, value in zip(COLUMNS[2:], values, strict=True)]
            writer.write(event(step=int(step), wall_time=seconds, summary={"value": scalars}).SerializeToString())
    return {TABLE_FILE: "".join(",".join(line) + "\r\n" for line in lines).encode(), EVENTS_FILE: log.read_bytes()}


def read_curves(table: bytes) -> dict[str, np.ndarray]:
    """Empty for an embedder that took no steps."""
    header, *rows = (line.split(",") for line in table.decode().splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True)) if rows else {}
