"""Finding, for each picture, others that show its scene without its thing, and what differs from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.data.pictures import Picture
from tck.locate.boxes import box_of, longer_sides
from tck.locate.cut.difference import SMALL, Sketch, cut_by_difference, sketched
from tck.locate.cut.views import View
from tck.media.images import shrink

COMPARED = 11  # other pictures, at most
EMPTIES_COMPARED = 3  # each shows the whole scene, so few will do
FEWEST_COMPARED = 3  # against one or two pictures alone, their things differ just as ours does
SAME_SCENE = 8.0  # grey levels between two thumbnails
SEEN = 0.4  # the clarity from which one thing stands out from all that differs
CLEAR = 0.8  # the clarity from which hardly anything else differs
SPECK = 5  # pixels at the small size; a difference no longer than this is noise


@dataclass(frozen=True)
class Difference:
    """The one thing that most differs from the scene, with any hand that holds it."""

    mask: np.ndarray
    bare: Picture | None
    clarity: float

    @property
    def is_clear(self) -> bool:
        """The scene behind it is known, and nothing else differs, so the thing lies within the mask."""
        return self.bare is not None and self.clarity > CLEAR

    @property
    def is_the_thing(self) -> bool:
        """Clear, and no arm can be part of it, since an arm reaches in from the edge."""
        return self.is_clear and not (self.mask[[0, -1]].any() or self.mask[:, [0, -1]].any())


class SharedScenes:
    """Pictures are numbered through `views` and then `empties`."""

    def __init__(self, views: Sequence[View], empties: Sequence[Picture]) -> None:
        self.views = views
        pictures = [*(view.picture for view in views), *empties]
        self.image = lru_cache(64)(lambda at: pictures[at].image())
        self.smalls = [shrink(picture.image(), SMALL) for picture in pictures]
        self.thumbnails = np.stack([_thumbnail(small) for small in self.smalls])

    def changes(self, count: int, progress: Progress) -> dict[int, Difference]:
        """For those of the first `count` views in which something stands out."""
        changes = {}
        for at in counted(range(count), count, "Comparing pictures", progress):
            if best := self._clearest(at):
                sketch, others = best
                mask, bare = cut_by_difference(self.image(at), [*map(self.image, others)], sketch)
                if mask.any():
                    changes[at] = Difference(mask, None if bare is None else Picture.of(bare), sketch.clarity)
        return changes

    def shows_nothing(self, at: int, changes: dict[int, Difference]) -> bool:
        """Whether the view is the same as an empty scene, or as another view without its thing."""
        for other in self._same_scene(at):
            if other >= len(self.views):
                empty = self.smalls[other]
            elif other in changes and changes[other].is_the_thing and (bare := changes[other].bare):
                empty = shrink(bare.image(), SMALL)
            else:
                continue
            return bool(longer_sides(box_of(sketched(self.smalls[at], [empty]).blob)) <= SPECK)
        return False

    def _clearest(self, at: int) -> tuple[Sketch, list[int]] | None:
        best: tuple[Sketch, list[int]] | None = None
        for others in self._comparisons(at):
            sketch = sketched(self.smalls[at], [self.smalls[other] for other in others])
            if sketch.clarity > (best[0].clarity if best else SEEN):
                best = (sketch, others)
            if sketch.clarity > CLEAR:
                break
        return best

    def _same_scene(self, at: int) -> list[int]:
        """The most alike first, by the half that differs least, so that a like thing in the same place is no help."""
        gaps = np.sort(np.abs(self.thumbnails - self.thumbnails[at]), kind="stable")
        gaps = gaps[:, : gaps.shape[1] // 2].mean(axis=1)
        return [
            other
            for other in np.argsort(gaps, kind="stable").tolist()
            if other != at and gaps[other] < SAME_SCENE and self.smalls[other].shape == self.smalls[at].shape
        ]

    def _comparisons(self, at: int) -> Iterator[list[int]]:
        """Sets of pictures that may show the scene without this thing: other files, empty ones, and its own clip."""
        view = self.views[at]
        same_scene = self._same_scene(at)
        by_clip: dict[int, list[int]] = {}
        for other in same_scene:
            if other < len(self.views):
                by_clip.setdefault(self.views[other].clip, []).append(other)
        own_clip = sorted(by_clip.pop(view.clip, []))
        one_a_file = [frames[0] for frames in by_clip.values()]
        if len(one_a_file) >= FEWEST_COMPARED:
            yield sorted(one_a_file, key=lambda other: self.views[other].label == view.label)[:COMPARED]
        if empties := [other for other in same_scene if other >= len(self.views)]:
            yield empties[:EMPTIES_COMPARED]
        if len(own_clip) >= FEWEST_COMPARED:
            yield own_clip[:: len(own_clip) // COMPARED + 1]


def _thumbnail(small: np.ndarray) -> np.ndarray:
    return cv2.resize(small, (24, 24), interpolation=cv2.INTER_AREA).ravel().astype(np.int16)
