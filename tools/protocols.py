"""Each benchmark protocol, laid out as a user's files: labelled/, video/ and one or more test folders."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import binary_fill_holes

from tck.media.encode import writing_video
from tools import changes, datasets

COIL_DEV = range(22, 98, 5)
TURN = range(0, 360, 5)
FILMED = TURN[::2]
UNSEEN = TURN[1::2]


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.rng = np.random.default_rng(0)

    def photos(self, folder: str, label: object, images: Iterable[Image.Image]) -> None:
        (self.root / folder / str(label)).mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(images):
            image.save(self.root / folder / str(label) / f"{number}.png", compress_level=1)

    def video(self, name: str, images: Iterable[Image.Image], rate: int = 12) -> None:
        with writing_video(self.root / f"{name}.mp4", rate) as writer:
            for image in images:
                writer.write(np.asarray(image.convert("RGB")))


def _colour(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB").resize((128, 128), Image.Resampling.LANCZOS)


def _grey(path: Path) -> Image.Image:
    return Image.open(path).convert("L").resize((72, 72), Image.Resampling.BILINEAR)


def coil_grey(out: Layout, objects: Sequence[int], filmed: Sequence[int] | None) -> None:
    """With `filmed` None, the video is ETH-80's clips."""
    views = datasets.coil(datasets.require("coil-100"))
    for number in objects:
        out.photos("labelled", number, (_grey(views[number][angle]) for angle in TURN if angle % 90 == 0))
        out.photos("test", number, (_grey(views[number][angle]) for angle in TURN if angle % 90))
    if filmed is not None:
        out.video("video/all", (_grey(views[number][angle]) for number in filmed for angle in TURN))
        return
    for name, others in datasets.eth80(datasets.require("eth-80")).items():
        out.video(f"video/{name}", (_grey(others[view]) for view in _eth_order(others, (66,))))


def orl(out: Layout, labelled: Sequence[int], people: Sequence[int] = range(1, 41)) -> None:
    faces = datasets.orl(datasets.require("orl"))
    for person in people:
        out.photos("labelled", person, (_grey(faces[person][at]) for at in labelled))
        out.photos("test", person, (_grey(faces[person][at]) for at in range(1, 11) if at not in labelled))
    out.video("video/all", (_grey(faces[person][at]) for person in people for at in range(1, 11)))


def _eth_order(views: Iterable[tuple[int, int]], left_out: Sequence[int]) -> list[tuple[int, int]]:
    """By ring from the equator up, 45 and 35 being one ring, then by azimuth."""
    kept = (view for view in views if view[0] not in left_out)
    return sorted(kept, key=lambda view: (-45 if view[0] == 35 else -view[0], view[1]))


def eth80(out: Layout, dev: bool = False, variant: str = "") -> None:
    objects = datasets.eth80(datasets.require("eth-80"))
    joined: list[Image.Image] = []
    shown: list[str] = []
    for number, (name, views) in enumerate(objects.items()):
        tests = [_colour(path) for view, path in views.items() if view[0] == (68 if dev else 66)]
        clip = [_colour(views[view]) for view in _eth_order(views, (66, 68) if dev else (66,))]
        photo = _colour(views[90, 0])
        if variant == "apart":  # the photo is of another view, from another camera, and is not in the video
            photo = changes.together(photo, out.rng)
            clip = clip[1:]
        if variant == "open" and number % 2:
            out.photos("test", name, tests)
            out.photos("new", name, [photo])
            out.photos("new-with-clips", name, [photo])
            out.video(f"new-with-clips/{name}/clip", clip)
            continue
        out.photos("labelled", name, [changes.widen(photo, 4, 3) if variant == "wide" else photo])
        out.photos("test", name, tests)
        for kind, change in changes.CHANGES.items():
            if not variant or (variant == "wide" and kind in ("4x3", "portrait")):
                out.photos(f"test-{kind}", name, (change(image, out.rng) for image in tests))
        if variant == "joined":  # there and back again, for anything from half a clip to six
            joined += ((clip + clip[::-1]) * 3)[: int(len(clip) * np.exp(out.rng.uniform(np.log(0.5), np.log(6))))]
            shown += [name] * (len(joined) - len(shown))
        elif variant == "twice":  # a second take, the other way round and a little off centre
            out.video(f"video/{name}", clip)
            out.video(f"video/{name}-again", (changes.position(image, out.rng) for image in clip[:0:-2]))
        elif variant == "60fps":
            out.video(f"video/{name}", (image for image in clip for _ in range(5)), rate=60)
        elif variant == "idle":
            idle = (np.asarray(clip[-1]) + out.rng.normal(0, 2, (128, 128, 3)) for _ in range(9 * len(clip)))
            out.video(f"video/{name}", [*clip, *(Image.fromarray(still.clip(0, 255).astype("u1")) for still in idle)])
        else:
            out.video(f"video/{name}", (changes.widen(i, 16, 9) if variant == "wide" else i for i in clip))
    if joined:
        out.video("video/all", joined)
        (out.root / "truth.txt").write_text("\n".join(shown))


