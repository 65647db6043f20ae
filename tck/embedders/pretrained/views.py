"""The features of a lesson's pictures, and of copies that each had one kind of change."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import keras
import numpy as np
import tensorflow as tf
from sklearn.decomposition import PCA

from tck.data.examples import Examples
from tck.embedders.pretrained.features import Features
from tck.training.changes import changed_by
from tck.training.lesson import Lesson

PLAIN = ""
COPIES = 450  # for each kind of change, and twice as many for geometry, which has the most ways to vary
COPIES_A_PICTURE = 24
COPIES_A_LOOSE_PHOTO = 2
AXES_FITTED_ON = 3000  # views
BATCH_PIXELS = 2**19


@dataclass(frozen=True)
class Views:
    """The pictures come first, in order. A part is `(features - centre) @ axes`."""

    parts: list[np.ndarray]
    row: np.ndarray  # the picture that each view is of
    change: np.ndarray  # its name, or PLAIN
    centres: list[np.ndarray]
    axes: list[np.ndarray]

    @property
    def plain(self) -> slice:
        return slice(int((self.change == PLAIN).sum()))

    def of_first(self, pictures: int) -> "Views":
        kept = self.row < pictures
        return replace(self, parts=[part[kept] for part in self.parts], row=self.row[kept], change=self.change[kept])


def views_of(lesson: Lesson, features: Features, changes: Sequence[str], copied: int) -> Views:
    """Only the first `copied` pictures get copies."""
    rng = np.random.default_rng(lesson.config.seed)
    originals = lesson.examples.take(np.arange(copied))
    count = min(COPIES, COPIES_A_PICTURE * copied)
    wanted = {PLAIN: np.arange(len(lesson.examples))}
    for change in changes:
        wanted[change] = _to_copy(originals, count * (1 + (change == "geometry")), rng)
    row = np.concatenate(list(wanted.values()))
    network = features.network
    found = [np.empty((len(row), len(part.columns)), np.float16) for part in features.parts]
    run = _compiled(network)
    done = 0
    for change, rows in wanted.items():
        for batch in _batches(rows, lesson.size):
            images = lesson.plain(batch) if change == PLAIN else changed_by(change, lesson, batch, rng)
            outputs = [output.numpy() for output in run(images.astype(np.float32))]
            for store, part in zip(found, features.parts, strict=True):
                store[done : done + len(batch)] = outputs[part.output][:, part.columns]
            done += len(batch)
            lesson.progress("Looking at the pictures", done, len(row), "")
    fitted = [
        _main_axes(store, part.widths, features.axes, rng) for store, part in zip(found, features.parts, strict=True)
    ]
    parts = [
        np.concatenate([(block - centre) @ axes for block in np.array_split(part, len(part) // 1000 + 1)])
        for part, (centre, axes) in zip(found, fitted, strict=True)
    ]
    names = np.repeat(list(wanted), [*map(len, wanted.values())])
    return Views(parts, row, names, [centre for centre, _ in fitted], [axes for _, axes in fitted])


def embedded(network: keras.Model, lesson: Lesson) -> np.ndarray:
    """What `network` gives for each of the lesson's pictures."""
    run = _compiled(network)
    count = len(lesson.examples)
    found = []
    for batch in _batches(np.arange(count), lesson.size):
        found.append(run(lesson.plain(batch).astype(np.float32)).numpy())
        lesson.progress("Embedding", int(batch[-1]) + 1, count, "")
    return np.concatenate(found)


def _compiled(network: keras.Model) -> Callable:
    return tf.function(network, input_signature=[tf.TensorSpec(network.input_shape)], autograph=False)


def _batches(rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    count = max(1, BATCH_PIXELS // size**2)
    return (rows[start : start + count] for start in range(0, len(rows), count))


def _to_copy(examples: Examples, count: int, rng: np.random.Generator) -> np.ndarray:
    """Photos get a third of the copies at least, since no footage shows how they vary.

    Unlabelled photos get copies of their own, and so take none from the labelled.
    """
    is_loose = ~examples.is_frame & examples.is_open & bool(examples.classes)
    photos = np.flatnonzero(~examples.is_frame & ~is_loose)
    frames = np.flatnonzero(examples.is_frame)
    loose = np.flatnonzero(is_loose)
    of_photos = round(count * max(1 / 3, len(photos) / (len(photos) + len(frames)))) * bool(len(photos))
    of_loose = min(count // 2, COPIES_A_LOOSE_PHOTO * len(loose))
    shares = ((photos, of_photos), (frames, count - of_photos), (loose, of_loose))
    return np.concatenate([np.resize(rng.permutation(rows), share) for rows, share in shares])


def _main_axes(
    features: np.ndarray, widths: list[int], axes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each of the network's maps first gets the same mean variance."""
    sample = features[rng.permutation(len(features))[:AXES_FITTED_ON]].astype(np.float32)
    by_map = np.split(sample.var(axis=0), np.cumsum(widths[:-1]))
    scale = np.repeat([(part.mean() + 1e-8) ** -0.5 for part in by_map], widths).astype(np.float32)
    with np.errstate(invalid="ignore"):  # pictures that are all alike have no variance to share out
        found = PCA(min(axes, *sample.shape), svd_solver="randomized", iterated_power=1, random_state=0).fit(
            sample * scale
        )
    return sample.mean(axis=0), scale[:, None] * found.components_.T
