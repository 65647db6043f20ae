"""`find`: several things in each picture, and tracks and counts in video."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tck.api.predict import Record, check_numbers
from tck.base.devices import Device
from tck.base.files import PathLike, check_writable, replacing
from tck.base.progress import Progress, counted, silent
from tck.errors import OnError, TckError, skipping
from tck.formats.coco import write_coco
from tck.formats.yolo import add_to_yolo, start_yolo
from tck.live.census import LineCensus, TrackCensus
from tck.live.crossing import Line, parse_line
from tck.media.annotate import Caption, annotating, captioned, colour_of
from tck.media.inputs import Input, PathOrArray, expand
from tck.media.paths import entries_in, has_media_suffix
from tck.model.answers import Found, as_found
from tck.model.exported import load_runnable
from tck.model.following import in_hindsight
from tck.model.recogniser import Recogniser


def find(
    model: PathLike,
    paths: PathOrArray | Iterable[PathOrArray],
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
    return list(stream_finds(**locals(), addresses=False))


def stream_finds(
    model: PathLike,
    paths: PathOrArray | Iterable[PathOrArray],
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
    addresses: bool = True,
) -> Iterator[Record]:
    check_numbers(fps)
    recogniser = Recogniser.of(load_runnable(model), device, None, threshold)
    recogniser.require_finder()
    inputs = expand(paths, on_error, camera, addresses)
    crossing = None if line is None else parse_line(line)
    pictures = []
    _check_request(inputs, crossing, annotate, coco, yolo)
    copies = _copies(inputs, annotate)
    with ExitStack() as stack:
        if dataset := stack.enter_context(replacing(Path(yolo))) if yolo else None:
            start_yolo(dataset, recogniser.classes)
        for entry, stem, copy in counted(
            zip(inputs, _stems(inputs), copies, strict=True), len(inputs), "Finding", progress
        ):
            with skipping(None if entry.is_endless else on_error):
                if entry.clip is not None:
                    yield from _in_video(entry, recogniser, fps, count, crossing, copy, progress)
                    continue
                found = as_found(recogniser.detect(image := entry.image(), entry.name or "The array"))
                record: Record = {"path": entry.name, "objects": as_objects(found)}
                if copy:
                    with replacing(copy) as draft:
                        captioned(image, _captions(found)).save(draft, quality=92)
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
    entry: Input,
    recogniser: Recogniser,
    fps: float,
    count: bool,
    line: Line | None,
    copy: Path | None,
    progress: Progress,
) -> Iterator[Record]:
    source = entry.clip
    assert source is not None
    census = LineCensus(line) if line else TrackCensus()
    only_totals = count or line is not None
    with ExitStack() as stack:
        show: Callable | None = None
        if copy and source.path:
            show = stack.enter_context(annotating(source.path, copy))
        if only_totals and entry.is_endless:
            stack.enter_context(suppress(KeyboardInterrupt))  # it is how a count from a camera ends
        frames = recogniser.sightings(source, fps, progress)
        for tracked in (census.counting if only_totals else in_hindsight)(frames, source.lookahead):
            if show:
                show(tracked.time, _captions(tracked.things))
            if not only_totals:
                yield {"path": entry.name, "time": round(tracked.time, 3), "objects": as_objects(tracked.things)}
    if only_totals:
        yield _totals(entry, census.counts())


def _totals(entry: Input, counts: Counter[str | None]) -> Record:
    named = {label: number for label, number in counts.most_common() if label is not None}
    return {"path": entry.name, "counts": named, "unknown": counts[None]}


def _captions(found: Sequence[Found]) -> list[Caption]:
    names = [(thing.label or "unknown") + (f" #{thing.track}" if thing.track else "") for thing in found]
    return [Caption(name, thing.box, colour_of(thing.label)) for name, thing in zip(names, found, strict=True)]


def _check_request(
    inputs: Sequence[Input], line: Line | None, annotate: PathLike | None, coco: PathLike | None, yolo: PathLike | None
) -> None:
    for entry in inputs:
        if line and entry.clip is None:
            raise TckError(f"{entry.name}: is a still picture, in which nothing crosses a line. Drop --line.")
        if (coco or yolo) and not (entry.clip is None and entry.name):
            raise TckError(f"{entry.name}: COCO and YOLO files label photos. Save the frames as pictures first.")
        if annotate and entry.is_endless:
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
