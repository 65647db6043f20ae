"""From a picture's stored values to 8-bit sRGB: its depth, its colour profile and its transparency."""

import io
import logging
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from tck.errors import TckError

log = logging.getLogger(__name__)

BITS_PER_SAMPLE = 258  # a TIFF tag
OVERSHOOT = 0.25  # by which floats of 0 to 1 may stray, as sharpening leaves them


def stored_bits(image: Image.Image) -> int:
    """Of one channel. Ask before the picture is loaded: Pillow then forgets that colour had 16."""
    if tags := getattr(image, "tag_v2", None):
        return int(np.max(tags.get(BITS_PER_SAMPLE, 8)))
    return 16 if image.mode.startswith("I") or ";16B" in str(getattr(image, "tile", "")) else 8


def to_srgb(image: Image.Image, bits: int, name: object) -> Image.Image:
    profile = image.info.get("icc_profile")
    if bits > 8 or image.mode == "F":
        image = _eight_bits(image, bits, name)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGBA" if alpha else "RGB")
        image = image.convert("RGB") if image.mode == "RGBA" else image
    if profile and (transform := _to_srgb_from(profile, image.mode)):
        image = transform.apply(image)
    image = image if image.mode == "RGB" else image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _eight_bits(image: Image.Image, bits: int, name: object) -> Image.Image:
    deep = image.mode == "F" or image.mode.startswith("I")  # else Pillow has kept each value's high byte
    values = np.asarray(image)
    white = 1 if image.mode == "F" else 255 if not deep else 2 ** min(bits, 16) - 1
    shown = values[..., :3] if values.ndim == 3 else values
    low = float(shown.min()) / white
    high = float(shown.max()) / white
    # Cameras put 10 or 12 bits in 16, and nothing in the file tells that from a picture taken in the dark.
    unused = image.mode != "F" and bits >= 16 and 0 < high <= 1 / 16
    if unused or not (low >= -OVERSHOOT and high <= 1 + OVERSHOOT):
        scale = white if deep else 65535
        raise TckError(
            f"{name}: has values from {low * scale:.5g} to {high * scale:.5g} where white is {scale}, so its range is "
            "ambiguous. Scale it to the whole range, or save it with 8 bits."
        )
    if image.mode != "F" and bits >= 16 and 0 < high <= 1 / 4:
        log.warning(
            "%s: uses under a quarter of its 16 bits, so is dark. If it has 14, scale it to the whole range.", name
        )
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8)) if deep else image


@lru_cache(16)
def _to_srgb_from(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a profile that is damaged or is not of this mode, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC61966"):
            return None
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None
