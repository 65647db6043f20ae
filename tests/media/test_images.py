import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tck.errors import TckError
from tck.media.images import fit, read_image
from tck.media.paths import clips_under, frames_in
from tck.rendered.turntable import Block

PICTURE = Block(1).view(0)[:64]


@pytest.mark.parametrize("suffix", ["png", "JPG", "webp", "tiff", "bmp", "ppm", "heic"])
def test_every_format_gives_the_same_picture(tmp_path, suffix):
    Image.fromarray(PICTURE).save(tmp_path / f"a.{suffix}", **({} if suffix == "tiff" else {"quality": 95}))
    assert np.abs(read_image(tmp_path / f"a.{suffix}").astype(int) - PICTURE).mean() < 3


def test_orientation_depth_and_transparency_are_honoured(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / "turned.png", exif=exif)
    assert (read_image(tmp_path / "turned.png") == PICTURE).all()
    Image.fromarray(PICTURE[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert (read_image(tmp_path / "deep.png") == PICTURE[..., :1]).all()
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_image(tmp_path / "clear.png") == 255).all()


def test_real_files_read_upright_and_with_their_tones(data):
    upright = fit(read_image(data / "formats/exif-orientation/Landscape_1.jpg"), 32).astype(int)
    for path in (data / "formats/exif-orientation").glob("*.jpg"):
        assert np.abs(fit(read_image(path), 32) - upright).mean() < 2, path
    for path in [
        *data.glob("formats/pngsuite/*.png"),
        *data.glob("formats/heic/*.HEIC"),
        *(path for path in data.glob("formats/pillow/*.*") if "16" not in path.name),
    ]:
        image = read_image(path)
        assert (image.dtype, image.shape[2]) == (np.uint8, 3)
        assert image.min() < 200, path


def test_real_files_with_few_bits_in_16_are_refused_or_readable(data):
    for path in data.glob("formats/pillow/*16*"):
        try:
            assert read_image(path).max() > 16, path
        except TckError as error:
            assert "range is ambiguous" in str(error)


def test_another_shape_is_padded_not_stretched():
    image = np.zeros((40, 80, 3), np.uint8)
    image[10:30, 30:50] = 255
    rows, columns = np.nonzero(fit(image, 40)[..., 0] > 127)
    assert (np.ptp(rows), np.ptp(columns), rows.mean()) == (9, 9, 19.5)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 12000, 12000, 8, 2, 0, 0, 0)
    chunks = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in (header, b"IDAT"))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    with pytest.raises(TckError, match="more than 120,000,000 pixels"):
        read_image(tmp_path / "huge.png")


def test_frames_come_in_natural_order_without_strays(tmp_path):
    for name in ("f10.PNG", "f2.png", "._f1.png", ".DS_Store", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in frames_in(tmp_path)] == ["f2.png", "f10.PNG"]
    assert clips_under(tmp_path) == [tmp_path]
