"""Classify images with a file from `tck export --onnx`.

    pip install onnxruntime pillow numpy
    python classify_images.py model.onnx photo.jpg more/*.png [--device cuda]

Prints a JSON line an image. It stands alone; the other scripts here import its helpers.
"""

import argparse
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from itertools import groupby, islice

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read as onnxruntime loads

import numpy as np
import onnxruntime
from PIL import Image, ImageCms, ImageOps

with suppress(ImportError):  # HEIC needs: pip install pillow-heif
    __import__("pillow_heif").register_heif_opener()


def open_model(path: str, device: str) -> onnxruntime.InferenceSession:
    if not os.path.isfile(path):
        sys.exit(f"{path}: no such file. Write one with: tck export MODEL --onnx")
    onnxruntime.set_default_logger_severity(4)
    providers: list[str | tuple[str, dict[str, str]]] = ["CPUExecutionProvider"]
    with redirect_stdout(io.StringIO()):  # onnxruntime prints, but does not raise, when it falls back to the CPU
        if device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()
            providers.insert(0, ("CUDAExecutionProvider", {"use_tf32": "0"}))
        session = onnxruntime.InferenceSession(path, providers=providers)
    if device == "cuda" and "CUDAExecutionProvider" not in session.get_providers():
        sys.exit("CUDA is not available. Install an NVIDIA driver, and 'onnxruntime-gpu[cuda,cudnn]' for onnxruntime.")
    return session


def read_image(path: str) -> np.ndarray:
    """As tck reads it: upright, 8 bits of sRGB, with transparency laid over white."""
    image = ImageOps.exif_transpose(Image.open(path))
    profile = image.info.get("icc_profile")
    if image.mode == "F" or image.mode.startswith("I"):
        shares = np.asarray(image) / (1 if image.mode == "F" else 65535)
        if shares.max() > 1.25 or (image.mode != "F" and 0 < shares.max() <= 1 / 16):
            raise ValueError("its range of values is ambiguous; scale it to the whole range, or save it with 8 bits")
        image = Image.fromarray((255 * shares).round().clip(0, 255).astype(np.uint8))
    rgba = image.convert("RGBA")
    with suppress(OSError, ImageCms.PyCMSError):  # a damaged profile is ignored
        if profile:
            stored = image if image.mode in ("L", "CMYK") else rgba.convert("RGB")
            srgb = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), stored.mode, "RGB")
            rgba = Image.merge("RGBA", (*srgb.apply(stored).split(), rgba.getchannel("A")))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), rgba))[..., :3]


def batches(paths: list[str], size: int, failed: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
    """The graph resizes, so a batch only needs its images to be of one size."""

    def readable() -> Iterator[tuple[str, np.ndarray]]:
        for path in paths:
            try:
                yield path, read_image(path)
            except (OSError, ValueError, Image.DecompressionBombError) as error:
                print(f"Skipped {path}: {error}", file=sys.stderr)
                failed.append(path)

    for _, alike in groupby(readable(), key=lambda pair: pair[1].shape):
        while batch := list(islice(alike, size)):
            yield [path for path, _ in batch], np.stack([image for _, image in batch])


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="the .onnx file")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    return parser


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--batch", type=int, default=16)
    options = parser.parse_args()
    session = open_model(options.model, options.device)
    failed = list[str]()
    if session.get_outputs()[0].name == "boxes":
        sys.exit(f"{options.model}: finds several things in a picture. Use find_objects.py.")
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for paths, images in batches(options.images, options.batch, failed):
        labels, confidences = session.run(["label", "confidence"], {"image": images})
        for path, label, confidence in zip(paths, labels, confidences, strict=True):
            name = classes[label] if label >= 0 else None
            print(json.dumps({"path": path, "label": name, "confidence": float(confidence)}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
