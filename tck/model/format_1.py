"""Reading a model of format 1 as one of today's. Nothing is written until the model is next changed."""

from collections.abc import Callable

import numpy as np

from tck.base.arrays import arrays_from
from tck.data.examples import Examples
from tck.data.pictures import Picture, content_key
from tck.data.rows import track_ids
from tck.heads import HEADS, head_kind
from tck.heads.calibrator import Calibrator
from tck.heads.gallery import Gallery
from tck.heads.head import HeadSettings
from tck.model.contents import content_files
from tck.model.folder import Manifest, digest
from tck.model.format_2 import naming_contents

LACKS = (
    "it began in format 1, which kept only a 64-pixel thumbnail of each picture, and not which part of a frame "
    "moved. For the best result, give the original photos and video again, if you have not"
)


def migrated(manifest: Manifest, read: Callable[[str], bytes]) -> tuple[Manifest, dict[str, bytes]]:
    """Today's manifest, and those of its files that the folder lacks."""
    config = manifest["config"]
    classes = tuple(manifest["classes"])
    stored = arrays_from(read(manifest["gallery"]))
    thumbnails = stored["thumbnail"].tolist()
    keys = np.array([*map(content_key, thumbnails)], np.int64)
    rows = Examples.of(
        [tuple(classes[number] for number in row if number >= 0) for row in stored["given"].tolist()],
        classes,
        config["multi_label"],
        picture=[Picture(jpeg, 0, len(jpeg)) for jpeg in thumbnails],
        key=keys,
        track=track_ids(keys, stored["span"]),
        source=stored["source"].tolist(),
        **{name: stored[name] for name in ("clip", "shot", "time", "seam", "suspicion")},
    )
    if rows.classes != classes:
        raise ValueError("its classes are not the gallery's")
    collection, examples = naming_contents(rows.with_reach(stored["labels"][:, 0]))
    entries = stored["entries"]
    gallery = Gallery(examples, stored["embedding"], entries, stored["probes"], keys[stored["probe_rows"]])
    kind = HEADS[head_kind(config["gallery"]["classifier"], config["multi_label"])]
    head = kind(
        classes,
        gallery.vectors[entries],
        examples.labels[entries],
        HeadSettings.of(config["gallery"]),
        Calibrator(**manifest["calibration"]),
        kind.keep(stored.get("softmax")),
    )
    new_files, _ = content_files(collection, gallery, head, {})

    embedder = "descriptors" if config["features"] else "backbone" if config["backbone"] else config["network"]["kind"]
    files = {name: value for name, value in manifest["files"].items() if name != manifest["gallery"]}
    files |= {name: digest(content) for name, content in new_files.items()}
    rest = {key: value for key, value in manifest.items() if key not in ("gallery", "revision")}
    news = {"embedder": embedder, "head": head.kind, "settings": config, "lacks": LACKS, "files": files}
    return {**rest, **news}, new_files
