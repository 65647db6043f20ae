"""`predict`, `embed` and `features`: running a model on images and video."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from tck.devices import Device
from tck.errors import OnError, TckError, skipping
from tck.files import PathLike, check_writable, replacing
from tck.gallery.timeline import merge_segments, smooth
from tck.media.images import read_image
from tck.media.paths import existing, is_video, media_under
from tck.model import load_model
from tck.recogniser import Crop, Recogniser, cropped, parse_crop

Source = PathLike | np.ndarray
Record = dict[str, Any]

CHUNK = 256


@dataclass(frozen=True)
class Input:
    name: str | None  # as the user wrote it; None for an array
    source: Path | np.ndarray

    @property
    def is_video(self) -> bool:
        return isinstance(self.source, Path) and is_video(self.source)

    def image(self) -> np.ndarray:
        if isinstance(self.source, Path):
            return read_image(self.source)
        image = self.source
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise TckError(
                f"Expected a uint8 RGB image [height, width, 3], received {image.dtype} {list(image.shape)}."
            )
        return image


@dataclass(frozen=True)
class Batch:
    """Some images, or all the sampled frames of one video."""

    inputs: list[Input]
    embedding: np.ndarray
    times: np.ndarray | None = None
    shots: np.ndarray | None = None


def predict(
    model: PathLike,
    paths: Source | Iterable[Source],
    *,
    fps: float = 12,
    smooth: float = 1.0,
    segments: bool = False,
    annotate: PathLike | None = None,
    embeddings: PathLike | None = None,
    crop: Crop | str | None = None,
    device: Device = "auto",
    on_error: OnError = None,
) -> list[Record]:
    """The objects that `tck predict --json` prints. `paths` are files, folders or uint8 RGB arrays."""
    return list(stream_predictions(**locals()))


def stream_predictions(
    model: PathLike,
    paths: Source | Iterable[Source],
    fps: float,
    smooth: float,
    segments: bool,
    annotate: PathLike | None,
    embeddings: PathLike | None,
    crop: Crop | str | None,
    device: Device,
    on_error: OnError,
) -> Iterator[Record]:
    if not smooth >= 0:
        raise TckError(f"smooth is {smooth}, but must be 0 or more seconds.")
    recogniser, region = Recogniser(load_model(model), device), parse_crop(crop)
    recogniser.model.require_classes()
    inputs = _expand(paths, on_error)
    videos = [entry.source for entry in inputs if entry.is_video]
    if annotate and (len(videos) != 1 or Path(str(videos[0])).resolve() == Path(annotate).resolve()):
        raise TckError(f"{annotate}: an annotated copy needs exactly one video, and a name other than that video's.")
    for output in filter(None, (annotate, embeddings)):
        check_writable(Path(output))

    kept = [recogniser.embed([])]
    for batch in _batches(recogniser, inputs, fps, region, on_error):
        records = _records(recogniser, batch, smooth)
        kept += [batch.embedding] if embeddings else []
        if batch.times is not None and annotate:
            from tck.media.annotate import write_annotated

            captions = [f"{record['label'] or 'unknown'}  {record['confidence']:.2f}" for record in records]
            write_annotated(Path(str(videos[0])), Path(annotate), batch.times.tolist(), captions)
        if batch.times is not None and segments:
            step = np.median(np.diff(batch.times)) if len(records) > 1 else 1 / fps
            records = merge_segments(records, float(batch.times[-1] + step))
        yield from records
    if embeddings:
        with replacing(Path(embeddings)) as draft, draft.open("wb") as file:
            np.save(file, np.concatenate(kept))


def embed(
    model: PathLike,
    paths: Source | Iterable[Source],
    *,
    fps: float = 12,
    crop: Crop | str | None = None,
    device: Device = "auto",
) -> np.ndarray:
    """A row for each image and sampled frame, in `predict`'s order. Works on a model that has no classes."""
    recogniser = Recogniser(load_model(model), device)
    batches = _batches(recogniser, _expand(paths, None), fps, parse_crop(crop), None)
    return np.concatenate([recogniser.embed([]), *(batch.embedding for batch in batches)])