def coil_one(out: Layout, objects: Sequence[int], labelled: Sequence[int] | None = None, pan: bool = False) -> None:
    """With `pan`, the camera slides from each object to the next and there is no cut."""
    views = datasets.coil(datasets.require("coil-100"))
    frames: list[Image.Image] = []
    for number in objects:
        turn = [_colour(views[number][angle]) for angle in FILMED]
        if pan and frames:
            pair = np.hstack([np.asarray(frames[-1]), np.asarray(turn[0])])
            frames += [Image.fromarray(pair[:, left : left + 128]) for left in range(4, 128, 4)]
        frames += turn
        if number in (labelled or objects):
            out.photos("labelled", number, turn[:1])
            out.photos("test", number, (_colour(views[number][angle]) for angle in UNSEEN))
    out.video("video/all", frames)


def few_classes(out: Layout, kinds: Sequence[str]) -> None:
    """Three look-alike ETH-80 objects, each in one long hand-held clip that goes round it again and again."""
    objects = datasets.eth80(datasets.require("eth-80"))
    for name in kinds:
        views = objects[name]
        clip = [_colour(views[view]) for view in _eth_order(views, (66,))]
        out.photos("labelled", name, clip[:1])
        out.video(f"video/{name}", (changes.position(image, out.rng) for image in (clip + clip[::-1]) * 6))
        tests = [_colour(path) for view, path in views.items() if view[0] == 66]
        out.photos("test", name, tests)
        out.photos("test-together", name, (changes.together(image, out.rng) for image in tests * 8))


