"""Train from a tensorflow-io source: clips kept as multi-page TIFF files, a page a frame.

    pip install ".[io]"
    python examples/tensorflow_io_source.py PHOTOS CLIPS MODEL [STEPS]

Any `tf.data.Dataset` whose elements are uint8 [frames, height, width, 3] clips works the same way.
"""

import sys
from pathlib import Path

import tensorflow as tf
import tensorflow_io as tfio

import tck


def read_clip(path: tf.Tensor) -> tf.Tensor:
    content = tf.io.read_file(path)
    pages = tf.range(tf.shape(tfio.experimental.image.decode_tiff_info(content)[0], tf.int64)[0])
    return tf.map_fn(
        lambda page: tfio.experimental.image.decode_tiff(content, page)[..., :3], pages, fn_output_signature=tf.uint8
    )


def main(photos: str, clips: str, model: str, steps: str | None = None) -> None:
    dataset = tf.data.Dataset.from_tensor_slices(sorted(map(str, Path(clips).glob("*.tif*")))).map(read_clip)
    tck.train(photos, video=dataset, output=model, config=tck.Config.load(steps=int(steps) if steps else None))
    print(f"Wrote {model}, from {tck.info(model)['frames']} frames.")


if __name__ == "__main__":
    main(*sys.argv[1:])
