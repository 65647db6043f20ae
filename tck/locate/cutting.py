"""Cutting each thing out of its own photos and clips, by the clearest evidence that each picture offers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from tck.base.progress import Progress, counted
from tck.data.inputs import Item, read_stills
from tck.data.pictures import Picture, photo_key
from tck.locate.boxes import box_of, disc, longer_sides, region
from tck.locate.contrast import cut_by_contrast, likelihoods
from tck.locate.difference import Sighting, cut_by_difference, sighted, small_copy
from tck.media.images import shrink
from tck.media.video import sampled_frames

SIDE = 768  # pixels; the longer side of every picture that things are cut from or pasted into
FRAMES_A_CLIP = 36  # at most, and at least half as many
COMPARED = 11  # other pictures
SAME_SCENE = 8.0  # grey levels
CLEAR, VERY_CLEAR = 0.4, 0.85  # a sighting's clarity
AGREEMENT = 0.6  # between the map of a thing and its edge
FEW = 0.1  # of the pictures; if the rest were cut by difference, these are poor pictures of that scene
SMALLEST = 16  # pixels
CONTACT = 0.5  # of a thing's width, that may touch the picture's edge
SOLID = 0.45  # of its convex hull

UNCLEAR = "nothing stands out. Put the thing alone on a plain surface of another colour, or give --empty"
CUT_OFF = "the thing runs off the edge. Step back until all of it shows"
TINY = "the thing is too small. Move closer"


@dataclass(frozen=True)
class View:
    """A photo or a frame that shows one thing."""

    item: Item
    time: float | None  # for a frame of a clip
    key: int
    picture: Picture
    small: np.ndarray

    @classmethod
    def of(cls, item: Item, image: np.ndarray, time: float | None = None) -> "View":
        return cls(item, time, photo_key(image), Picture.of(shrink(image, SIDE)), small_copy(image))


@dataclass(frozen=True)
class Cut:
    view: View
    thing: Picture | None = None  # the region around it, with its mask
    bare: Picture | None = None  # the picture without it
    fault: str | None = None


def views_of(items: Sequence[Item], progress: Progress) -> list[View]:
    stills = [item for item in items if not item.is_clip]
    images = counted(read_stills(stills), len(stills), "Reading photos", progress)
    views = [View.of(item, image) for image, item in zip(images, stills, strict=True)]
    for item in counted(clips := [item for item in items if item.is_clip], len(clips), "Reading video", progress):
        views += spaced_views(item)
    return views


def spaced_views(clip: Item, most: int = FRAMES_A_CLIP) -> list[View]:
    """Evenly through a clip of unknown length, in one pass."""
    kept, step = list[View](), 1
    for number, frame in enumerate(sampled_frames(clip.path)):
        if number % step == 0:
            kept.append(View.of(clip, frame.pixels(SIDE), frame.time))
        if len(kept) > most:
            kept, step = kept[::2], 2 * step
    return kept


def cut_out(views: Sequence[View], empties: Sequence[Picture], progress: Progress) -> list[Cut]:
    """A cut for each view. `empties` show scenes with nothing in them."""
    pictures = [*(view.picture for view in views), *empties]
    smalls = [*(view.small for view in views), *(small_copy(empty.image()) for empty in empties)]
    looks = np.stack([cv2.resize(small, (24, 24), interpolation=cv2.INTER_AREA).ravel() for small in smalls])
    decoded, cuts = lru_cache(64)(lambda at: pictures[at].image()), dict[int, Cut]()
    for at in counted(range(len(views)), len(views), "Cutting out", progress):
        best: tuple[Sighting, list[int]] | None = None
        for others in _comparisons(at, views, smalls, looks):
            sighting = sighted(smalls[at], [smalls[other] for other in others])
            best = (sighting, others) if sighting.clarity > (best[0].clarity if best else CLEAR) else best
            if sighting.clarity > VERY_CLEAR:
                break
        if best:
            cuts[at] = _judged(
                views[at], decoded(at), *cut_by_difference(decoded(at), [*map(decoded, best[1])], best[0])
            )
    # Where other frames of a clip were cut by difference, the rest show no thing, and contrast would invent one.
    settled = {views[at].item for at, cut in cuts.items() if cut.thing}
    left = [at for at, view in enumerate(views) if at not in cuts and view.item not in settled]
    left = left if len(left) > FEW * len(views) else []
    maps = likelihoods([smalls[at] for at in left])
    for at, chance in counted(zip(left, maps, strict=True), len(left), "Cutting out by contrast", progress):
        mask, agreement = cut_by_contrast(decoded(at), chance)
        cuts[at] = _judged(views[at], decoded(at), mask & (agreement > AGREEMENT), None)
    return [cuts.get(at, Cut(view, fault=UNCLEAR)) for at, view in enumerate(views)]


def _comparisons(
    at: int, views: Sequence[View], smalls: Sequence[np.ndarray], looks: np.ndarray
) -> Iterator[list[int]]:
    """Sets of pictures that may show the scene without this thing: others like it, empty ones, and its own clip."""
    # By the half that differs least, so that a picture is not chosen for having a like thing in the same place.
    gaps = np.sort(np.abs(looks.astype(np.int16) - looks[at]), kind="stable")[:, : looks.shape[1] // 2].mean(axis=1)
    order = [other for other in np.argsort(gaps, kind="stable").tolist() if smalls[other].shape == smalls[at].shape]
    order, own = [other for other in order if other != at and gaps[other] < SAME_SCENE], views[at].item
    one_a_file: dict[Item, int] = {}
    for other in (other for other in order if other < len(views) and views[other].item != own):
        one_a_file.setdefault(views[other].item, other)
    alike = sorted(one_a_file.values(), key=lambda other: views[other].item.labels == own.labels)[:COMPARED]
    clip = sorted(other for other in order if other < len(views) and views[other].item == own)
    empty = [other for other in order if other >= len(views)][:3]
    # Against one or two photos alone, their things differ just as ours does.
    yield from filter(
        None, [alike if len(alike) > 2 else [], empty, clip[:: len(clip) // COMPARED + 1] if len(clip) > 2 else []]
    )


def _judged(view: View, image: np.ndarray, mask: np.ndarray, bare: np.ndarray | None) -> Cut:
    if not mask.any():
        return Cut(view, fault=UNCLEAR)
    box, outline = box_of(mask), cv2.findNonZero(mask.view(np.uint8))
    edge = max(mask[[0, -1]].sum(), mask[:, [0, -1]].sum())
    if longer_sides(box) < SMALLEST:
        return Cut(view, fault=TINY)
    if edge > CONTACT * np.sqrt(mask.sum()):
        return Cut(view, fault=CUT_OFF)
    if mask.sum() < SOLID * cv2.contourArea(cv2.convexHull(outline)):
        return Cut(view, fault=UNCLEAR)
    cut = Cut(view, masked_region(image, mask, box))
    return replace(cut, bare=Picture.of(painted_out(image, mask) if bare is None else bare))


def masked_region(image: np.ndarray, mask: np.ndarray, box: np.ndarray) -> Picture:
    return Picture.of(region(image, box), region(mask * np.uint8(255), box))


def tile_of(thing: Picture) -> np.ndarray:
    """A cut-out for people to look at, on a colour that few things have."""
    pixels = thing.with_mask()
    return np.where(pixels[..., 3:] > 0, pixels[..., :3], pixels[..., :3] // 8 + np.array([200, 120, 210], np.uint8))


def shown(cuts: Sequence[Cut]) -> dict[Item, tuple[np.ndarray, str | None]]:
    """For each photo or clip: a typical cut-out; or the picture, and why it gave none."""
    by_item = {item: list(group) for item, group in groupby(cuts, lambda cut: cut.view.item)}
    things = {item: [cut.thing for cut in group if cut.thing] for item, group in by_item.items()}
    return {
        item: (tile_of(found[len(found) // 2]), None)
        if (found := things[item])
        else (group[0].view.small, group[0].fault)
        for item, group in by_item.items()
    }


def painted_out(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    small = shrink(image, SIDE // 8)
    hole = cv2.dilate(cv2.resize(mask.view(np.uint8), small.shape[1::-1]), disc(2))
    fill, share = (
        cv2.resize(part, image.shape[1::-1])
        for part in (cv2.inpaint(small, hole, 3, cv2.INPAINT_TELEA), hole.astype("f4"))
    )
    return cv2.blendLinear(fill, image, share, 1 - share)


def faults(cuts: Sequence[Cut]) -> dict[Item, str]:
    """Why each photo or clip gave no thing at all."""
    done = {cut.view.item for cut in cuts if cut.thing}
    return {cut.view.item: cut.fault for cut in cuts if cut.fault and cut.view.item not in done}


def empties_under(paths: Sequence[Path]) -> list[Picture]:
    from tck.media.inputs import expand

    found = []
    for entry in expand(paths):
        if entry.clip and entry.clip.path:
            found += [view.picture for view in spaced_views(Item(entry.clip.path, ()), COMPARED)]
        else:
            found.append(Picture.of(shrink(entry.image(), SIDE)))
    return found
