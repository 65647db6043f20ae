"""Finding the JPEGs in a stream of bytes.

Cameras get the multipart format around them wrong in many ways, and FFmpeg holds each picture until the next begins.
A JPEG says itself where it ends.
"""

from collections.abc import Iterable, Iterator

from tck.errors import TckError

START = b"\xff\xd8\xff"
END = b"\xff\xd9"
SCAN = 0xDA  # the marker after which the pixels come
MOST_BYTES = 32_000_000  # of one picture


def jpegs_in(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each as soon as its last byte has come. One that is cut short by the next is left out."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        while (start := held.find(START)) >= 0 and (pixels := _start_of_pixels(held, start)) is not None:
            end = held.find(END, pixels)
            if (following := held.find(START, pixels, len(held) if end < 0 else end)) >= 0:
                del held[:following]
            elif end >= 0:
                yield bytes(held[start : end + len(END)])
                del held[: end + len(END)]
            else:
                break
        if len(held) > MOST_BYTES:
            raise TckError(f"sends no picture within {MOST_BYTES // 10**6} MB. Check its address.")


def _start_of_pixels(held: bytearray, start: int) -> int | None:
    """Past the headers, which may hold a thumbnail with an end of its own. None until all of them have come."""
    at = start + 2
    while at + 4 <= len(held):
        if held[at] != 0xFF or held[at + 1] == SCAN:
            return at
        at += 1 if held[at + 1] == 0xFF else 2 + int.from_bytes(held[at + 2 : at + 4])
    return None