def _before(scene: Image.Image, view: Path) -> Image.Image:
    thing = Image.open(view).convert("RGB")
    mask = Image.fromarray(binary_fill_holes(np.asarray(thing).max(axis=2) > 45).astype(np.uint8) * 255)
    placed = scene.copy()
    placed.paste(thing.resize((96, 96)), ((scene.width - 96) // 2,) * 2, mask.resize((96, 96)))
    return placed


def coil_backdrop(out: Layout, objects: Sequence[int], scenes: str, shake: bool = False) -> None:
    views = datasets.coil(datasets.require("coil-100"))
    filmed, unseen = (split[scenes] for split in datasets.caltech(datasets.require("caltech-101")))
    for number, scene_file in zip(objects, filmed, strict=False):
        side = 160 if shake else 128
        scene = ImageOps.fit(Image.open(scene_file).convert("RGB"), (side, side))
        clip = [_before(scene, views[number][angle]) for angle in FILMED]
        if shake:
            clip = [_shaken(frame, out.rng) for frame in clip]
        out.photos("labelled", number, clip[:1])
        out.video(f"video/{number}", clip)
        others = (
            ImageOps.fit(Image.open(unseen[at]).convert("RGB"), (128, 128))
            for at in out.rng.integers(len(unseen), size=36)
        )
        out.photos(
            "test", number, (_before(other, views[number][angle]) for other, angle in zip(others, UNSEEN, strict=True))
        )


def _shaken(frame: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Up to 5 pixels and 2 degrees, anew for each frame."""
    shift = (rng.uniform(-5, 5), rng.uniform(-5, 5))
    moved = frame.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, translate=shift)  # type: ignore[arg-type]
    return moved.crop((16, 16, 144, 144))


def field(out: Layout, name: str, test: str) -> None:
    """The real-camera sets come laid out already."""
    source = datasets.data_folder("field") / name
    if not source.is_dir():
        raise click.ClickException(f"{source}: is missing. docs/benchmarks.md says how it is laid out.")
    out.root.mkdir(parents=True)
    for link, target in {"labelled": "labelled", "video": "video", "clips.csv": "clips.csv", "test": test}.items():
        if (source / target).exists():
            (out.root / link).symlink_to((source / target).resolve())


FIELD = ("signs", "hands", "fruit", "cartons", "office")
ALL = range(1, 101)
FIRST_20 = range(1, 21)
FIFTHS = range(1, 97, 5)
PROTOCOLS: dict[str, Callable[[Layout], None]] = {
    **{name: partial(field, name=name, test="test") for name in FIELD},
    "coil100": partial(coil_grey, objects=ALL, filmed=ALL),
    "coil30": partial(coil_grey, objects=ALL[:30], filmed=ALL[30:]),
    "coil100-other": partial(coil_grey, objects=ALL, filmed=None),
    "orl1": partial(orl, labelled=[1]),
    "orl2": partial(orl, labelled=[1, 6]),
    "orl5": partial(orl, labelled=[1, 3, 5, 7, 9]),
    "eth80": eth80,
    **{
        f"eth80-{name}": partial(eth80, variant=name)
        for name in ("open", "wide", "joined", "60fps", "idle", "apart", "twice")
    },
    "coil-one": partial(coil_one, objects=FIRST_20),
    "coil-half": partial(coil_one, objects=FIRST_20, labelled=FIRST_20[::2]),
    "coil-pan": partial(coil_one, objects=FIRST_20, labelled=FIRST_20[::2], pan=True),
    "coil-backdrop": partial(coil_backdrop, objects=FIFTHS, scenes="BACKGROUND_Google"),
    "coil-shaky": partial(coil_backdrop, objects=FIFTHS, scenes="BACKGROUND_Google", shake=True),
    "three-cows": partial(few_classes, kinds=["cow1", "cow2", "cow3"]),
    # Development splits: settings are chosen on these alone.
    **{f"{name}-dev": partial(field, name=name, test="dev") for name in FIELD},
    "eth80-dev": partial(eth80, dev=True),
    **{f"eth80-dev-{name}": partial(eth80, dev=True, variant=name) for name in ("open", "apart", "joined", "wide")},
    "orl-dev": partial(orl, labelled=[10], people=range(21, 41)),
    "coil-dev": partial(coil_one, objects=COIL_DEV),
    "coil-dev-pan": partial(coil_one, objects=COIL_DEV, labelled=COIL_DEV[::2], pan=True),
    "coil-dev-other": partial(coil_grey, objects=ALL[70:], filmed=ALL[30:70]),
    "coil-dev-backdrop": partial(coil_backdrop, objects=COIL_DEV, scenes="ketch"),
    "coil-dev-shaky": partial(coil_backdrop, objects=COIL_DEV, scenes="ketch", shake=True),
}


def lay_out(name: str, work: Path) -> Path:
    """The protocol's folder under `work`, written on first use."""
    root = work / "data" / name
    draft = work / "data" / f"{name}.draft"
    if not root.exists():
        shutil.rmtree(draft, ignore_errors=True)
        PROTOCOLS[name](Layout(draft))
        draft.rename(root)
    return root
