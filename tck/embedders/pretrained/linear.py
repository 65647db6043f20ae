"""A linear map about a centre."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Linear:
    centre: np.ndarray
    matrix: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) @ self.matrix

    @property
    def bias(self) -> np.ndarray:
        return np.asarray(-self.centre @ self.matrix)
