"""What a model that finds keeps of the user's files. Its Collection holds regions, never whole pictures.

Each photo, clip or drawn box is one track: the regions of its cut-outs, which have masks, and then copies of them
that were pasted among other things. So the embedder learns, as it would from video, what a crowd leaves unchanged.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import SAMPLE_FRAMES, Collection, Names, of_pictures
from tck.data.inputs import Boxed, Inputs
from tck.data.pictures import Picture, content_key
from tck.errors import TckError, skipping
from tck.locate.boxes import overlaps, region, window, without_room
from tck.locate.contrast import grabbed
from tck.locate.cutting import SIDE, Cut, cut_out, empties_under, faults, masked_region, views_of
from tck.locate.finder import SCENERY_FILE
from tck.locate.locator import Locator, Material
from tck.locate.scenery import Scene, bounded, scenery_from, scenery_to_bytes
from tck.locate.stage import Sprite, Stage, strayed
from tck.locate.tracking import Tracker
from tck.media.images import read_image, shrink
from tck.media.video import sampled_frames

log = logging.getLogger(__name__)

COPIES_A_CLASS, MOST_COPIES = 400, 5000
MOST_SPRITES = 2000
CUT_A_CLASS = 16  # drawn boxes that are also cut out
NAMED = 10  # uncut files in a warning
FOLLOWED = (4, 12)  # the fewest regions of an unlabelled track that count, and the most that are kept


@dataclass(frozen=True)
class Shown:
    """One thing, as one file shows it."""

    source: str
    labels: Names
    pictures: Sequence[Picture]
    keys: Sequence[int]
    times: Sequence[float]  # NaN for a photo


def stage_of(material: Material) -> Stage:
    things = [picture for picture in material.collection.picture if picture.mask_length]
    return Stage(things[:: len(things) // MOST_SPRITES + 1], scenery_from(material.files[SCENERY_FILE]))


def gathered(inputs: Inputs, size: int, seed: int, progress: Progress, held: Material | None) -> Material:
    """The regions of what is new; and the scenery of that and of what is `held`."""
    scenes, rng = scenery_from(held.files[SCENERY_FILE]) if held else [], np.random.default_rng(seed)
    empties = empties_under(inputs.empty)
    if inputs.boxes:
        shown, new = _from_boxes(inputs.boxes, size, rng, progress)
    else:
        bare = [*empties, *(scene.picture for scene in scenes if not len(scene.boxes))]
        cuts = cut_out(views_of(inputs.items, progress), bare, progress) if inputs.items else []
        shown, new = _from_cuts(cuts), [Scene(cut.bare) for cut in cuts if cut.bare]
    files = {SCENERY_FILE: scenery_to_bytes(bounded([*scenes, *map(Scene, empties), *new]))}
    if not shown:
        return Material(Collection.of([]), files)
    things = _collection(shown, [[] for _ in shown])
    stage = stage_of(Material(held.collection.followed_by(things) if held else things, files))
    cut = Counter(thing.labels for thing in shown if thing.pictures[0].mask_length)
    a_class, copies = min(COPIES_A_CLASS, MOST_COPIES // len(cut)), []
    for thing in counted(shown, len(shown), "Pasting into scenes", progress):
        sprites = [Sprite.of(picture) for picture in thing.pictures if picture.mask_length]
        count = max(2, a_class // cut[thing.labels]) if sprites else 0
        copies.append([Picture.of(stage.staged(sprites[at * len(sprites) // count], size, rng)) for at in range(count)])
    return Material(_collection(shown, copies), files)


def _collection(shown: Sequence[Shown], copies: Sequence[Sequence[Picture]]) -> Collection:
    rows = []
    for number, (thing, pasted) in enumerate(zip(shown, copies, strict=True)):
        keys = [*thing.keys, *(content_key(f"{thing.keys[0]} {at}".encode()) for at in range(len(pasted)))]
        times = [*thing.times, *(np.nan_to_num(thing.times[-1]) + 1 + np.arange(len(pasted)))]
        for picture, key, time in zip([*thing.pictures, *pasted], keys, times, strict=True):
            rows.append((picture, key, thing.labels, thing.source, time, -1 if np.isnan(time) else number, number))
    if not rows:
        return Collection.of([])
    pictures, all_keys, names, source, time, clip, track = zip(*rows, strict=True)
    return of_pictures(pictures, all_keys, names, source=source, time=time, clip=clip, shot=clip, track=track)


def _from_cuts(cuts: Sequence[Cut]) -> list[Shown]:
    shown, failed = [], faults(cuts)
    for item, group in groupby((cut for cut in cuts if cut.thing), key=lambda cut: cut.view.item):
        pictures, keys, times = zip(*((cut.thing, cut.view.key, cut.view.time) for cut in group), strict=True)
        shown.append(Shown(item.name, item.labels, pictures, keys, np.array(times, float).tolist()))
    for item, fault in failed.items():
        if not any(thing.labels == item.labels for thing in shown):
            raise TckError(f"No picture of {item.labels[0]!r} could be cut out. In {item.name}, {fault}.")
    for fault in dict.fromkeys(failed.values()):
        names = [item.name for item in failed if failed[item] == fault]
        more = f" and {len(names) - NAMED} more, which tck inspect --find lists" if len(names) > NAMED else ""
        log.warning("Left out, since %s: %s%s.", fault, ", ".join(names[:NAMED]), more)
    return shown


def _from_boxes(
    drawn: Sequence[Boxed], size: int, rng: np.random.Generator, progress: Progress
) -> tuple[list[Shown], list[Scene]]:
    shown, scenes, cut = [], [], Counter[str]()
    for scene in counted(drawn, len(drawn), "Reading photos", progress):
        image = read_image(scene.path)
        boxes, image = without_room(scene.boxes) * (SIDE / max(image.shape[:2])), shrink(image, SIDE)
        scenes.append(Scene(Picture.of(image), boxes))
        for label, box, crowding in zip(scene.labels, boxes, overlaps(boxes, boxes).sum(axis=1) - 1, strict=True):
            first = Picture.of(shrink(region(image, box), size))
            if cut[label] < (CUT_A_CLASS if crowding < 0.05 else 1):
                first, cut[label] = masked_region(image, _mask_in(image, box), box), cut[label] + 1
            pictures = [first, *(Picture.of(shrink(region(image, strayed(box, rng)), size)) for _ in range(3))]
            keys = [content_key(region(image, box).tobytes() + bytes([at])) for at in range(len(pictures))]
            shown.append(Shown(str(scene.path), (label,), pictures, keys, [np.nan, 1, 2, 3]))
    return shown, scenes


def _mask_in(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The whole box, unless a thing that nearly fills it stands out."""
    inside, part = np.zeros(image.shape[:2], bool), window(box, image.shape, 0.2 * float(np.max(box[2:] - box[:2])))
    inside[window(box, image.shape, 1)] = True
    found = inside[part] & grabbed(image[part], inside[part].astype(np.uint8))
    inside[part] = found if found.sum() > 0.4 * inside.sum() else inside[part]
    return inside


