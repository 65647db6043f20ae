"""The values of `network.layout`: how closely a picture is looked at."""

from dataclasses import dataclass

import numpy as np

Window = tuple[float, float, float]  # a Gaussian's row, column and deviation, in sides of the picture from its middle


@dataclass(frozen=True)
class Balance:
    """Between the directions that part the known things widely, and the rest."""

    levelling: float  # from 0 to 0.5: how far the few coarse directions are scaled down, to tell look-alikes apart
    spare: float  # variance granted to a direction that parts no known things, since it may part later ones


@dataclass(frozen=True)
class Layout:
    """Where in the picture the maps are pooled."""

    early_taps: tuple[int, ...]  # among the network's maps; these know print, and where it is
    late_taps: tuple[int, ...]  # these know shape
    middle: Window
    cells: int  # a side, of the grid of further windows on the early maps
    step: float
    deviation: float
    axes: int  # that are kept of each part
    weights: tuple[float, float, float]  # of look, layout and colour, unless the data asks for others
    balance: Balance
    closes_in: bool  # on a thing that stands before a plain backdrop

    @property
    def windows(self) -> list[Window]:
        places = (np.arange(self.cells) - (self.cells - 1) / 2) * self.step
        return [self.middle, *((row, column, self.deviation) for row in places for column in places)]


LAYOUTS = {
    "coarse": Layout(
        early_taps=(2, 3, 4, 5, 7, 10),
        late_taps=(11, 14, 17),
        middle=(0, 0, 0.2),
        cells=2,
        step=0.28,
        deviation=0.12,
        axes=512,
        weights=(1.0, 0.5, 0.4),
        balance=Balance(levelling=0.25, spare=0.15),
        closes_in=True,
    ),
    # For things that a finder has framed alike, and that may differ in one small part.
    "fine": Layout(
        early_taps=(3, 5, 7),
        late_taps=(10, 11, 14),
        middle=(0, 0, 0.25),
        cells=5,
        step=0.18,
        deviation=0.07,
        axes=600,
        weights=(1.0, 1.0, 0.4),
        balance=Balance(levelling=0.5, spare=0.04),
        closes_in=False,
    ),
}
