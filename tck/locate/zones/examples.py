"""What an embedder learns states from: each zone of each frame, copies in other light, and things that hide it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection
from tck.data.examples import Examples, Made
from tck.data.hours import glance_at
from tck.data.marks import Role
from tck.data.pictures import Picture
from tck.locate.locator import Locator
from tck.locate.zones.covering import covered, slightly_hidden
from tck.locate.zones.relighting import relit
from tck.media.blind import DARK

LABELLED_COPIES = 240  # in all; but no picture gets more than the next number, and each gets one
MOST_COPIES = 60
UNLABELLED_COPIES = 1500  # likewise
MOST_UNLABELLED_COPIES = 4
COVERS = 720
SLIGHTLY_HIDDEN = 0.2  # the share of the copies
PLAIN = 6.0  # the deviation of a zone's grey levels, below which it shows next to nothing
NEW_LIGHT = 10.0  # grey levels, by which most of a frame must change
TRIES = 5
OFTEN = 0.03  # of the footage


@dataclass(frozen=True)
class Shown:
    """One zone of one frame."""

    pixels: np.ndarray
    made: Made
    is_labelled: bool


def zone_examples(
    zones: Locator, collection: Collection, rows: np.ndarray, held: Examples | None, seed: int, progress: Progress
) -> Examples:
    """A track for each zone of these rows, and one for its covers. With no `held` examples, they are for training."""
    rows = rows[collection.has_role(Role.THING, Role.SCENE, Role.UNLABELLED, Role.OTHER)[rows]]
    shown = list(_zones_in(zones, collection, counted(rows.tolist(), len(rows), "Cutting out the zones", progress)))
    if not shown:
        return Examples.made(collection, [])
    rng = np.random.default_rng(seed)
    is_labelled = np.array([each.is_labelled for each in shown])
    copies = np.maximum(_shared_out(LABELLED_COPIES, is_labelled, MOST_COPIES, rng), is_labelled)
    if held is None:
        copies += _shared_out(UNLABELLED_COPIES, ~is_labelled, MOST_UNLABELLED_COPIES, rng)
    missing = COVERS - (0 if held is None else int(np.sum(held.is_other & held.is_copy)))
    covers = _shared_out(max(missing, 0), np.ones(len(shown), bool), COVERS, rng)
    before = [] if held is None else held.images(np.flatnonzero(~held.is_copy))
    is_murky = np.array([*map(_is_dark_and_plain, [*(each.pixels for each in shown), *before])])
    # Where zones are usually seen so at night, nothing could tell them from covered ones, and a state is likelier.
    in_the_dark = is_murky.mean() < OFTEN and not is_murky[: len(shown)][is_labelled].any()
    tracks = []
    for each, copy_count, cover_count in counted(
        zip(shown, copies, covers, strict=True), len(shown), "Relighting", progress
    ):
        copy = replace(each.made, is_copy=True)
        tracks.append(
            [each.made, *(replace(copy, picture=_in_other_light(each.pixels, rng)) for _ in range(copy_count))]
        )
        hidden = (covered(each.pixels, in_the_dark, rng) for _ in range(cover_count))
        tracks.append([replace(copy, picture=Picture.of(pixels), mark=-1, is_other=True) for pixels in hidden])
    return Examples.made(collection, tracks)


def _zones_in(zones: Locator, collection: Collection, rows: Iterable[int]) -> Iterator[Shown]:
    before = None
    for row in rows:
        frame = collection.picture[row].image()
        pictures = zones.locate(frame, collection.source[row], None).pictures
        glance = glance_at(frame)
        in_new_light = before is not None and bool(np.median(np.abs(glance - before).max(axis=2)) > NEW_LIGHT)
        before = glance
        marks = {mark.zone: at for at, mark in enumerate(collection.marks[row]) if mark.label}
        for number, (name, pixels) in enumerate(zip(zones.zones, pictures, strict=True)):
            made = Made(Picture.of(pixels), row, marks.get(name, -1), zone=number, in_new_light=in_new_light)
            yield Shown(pixels, made, collection.role[row] == Role.THING or name in marks)


def _shared_out(total: int, takes: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """How many each gets, as evenly as can be."""
    takers = rng.permutation(np.flatnonzero(takes))
    return np.bincount(np.resize(takers, min(total, most * len(takers))), minlength=len(takes))


def _in_other_light(pixels: np.ndarray, rng: np.random.Generator) -> Picture:
    """A light that leaves next to nothing of the zone would teach that a covered one has a state."""
    least = min(PLAIN, _contrast(pixels) / 4)
    copies = (
        relit(slightly_hidden(pixels, rng) if rng.random() < SLIGHTLY_HIDDEN else pixels, rng) for _ in range(TRIES)
    )
    return Picture.of(next((copy for copy in copies if _contrast(copy) >= least), pixels))


def _contrast(pixels: np.ndarray) -> float:
    return float(pixels.mean(axis=2).std())


def _is_dark_and_plain(pixels: np.ndarray) -> bool:
    return bool(pixels.mean() < 0.75 * DARK and _contrast(pixels) < PLAIN)
