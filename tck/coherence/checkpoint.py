"""The state of a run between steps, saved so that `--resume` can carry on from it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tck.errors import TckError
from tck.files import replacing

CURVES = ("step", "seconds", "supervised", "coherence", "spread")


@dataclass
class RunState:
    step: int = 0
    seconds: float = 0.0
    spreadings: int = 0
    curves: list[list[float]] = field(default_factory=list)
    labels: np.ndarray | None = None  # as last spread


@dataclass(frozen=True)
class Checkpoint:
    file: Path
    run: str  # a fingerprint of the data and the settings

    def save(self, state: RunState, weights: Sequence[np.ndarray]) -> None:
        rest = json.dumps({**vars(state), "labels": None, "run": self.run})
        labels = np.zeros(0) if state.labels is None else state.labels
        with replacing(self.file) as draft:
            np.savez(draft, *weights, labels=labels, rest=rest)

    def load(self) -> tuple[RunState, list[np.ndarray]]:
        try:
            with np.load(self.file) as stored:
                rest, labels = json.loads(str(stored["rest"])), stored["labels"]
                weights = [stored[f"arr_{number}"] for number in range(len(stored.files) - 2)]
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise TckError(f"{self.file}: is damaged. Train again without --resume.") from error
        if rest.pop("run") != self.run:
            raise TckError(f"{self.file}: is from other data or settings. Use the same ones, or drop --resume.")
        return RunState(**{**rest, "labels": labels if len(labels) else None}), weights