def followed(finder: Locator, footage: Sequence[Path], progress: Progress) -> Collection:
    """An unlabelled track for each thing that the finder can follow through the footage."""
    shown, step, seen = list[Shown](), 1, 0
    for path in counted(footage, len(footage), "Following things", progress):
        with skipping(lambda error: log.warning("Skipped %s", error)):
            for thing in _tracks(finder.regions, path):
                shown, seen = [*shown, thing] if seen % step == 0 else shown, seen + 1
                if len(shown) * FOLLOWED[1] > SAMPLE_FRAMES // 2:
                    shown, step = shown[::2], 2 * step
    return _collection(shown, [[] for _ in shown])


def _tracks(regions: Callable, path: Path) -> Iterator[Shown]:
    tracker, held = Tracker(), dict[int, list[tuple[float, np.ndarray]]]()

    def ended(numbers: Sequence[int]) -> Iterator[Shown]:
        for sightings in map(held.pop, numbers):
            if len(sightings) >= FOLLOWED[0]:
                chosen = np.unique(np.linspace(0, len(sightings) - 1, FOLLOWED[1] + 2)[1:-1].round().astype(int))
                times, pictures = [sightings[at][0] for at in chosen], [Picture.of(sightings[at][1]) for at in chosen]
                yield Shown(str(path), (), pictures, [content_key(picture.packed()) for picture in pictures], times)

    for frame in sampled_frames(path):
        found = regions(frame.pixels(SIDE), 1.0)
        for number, picture in zip(tracker.update(frame.time, found.boxes), found.pictures, strict=True):
            if not number:
                continue
            held.setdefault(number, []).append((frame.time, picture.copy()))
            if len(held[number]) > 8 * FOLLOWED[1]:
                del held[number][1::2]
        yield from ended([number for number in held if number not in tracker.live])
    yield from ended(list(held))
