"""`predict`, `embed` and `features`: running a model on images and video."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.devices import Device
from tck.base.files import PathLike, check_writable, replacing
from tck.base.progress import Progress, silent
from tck.data.inputs import shape_of
from tck.data.zones import Crop
from tck.errors import OnError, TckError, skipping
from tck.heads.head import Head
from tck.locate.locator import Locator, subjects
from tck.locate.zones.locator import Zones
from tck.media.annotate import Caption, annotating, caption_of
from tck.media.inputs import Input, PathOrArray, expand
from tck.model.exported import load_runnable
from tck.model.recogniser import Recogniser
from tck.model.timeline import Moment, follow, merge_segments, moments_of

Record = dict[str, Any]

CHUNK = 256


def predict(
    model: PathLike,
    paths: PathOrArray | Iterable[PathOrArray],
    *,
    fps: float = 12,
    smooth: float = 1.0,
    segments: bool = False,
    top: int | None = None,
    threshold: float | None = None,
    annotate: PathLike | None = None,
    embeddings: PathLike | None = None,
    crop: Crop | str | None = None,
    device: Device = "auto",
    on_error: OnError = None,
    progress: Progress = silent,
) -> list[Record]:
    """The objects that `tck predict --json` prints. `paths` are files, folders or uint8 RGB arrays."""
    return list(stream_predictions(**locals(), addresses=False))


def stream_predictions(
    model: PathLike,
    paths: PathOrArray | Iterable[PathOrArray],
    fps: float,
    smooth: float,
    segments: bool,
    top: int | None,
    threshold: float | None,
    annotate: PathLike | None,
    embeddings: PathLike | None,
    crop: Crop | str | None,
    device: Device,
    on_error: OnError,
    progress: Progress = silent,
    camera: int | None = None,
    addresses: bool = True,
) -> Iterator[Record]:
    check_numbers(fps, smooth, top)
    if top and segments:
        raise TckError("A segment has one label and no ranking. Drop --top or --segments.")
    loaded = load_runnable(model)
    loaded.require_classes()
    recogniser = Recogniser.of(loaded, device, crop, threshold)
    inputs = expand(paths, on_error, camera, addresses)
    videos = [entry.clip.path for entry in inputs if entry.clip]
    if any(entry.is_endless for entry in inputs) and (annotate or embeddings):
        raise TckError("--annotate and --embeddings write when the input ends, which a camera never does. Drop them.")
    if annotate and (len(videos) != 1 or Path(str(videos[0])).resolve() == Path(annotate).resolve()):
        raise TckError(f"{annotate}: an annotated copy needs exactly one video, and a name other than that video's.")
    for output in filter(None, (annotate, embeddings)):
        check_writable(Path(output))
    kept = [recogniser.embedder.embed([])]
    place = {id(entry): at for at, entry in enumerate(inputs, 1)}

    def records(answered: Iterable[tuple[Input, Moment]]) -> Iterator[Record]:
        for entry, moment in answered:
            record = {"path": entry.name, **as_record(recogniser.head, moment, top)}
            kept.extend([moment.embedding[None]] if embeddings else [])
            if entry.clip is not None:
                record["time"] = round(moment.time, 3)
            yield record

    def counting(group: list[Input]) -> Iterator[Input]:
        for entry in group:
            yield entry
            progress("Recognising", place[id(entry)], len(inputs), "")

    for group in _groups(inputs):
        if (clip := group[0].clip) is None:
            read, vectors = _embedded(recogniser, counting(group), on_error)
            yield from records(zip(read, moments_of(recogniser, vectors), strict=True) if read else ())
            continue
        with skipping(None if group[0].is_endless else on_error):
            frames = records((group[0], moment) for moment in follow(recogniser, clip, fps, smooth, progress))
            frames = (
                _captioned(frames, recogniser.locator, clip.path, Path(annotate)) if annotate and clip.path else frames
            )
            yield from _segments(group[0], frames, fps) if segments else frames
    if embeddings:
        with replacing(Path(embeddings)) as draft, draft.open("wb") as file:
            np.save(file, np.concatenate(kept))


def records_for(recogniser: Recogniser, image: np.ndarray, top: int | None = None) -> list[Record]:
    """What `predict` gives for one array, from a model that is open already: one record, or one for each zone."""
    _, vectors = _embedded(recogniser, expand(image), None)
    return [{"path": None, **as_record(recogniser.head, moment, top)} for moment in moments_of(recogniser, vectors)]


def as_record(head: Head, moment: Moment, top: int | None = None) -> Record:
    record: Record = {
        **({"zone": moment.zone} if moment.zone else {}),
        "label": head.classes[moment.scores.argmax()] if head.calibrator.accepts(moment.confidence) else None,
        "confidence": moment.confidence,
    }
    if top:
        record["ranking"] = [list(pair) for pair in head.ranking(moment.embedding, moment.scores)[:top]]
    return record | head.details(moment.scores)


def embed(
    model: PathLike,
    paths: PathOrArray | Iterable[PathOrArray],
    *,
    fps: float = 12,
    crop: Crop | str | None = None,
    device: Device = "auto",
) -> np.ndarray:
    """A row for each image and sampled frame, in `predict`'s order. Works on a model that has no classes."""
    check_numbers(fps)
    recogniser = Recogniser.of(load_runnable(model), device, crop)

    def pictures() -> Iterator[np.ndarray]:
        for entry in expand(paths):
            if entry.clip is None:
                yield from subjects(recogniser.locator, entry.image(), entry.name or "The array")
            else:
                for frame in entry.clip.frames(fps):
                    yield from recogniser.subjects_of(frame, entry.name)

    return recogniser.embedder.embed(pictures())


