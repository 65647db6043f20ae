"""`find`: several things in each picture, and tracks and counts in video."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from tck.api.predict import Record, check_numbers
from tck.base.devices import Device
from tck.base.files import PathLike, check_writable, replacing
from tck.base.progress import Progress, counted, silent
from tck.errors import OnError, TckError, skipping
from tck.formats.box_formats import add_to_yolo, start_yolo, write_coco
from tck.media.camera import frames_from
from tck.media.inputs import Input, Source, expand
from tck.media.paths import entries_in, has_media_suffix
from tck.model.following import LOOK_AHEAD, Follower, Line
from tck.model.model import load_model
from tck.model.recogniser import Found, Recogniser


def find(
    model: PathLike,
    paths: Source | Iterable[Source],
    *,
    fps: float = 12,
    threshold: float | None = None,
    count: bool = False,
    line: Line | str | None = None,
    annotate: PathLike | None = None,
    coco: PathLike | None = None,
    yolo: PathLike | None = None,
    device: Device = "auto",
    on_error: OnError = None,
    progress: Progress = silent,
) -> list[Record]:
    """The objects that `tck find --json` prints. `paths` are files, folders or uint8 RGB arrays."""
    return list(stream_finds(**locals()))


def stream_finds(
    model: PathLike,
    paths: Source | Iterable[Source],
    fps: float,
    threshold: float | None,
    count: bool,
    line: Line | str | None,
    annotate: PathLike | None,
    coco: PathLike | None,
    yolo: PathLike | None,
    device: Device,
    on_error: OnError,
    progress: Progress,
    camera: int | None = None,
) -> Iterator[Record]:
    check_numbers(fps)
    recogniser = Recogniser.of(load_model(model), device, None, threshold)
    recogniser.find(np.zeros((32, 32, 3), np.uint8))  # a model that cannot find says so once, not for each file
    inputs, crossing, pictures = expand(paths, on_error, camera), _line(line), []
    _check_request(inputs, crossing, annotate, coco, yolo)
    copies = _copies(inputs, annotate)
    with ExitStack() as stack:
        if dataset := stack.enter_context(replacing(Path(yolo))) if yolo else None:
            start_yolo(dataset, recogniser.classes)
        for entry, stem, copy in counted(
            zip(inputs, _stems(inputs), copies, strict=True), len(inputs), "Finding", progress
        ):
            with skipping(None if isinstance(entry.clip, int) else on_error):
                if entry.clip is not None:
                    follower = Follower(recogniser, entry.name, crossing)
                    yield from _in_video(entry, follower, fps, count or bool(crossing), copy, progress)
                    continue
                found = recogniser.find_in(image := entry.image(), entry.name or "The array")
                record: Record = {"path": entry.name, "objects": as_objects(found)}
                if copy:
                    _save_marked(image, found, copy)
                if dataset:
                    add_to_yolo(dataset, stem, image, recogniser.classes, record["objects"])
                if coco:
                    pictures.append((Path(str(entry.name)), (image.shape[1], image.shape[0]), record["objects"]))
                yield _totals(entry, Counter(thing.label for thing in found)) if count else record
    if coco:
        write_coco(Path(coco), recogniser.classes, pictures)


def as_objects(found: Iterable[Found]) -> list[dict[str, Any]]:
    return [
        {"label": thing.label, "confidence": thing.confidence, "box": list(thing.box)}
        | ({"track": thing.track} if thing.track else {})
        for thing in found
    ]


def _in_video(
    entry: Input, follower: Follower, fps: float, count: bool, copy: Path | None, progress: Progress
) -> Iterator[Record]:
    assert entry.clip is not None
    live = isinstance(entry.clip, int)
    with ExitStack() as stack:
        show: Callable | None = None
        if copy:
            from tck.media.annotate import annotating

            show = stack.enter_context(annotating(Path(str(entry.clip)), copy))
        if live and count:
            stack.enter_context(suppress(KeyboardInterrupt))  # it is how a count from a camera ends
        following = follower.follow(frames_from(entry.clip, fps, progress), 0 if live else LOOK_AHEAD)
        for time, found in following:
            if show:
                show(time, _marks(found))
            if not count:
                yield {"path": entry.name, "time": round(time, 3), "objects": as_objects(found)}
    if count:
        yield _totals(entry, follower.counts)


def _totals(entry: Input, counts: Counter[str | None]) -> Record:
    named = {label: number for label, number in counts.most_common() if label is not None}
    return {"path": entry.name, "counts": named, "unknown": counts[None]}


def _marks(found: Sequence[Found]) -> list:
    from tck.media.annotate import Mark, colour_of

    return [
        Mark(
            f"{thing.label or 'unknown'}{f' #{thing.track}' if thing.track else ''}", thing.box, colour_of(thing.label)
        )
        for thing in found
    ]


def _save_marked(image: np.ndarray, found: Sequence[Found], target: Path) -> None:
    from tck.media.annotate import marked

    with replacing(target) as draft:
        marked(image, _marks(found)).save(draft, quality=92)


def _line(line: Line | str | None) -> Line | None:
    if line is None:
        return None
    with suppress(ValueError):
        x1, y1, x2, y2 = map(float, line.split(",") if isinstance(line, str) else line)
        if (x1, y1) != (x2, y2) and np.isfinite([x1, y1, x2, y2]).all():
            return x1, y1, x2, y2
    raise TckError(f"The line {line!r} is not X1,Y1,X2,Y2, two different points in pixels. Write, say, 320,0,320,360.")


def _check_request(
    inputs: Sequence[Input], line: Line | None, annotate: PathLike | None, coco: PathLike | None, yolo: PathLike | None
) -> None:
    for entry in inputs:
        if line and entry.clip is None:
            raise TckError(f"{entry.name}: is a still picture, in which nothing crosses a line. Drop --line.")
        if (coco or yolo) and not (entry.clip is None and entry.name):
            raise TckError(f"{entry.name}: COCO and YOLO files label photos. Save the frames as pictures first.")
        if annotate and isinstance(entry.clip, int):
            raise TckError("--annotate writes when the input ends, which a camera never does. Drop it.")
    if yolo and Path(yolo).exists() and (not Path(yolo).is_dir() or entries_in(Path(yolo))):
        raise TckError(f"{yolo}: is not empty, and may hold labels that someone corrected. Choose a new folder.")
    if coco and Path(coco).suffix.lower() != ".json":
        raise TckError(f"{coco}: a COCO file is a .json file. Change its name.")
    for output in filter(None, (annotate, coco, yolo)):
        check_writable(Path(output))


def _stems(inputs: Sequence[Input]) -> list[str]:
    """Each input's own name, numbered if any two would be the same."""
    stems = [Path(entry.name or "array").stem for entry in inputs]
    distinct = len({stem.casefold() for stem in stems}) == len(stems)
    return stems if distinct else [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]


def _copies(inputs: Sequence[Input], annotate: PathLike | None) -> Sequence[Path | None]:
    """Where each input's annotated copy goes: to the file that is named, or into the folder."""
    if annotate is None:
        return [None] * len(inputs)
    target = Path(annotate)
    copies = [
        target / f"{stem}{'.mp4' if entry.clip else '.jpg'}" for entry, stem in zip(inputs, _stems(inputs), strict=True)
    ]
    if has_media_suffix(target):
        if len(inputs) != 1 or target.suffix.lower() not in (
            (".mp4",) if inputs[0].clip else (".jpg", ".jpeg", ".png")
        ):
            raise TckError(
                f"{target}: takes one video as .mp4, or one photo as .jpg or .png. For several, name a folder."
            )
        copies = [target]
    if {copy.resolve() for copy in copies} & {Path(entry.name).resolve() for entry in inputs if entry.name}:
        raise TckError(f"{target}: the annotated copies would replace the originals. Choose another place.")
    return copies
