"""Test pictures: a model keeps them to be compared on, and never learns from them."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from tck.base.progress import Progress, counted
from tck.data.collection import Collection, of_pictures
from tck.data.inputs import Boxed, Item, marks_of, read_stills
from tck.data.marks import Mark, Marks, Role
from tck.data.pictures import Picture, photo_key
from tck.media.images import read_image
from tck.media.video import sampled_frames

CLIP_RATE = 2.0  # frames a second of a labelled clip; nearer ones would test the same
FRAMES_A_CLIP = 20


def held_out_rows(items: Sequence[Item], scenes: Sequence[Boxed], side: int, progress: Progress) -> Collection:
    """Each is kept as a photo of at most `side` pixels, with its labels in its marks."""
    pictures = []
    keys = []
    sources = []
    marks = []
    shown = counted(_labelled(items, scenes), len(items) + len(scenes), "Reading test pictures", progress)
    for source, image, own in shown:
        pictures.append(Picture.at_most(image, side))
        keys.append(photo_key(image))
        sources.append(source)
        marks.append(own)
    return of_pictures(pictures, keys, [()] * len(keys), role=Role.TEST, source=sources, marks=marks)


def _labelled(items: Sequence[Item], scenes: Sequence[Boxed]) -> Iterator[tuple[str, np.ndarray, Marks]]:
    stills = [item for item in items if not item.is_clip]
    for item, image in zip(stills, read_stills(stills), strict=True):
        yield item.name, image, tuple(map(Mark, item.labels))
    for clip in (item for item in items if item.is_clip):
        for frame in islice(sampled_frames(clip.path, CLIP_RATE), FRAMES_A_CLIP):
            yield Item(clip.path, (), frame.time).name, frame.pixels(), tuple(map(Mark, clip.labels))
    for scene in scenes:
        image = read_image(scene.path)
        yield str(scene.path), image, marks_of(scene, image.shape)