def features(model: PathLike, paths: PathOrArray | Iterable[PathOrArray]) -> np.ndarray:
    """The `features` input of a graph exported from a model of hand-made descriptors, a row an image."""
    return load_runnable(model).embedder("cpu").features(entry.image() for entry in expand(paths))


def check_numbers(fps: float, smooth: float = 0, top: int | None = None) -> None:
    if not 0 < fps < math.inf:
        raise TckError(f"fps is {fps}, but must be above 0.")
    if not smooth >= 0:
        raise TckError(f"smooth is {smooth}, but must be 0 or more seconds.")
    if top is not None and top < 1:
        raise TckError(f"top is {top}, but must be 1 or more.")


def _groups(inputs: list[Input]) -> Iterator[list[Input]]:
    """Each video alone, and still pictures some at a time."""
    for stills, group in groupby(inputs, key=lambda entry: entry.clip is None):
        while chunk := list(islice(group, CHUNK if stills else 1)):
            yield chunk


def _embedded(recogniser: Recogniser, inputs: Iterable[Input], on_error: OnError) -> tuple[list[Input], np.ndarray]:
    read: list[Input] = []

    def pictures() -> Iterator[np.ndarray]:
        for entry in inputs:
            with skipping(on_error):
                for subject in subjects(recogniser.locator, entry.image(), entry.name or "The array"):
                    read.append(entry)
                    yield subject

    return read, recogniser.embedder.embed(pictures())


def _captioned(frames: Iterable[Record], locator: Locator, source: Path, target: Path) -> Iterator[Record]:
    boxes = locator.map.boxes_in(shape_of(source)) if isinstance(locator, Zones) else None
    with annotating(source, target) as show:
        for time, group in groupby(frames, key=lambda frame: frame["time"]):
            records = list(group)
            if boxes is None:
                show(time, [Caption(f"{each['label'] or 'unknown'}  {each['confidence']:.2f}") for each in records])
            else:
                show(time, [caption_of(each["label"], box) for each, box in zip(records, boxes, strict=True)])
            yield from records


def _segments(video: Input, frames: Iterable[Record], fps: float) -> Iterator[Record]:
    for segment in merge_segments(frames, 1 / fps):
        record = {"path": video.name, **vars(segment), "end": round(segment.end, 3)}
        yield {key: value for key, value in record.items() if key != "zone" or value}
