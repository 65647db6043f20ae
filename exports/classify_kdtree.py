"""Run the embedder (on a GPU, if there is one) and search the gallery in a kd-tree on the CPU.

    tck export MODEL --onnx --embedder-only -o embedder.onnx     # also writes embedder.gallery.npz
    pip install onnxruntime pillow numpy scipy
    python classify_kdtree.py embedder.onnx photo.jpg [--device cuda]

Prints a JSON line an image. Keep classify_images.py beside it.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from classify_images import arguments, batches, open_model
from scipy.spatial import KDTree
from scipy.special import expit, softmax


class Gallery:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            sys.exit(f"{path}: no such file. Export with --embedder-only, and keep the two files together.")
        self.values = dict(np.load(path))
        # Distances to a class with few entries are discounted, so each discount has its own tree.
        discounts = self.values["discounts"]
        groups = [np.flatnonzero(discounts == discount) for discount in np.unique(discounts)]
        self.trees = [(entries, KDTree(self.values["points"][entries])) for entries in groups]

    def nearest(self, embedding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = int(self.values["neighbours"])
        found = [(rows, *tree.query(embedding, range(1, min(count, len(rows)) + 1))) for rows, tree in self.trees]
        entries = np.concatenate([rows[places] for rows, _, places in found])
        squared = np.concatenate([gaps for _, gaps, _ in found]) ** 2 * self.values["discounts"][entries]
        order = np.argsort(squared)[:count]
        return squared[order], entries[order]

    def classify(self, embeddings: np.ndarray) -> Iterator[tuple[str | None, float]]:
        gallery = self.values
        for embedding in embeddings:
            squared, entries = self.nearest(embedding)
            shares = softmax(-squared / gallery["temperature"] - gallery["crowding"][entries])
            if "softmax" in gallery:
                scores = softmax(np.append(embedding, 1) @ gallery["softmax"])
            else:
                ballots = (gallery["labels"][entries, :, None] == np.arange(len(gallery["classes"]))).any(axis=1)
                scores = shares @ ballots
            distance = squared[0] + gallery["floor"]
            confidence = expit(
                gallery["by_distance"] * np.log(distance) + gallery["by_score"] * scores.max() + gallery["bias"]
            )
            if "others" in gallery:  # things that were shown as none of the classes
                to_each = np.sum((gallery["others"] - embedding) ** 2, axis=1) * gallery["other_discounts"]
                to_others = to_each.min() + gallery["floor"]
                confidence *= expit(gallery["other_sharpness"] * np.log(to_others / distance))
            if "sureness" in gallery:  # of entries whose labels are guesses
                confidence *= shares @ gallery["sureness"][entries]
            if "blind" in gallery:  # frames of a camera that cannot see
                to_blind = np.sum((gallery["blind"] - embedding) ** 2, axis=1).min() + gallery["floor"]
                if np.log(distance / to_blind) > gallery["blind_margin"]:
                    yield None, 0.0
                    continue
            is_named = confidence >= gallery["threshold"]
            yield str(gallery["classes"][scores.argmax()]) if is_named else None, float(confidence)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--batch", type=int, default=64)
    options = parser.parse_args()
    session, failed = open_model(options.model, options.device), list[str]()
    gallery = Gallery(Path(options.model).with_suffix(".gallery.npz"))
    for paths, images in batches(options.images, options.batch, failed):
        embeddings = session.run(["embedding"], {"image": images})[0]
        for path, (label, confidence) in zip(paths, gallery.classify(embeddings), strict=True):
            print(json.dumps({"path": path, "label": label, "confidence": confidence}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
