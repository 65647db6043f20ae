"""Pictures as the cache and a model keep them: a JPEG each, with a mask of the subject if one is known."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tck.errors import Remedy, TckError, first_line
from tck.media.images import shrink, thumbnail

# Full colour resolution, because a shade is often all that tells two things apart.
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


@dataclass(frozen=True, slots=True)
class Picture:
    """A stretch of a pack, which is a file or bytes: `length` of JPEG, then `mask_length` of PNG."""

    pack: Path | bytes
    start: int
    length: int
    mask_length: int = 0

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray | None = None) -> "Picture":
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), JPEG)[1].tobytes()
        png = b"" if mask is None or mask.min() == 255 else cv2.imencode(".png", mask)[1].tobytes()
        return cls(jpeg + png, 0, len(jpeg), len(png))

    @classmethod
    def at_most(cls, image: np.ndarray, side: int) -> "Picture":
        """Shrunk to this longer side if it is larger, but never enlarged."""
        return cls.of(shrink(image, side) if max(image.shape[:2]) > side else image)

    def packed(self) -> bytes:
        size = self.length + self.mask_length
        if isinstance(self.pack, bytes):
            return self.pack[self.start : self.start + size]
        # Plain reads, not a memory map: mapped pages would count as the process's own memory.
        try:
            with self.pack.open("rb", buffering=0) as file:
                file.seek(self.start)
                return file.read(size)
        except OSError as error:
            raise TckError(
                f"{self.pack}: held pictures that this run needs ({first_line(error)}). "
                "If it is in the cache, raise TCK_CACHE_GB or leave the cache alone, and run again."
            ) from error

    def jpeg(self) -> bytes:
        return self.packed()[: self.length]

    def image(self) -> np.ndarray:
        return cv2.cvtColor(self._decoded(self.jpeg(), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)

    def with_mask(self) -> np.ndarray:
        """RGB, and a fourth channel that is 0 on the backdrop."""
        packed = self.packed()
        image = cv2.cvtColor(self._decoded(packed[: self.length], cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGBA)
        if self.mask_length:
            image[..., 3] = self._decoded(packed[self.length :], cv2.IMREAD_GRAYSCALE)
        return image

    def _decoded(self, content: bytes, flags: int) -> np.ndarray:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flags) if content else None
        if image is None:
            name = self.pack if isinstance(self.pack, Path) else "The model"
            raise TckError(f"{name}: holds a damaged picture. Restore it from a copy.", Remedy.CLEAR_CACHE)
        return image


def content_key(content: bytes) -> int:
    """52 bits, so that a key is exact in JavaScript too."""
    return int(hashlib.sha256(content).hexdigest()[:13], 16)


def photo_key(image: np.ndarray) -> int:
    """The same under any name, and for any network. It goes by the thumbnail, which is all that format 1 kept."""
    return content_key(thumbnail(image))