def features(model: PathLike, paths: Source | Iterable[Source]) -> np.ndarray:
    """The `features` input of a graph exported from a model of hand-made descriptors, a row an image."""
    recogniser = Recogniser(load_model(model), "cpu")
    if not recogniser.model.config.features:
        raise TckError(f"{model}: takes pixels, not hand-made features. Give its graph the image itself.")
    return np.concatenate(list(recogniser.describe(entry.image() for entry in _expand(paths, None))))


def _expand(paths: Source | Iterable[Source], on_error: OnError) -> list[Input]:
    single = isinstance(paths, str | os.PathLike) or (isinstance(paths, np.ndarray) and paths.ndim != 4)
    given: Any = [paths] if single else paths
    inputs = []
    for source in given:
        with skipping(on_error):
            if isinstance(source, np.ndarray):
                inputs.append(Input(None, source))
            elif existing(Path(source)).is_dir():
                files = media_under(Path(source))
                if not files:
                    raise TckError(f"{source}: holds no images or videos.")
                inputs += [Input(os.path.join(source, file.relative_to(source)), file) for file in files]
            else:
                inputs.append(Input(os.fspath(source), Path(source)))
    return inputs


def _batches(
    recogniser: Recogniser, inputs: list[Input], fps: float, crop: Crop | None, on_error: OnError
) -> Iterator[Batch]:
    if not 0 < fps < np.inf:
        raise TckError(f"fps is {fps}, but must be above 0.")
    for videos, group in groupby(inputs, key=lambda entry: entry.is_video):
        while chunk := list(islice(group, 1 if videos else CHUNK)):
            with skipping(on_error):
                batch = (
                    _video(recogniser, chunk[0], fps, crop) if videos else _images(recogniser, chunk, crop, on_error)
                )
                if batch.inputs:
                    yield batch


def _images(recogniser: Recogniser, inputs: list[Input], crop: Crop | None, on_error: OnError) -> Batch:
    read: list[Input] = []

    def images() -> Iterator[np.ndarray]:
        for entry in inputs:
            with skipping(on_error):
                image = cropped(entry.image(), crop, entry.name or "The array")
                read.append(entry)
                yield image

    return Batch(read, recogniser.embed(images()))


def _video(recogniser: Recogniser, video: Input, fps: float, crop: Crop | None) -> Batch:
    from tck.media.shots import ShotCounter
    from tck.media.video import sampled_frames

    times, counter = [], ShotCounter()

    def images() -> Iterator[np.ndarray]:
        for frame in sampled_frames(Path(str(video.source)), fps):
            image = cropped(frame.pixels(None if crop else 6 * recogniser.model.size), crop, video.name)
            times.append(frame.time)
            counter.add(image)
            yield image

    embedding = recogniser.embed(images())
    return Batch([video] * len(times), embedding, np.array(times), counter.shots())


def _records(recogniser: Recogniser, batch: Batch, seconds: float) -> list[Record]:
    voter, classes = recogniser.voter, recogniser.model.gallery.classes
    votes = voter.vote(batch.embedding)
    best, confidence = votes.best, votes.confidence
    if batch.times is not None and batch.shots is not None:
        best, confidence = smooth(votes, batch.times, batch.shots, seconds)
    records = []
    for at, entry in enumerate(batch.inputs):
        accepted = confidence[at] >= np.float32(voter.calibration.threshold)
        record: Record = {
            "path": entry.name,
            "label": classes[best[at]] if accepted else None,
            "confidence": float(confidence[at]),
        }
        if batch.times is not None:
            record["time"] = round(float(batch.times[at]), 3)
        if recogniser.model.config.multi_label:
            record["scores"] = dict(zip(classes, votes.scores[at].tolist(), strict=True))
        records.append(record)
    return records
