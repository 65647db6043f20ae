"""What a user would do instead: pixel nearest-neighbour, and frozen networks with 1-NN, a probe or spreading."""

import hashlib
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from tck.base.devices import open_session
from tck.base.neighbours import Index, unit
from tck.base.progress import silent
from tck.base.runtime import start_tensorflow
from tck.data.examples import Examples
from tck.data.gather import gather
from tck.data.inputs import class_names
from tck.data.keeping import Keeping
from tck.formats.labelled import read_labelled
from tck.formats.resolve import resolve_inputs
from tck.labels.spread import spread
from tck.media.images import fit, read_image

FROZEN = {"resnet18": ("timm/resnet18.a1_in1k", 128), "dinov2": ("facebook/dinov2-small", 224)}
PIXELS = 72
FRAMES_A_TRACK = 6  # a frozen network takes minutes even for these
PEERS = ["pixels", *(f"frozen-{name}{suffix}" for name in FROZEN for suffix in ("", "-spread"))]


def frozen_file(name: str, work: Path) -> Path:
    file = work / "models" / f"frozen-{name}.onnx"
    if not file.exists():
        start_tensorflow()
        from tck.embedders.convert import embedder_to_onnx
        from tck.embedders.hub import load_backbone

        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(embedder_to_onnx(load_backbone(*FROZEN[name])).SerializeToString())
    return file


def frozen_features(name: str, work: Path) -> Callable[[Iterable[np.ndarray]], np.ndarray]:
    session = open_session(frozen_file(name, work))
    folder = work / "features" / name
    folder.mkdir(parents=True, exist_ok=True)

    def one(image: np.ndarray) -> np.ndarray:
        file = folder / f"{hashlib.sha256(image.tobytes()).hexdigest()}.npy"
        if not file.exists():
            np.save(file, session.run(None, {"image": image[None]})[0][0])
        return np.load(file)

    return lambda images: np.stack([*map(one, images)])


def _pixels(images: Iterable[np.ndarray]) -> np.ndarray:
    return np.stack([fit(image, PIXELS).ravel() for image in images]).astype(np.float32) / 255


def measure_peer(peer: str, root: Path, tests: Iterable[Path], work: Path) -> dict[str, Any]:
    """Accuracy by 1-NN, and by a linear probe for a frozen network without spreading."""
    name = peer.removeprefix("frozen-").removesuffix("-spread")
    embed = _pixels if peer == "pixels" else frozen_features(name, work)
    prepare = np.asarray if peer == "pixels" else unit
    items = read_labelled(root / "labelled")
    start = time.monotonic()
    classes = class_names(items)
    gallery = embed(read_image(item.path) for item in items)
    labels = np.array([classes.index(item.labels[0]) for item in items])
    if peer.endswith("-spread"):  # tck's own shots and spreading, on the frozen features
        collection = Examples.whole(
            gather(resolve_inputs(root / "labelled", root.glob("video")), Keeping(256, 128, 384), silent)
        )
        sample = collection.take(
            collection.bounded_rows(FRAMES_A_TRACK * len(set(collection.track[collection.is_frame])))
        )
        gallery = embed(sample.images())
        labels = spread(sample, gallery).labels[:, 0]
        gallery = gallery[labels >= 0]
        labels = labels[labels >= 0]
    classifiers = {"accuracy": partial(_nearest_label, Index(prepare(gallery)), labels)}
    if peer == f"frozen-{name}":
        classifiers["probe"] = LogisticRegression(C=1000, max_iter=2000).fit(prepare(gallery), labels).predict
    result: dict[str, Any] = {"seconds": time.monotonic() - start, "tests": {}}
    for test in tests:
        shown = [item for item in read_labelled(test) if item.labels[0] in classes]
        queries = prepare(embed(read_image(item.path) for item in shown))
        truth = [classes.index(item.labels[0]) for item in shown]
        result["tests"][test.name] = {
            key: float(np.mean(classify(queries) == truth)) for key, classify in classifiers.items()
        }
    return result


def _nearest_label(index: Index, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return labels[index.nearest(queries)[1][:, 0]]
