"""The state of a run between steps, saved so that `--resume` can carry on from it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tck.base.files import replacing
from tck.errors import TckError


@dataclass
class RunState:
    step: int = 0
    seconds: float = 0.0
    stretch: int = 0  # how many of the run's pauses lie behind it
    finished: bool = False
    curves: list[list[float]] = field(default_factory=list)  # rows of step, seconds and each measure
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # whatever the pauses have worked out


@dataclass(frozen=True)
class Checkpoint:
    file: Path
    run: str  # a fingerprint of the data and the settings
    resume: bool = False  # whether the run starts from the file

    def save(self, state: RunState, weights: Sequence[np.ndarray]) -> None:
        arrays: dict[str, Any] = state.arrays
        rest = json.dumps({**vars(state), "arrays": None, "run": self.run})
        with replacing(self.file) as draft:
            np.savez(draft, *weights, rest=rest, **arrays)

    def load(self) -> tuple[RunState, list[np.ndarray]]:
        try:
            with np.load(self.file) as stored:
                arrays = dict(stored)
            rest = json.loads(str(arrays.pop("rest")))
            weights = [arrays.pop(name) for name in list(arrays) if name.startswith("arr_")]
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise TckError(f"{self.file}: is damaged. Train again without --resume.") from error
        if rest.pop("run") != self.run:
            raise TckError(f"{self.file}: is from other data or settings. Use the same ones, or drop --resume.")
        return RunState(**{**rest, "arrays": arrays}), weights
