"""Pictures and video as phones, cameras and editors save them."""

import io
import struct
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import tck
from tck.errors import TckError
from tck.media.encode import writing_video
from tck.media.images import read_image
from tck.media.video import Reader
from tck.rendered.turntable import Block

CHART = np.array([[(115, 82, 68), (56, 61, 150), (70, 148, 73)], [(175, 54, 60), (200, 200, 200), (52, 52, 52)]], "u1")
VIEW = Block(1).view(20)[:64]


def chart(path, width=96, height=64):
    Image.fromarray(CHART).resize((width, height), Image.Resampling.NEAREST).save(path)
    return path


def first_frame(path):
    return next(iter(Reader(path))).pixels().astype(int)


def patches(image):
    return image[image.shape[0] // 4 :: image.shape[0] // 2, image.shape[1] // 6 :: image.shape[1] // 3]


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_looks_like_the_scene_in_sdr(ffmpeg, tmp_path, transfer):
    convert = f"zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
    ffmpeg("-loop", 1, "-i", chart(tmp_path / "c.png"), "-frames", 2, "-vf", convert, "-crf", 5, tmp_path / "hdr.mp4")
    assert np.abs(patches(first_frame(tmp_path / "hdr.mp4")) - CHART).mean() < (3 if transfer == "smpte2084" else 10)


@pytest.mark.parametrize(("size", "matrix"), [((1296, 720), "bt709"), ((720, 1280), "bt709"), ((720, 480), "bt601")])
def test_untagged_video_has_the_colours_that_players_give_it(ffmpeg, tmp_path, size, matrix):
    convert = f"scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
    ffmpeg("-i", chart(tmp_path / "c.png", *size), "-vf", convert, tmp_path / "a.mp4")
    with writing_video(tmp_path / "ours.mp4") as writer:
        writer.write(read_image(tmp_path / "c.png"))
    for name in ("a.mp4", "ours.mp4"):
        assert np.abs(patches(first_frame(tmp_path / name)) - CHART).max() <= 3


@pytest.mark.parametrize(
    ("a", "b", "c", "d"), [m for x in (1, -1) for y in (1, -1) for m in ((x, 0, 0, y), (0, x, y, 0))]
)
def test_all_eight_display_matrices_show_as_in_ffmpeg(ffmpeg, tmp_path, a, b, c, d):
    with writing_video(path := tmp_path / "a.mp4") as writer:
        writer.write(VIEW)
    content = bytearray(path.read_bytes())
    at = content.index(b"tkhd") + 44
    content[at : at + 20] = struct.pack(">5i", *(65536 * value for value in (a, b, 0, c, d)))
    path.write_bytes(content)
    ffmpeg("-i", path, tmp_path / "shown.png")
    assert np.abs(first_frame(path) - read_image(tmp_path / "shown.png")).mean() < 3


def test_a_colour_profile_is_honoured_here_and_by_the_scripts(tmp_path, monkeypatch):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    assert "sRGB built-in" in ImageCms.getProfileDescription(io.BytesIO(swapped))
    Image.fromarray(CHART[..., [1, 0, 2]]).convert("RGBA").save(tmp_path / "a.png", icc_profile=swapped)
    Image.fromarray(CHART).save(tmp_path / "b.png", icc_profile=b"damaged")
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[2] / "exports"), *sys.path])
    for read in (read_image, __import__("classify_images").read_image):
        assert max(np.abs(read(tmp_path / name).astype(int) - CHART).max() for name in ("a.png", "b.png")) <= 1


def test_deep_pictures_give_their_pixels_or_say_that_the_range_is_ambiguous(tmp_path):
    grey = VIEW[..., 0]
    Image.fromarray((grey / 255).astype("f4")).save(tmp_path / "float.tif")
    cv2.imwrite(str(tmp_path / "full.tif"), VIEW[..., ::-1].astype("u2") * 257)
    assert (read_image(tmp_path / "float.tif")[..., 1] == grey).all()
    assert (read_image(tmp_path / "full.tif") == VIEW).all()
    ambiguous = {"a.tif": grey.astype("f4"), "b.tif": grey.astype("u2") * 16, "c.tif": VIEW.astype("u2") * 16}
    for name, values in {**ambiguous, "d.png": VIEW.astype("u2") * 4}.items():
        cv2.imwrite(str(tmp_path / name), values)
        with pytest.raises(TckError, match="range is ambiguous"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animation_is_a_clip_and_a_still_is_a_photo(tmp_path, suffix):
    first, *rest = (Image.fromarray(Block(1).view(angle)) for angle in range(0, 50, 10))
    first.save(tmp_path / f"moving.{suffix}", save_all=True, append_images=rest, duration=200)
    first.save(tmp_path / f"still.{suffix}")
    moving, still = tck.inspect([tmp_path / f"moving.{suffix}", tmp_path / f"still.{suffix}"])["files"]
    assert (moving["frames"], moving["seconds"], "frames" in still) == (5, 1, False)


def test_the_usual_containers_and_raw_streams_are_all_read_from_a_folder(ffmpeg, files, tmp_path):
    suffixes = ["h264", "hevc", "wmv", "flv", "ogv", "mxf", "vob", "m2v", "ivf", "y4m", "mjpeg", "nut"]
    for suffix in suffixes:
        ffmpeg(
            "-r",
            25,
            "-i",
            files / "video.mp4",
            "-frames",
            20,
            "-x265-params",
            "log-level=none",
            tmp_path / f"a.{suffix}",
        )
    found = tck.inspect(tmp_path)["files"]
    assert [(record["frames"], record["warnings"]) for record in found] == [(20, [])] * len(suffixes)


def test_joined_transport_streams_raise_no_warning(ffmpeg, files, tmp_path):
    for side in (96, 128):
        ffmpeg("-i", files / "video.mp4", "-frames", 21, "-s", f"{side}x96", "-c:v", "libx264", tmp_path / f"{side}.ts")
    (tmp_path / "both.ts").write_bytes((tmp_path / "96.ts").read_bytes() + (tmp_path / "128.ts").read_bytes())
    reader = Reader(tmp_path / "both.ts")
    assert (len(list(reader)), reader.warnings()) == (42, [])


@pytest.mark.parametrize("seed", range(24))
def test_a_fade_through_black_is_one_cut(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rate = int(rng.choice([12, 25, 30]))
    seconds = rng.choice([0.15, 0.25, 0.5, 1, 2])
    turn = rng.choice([20, 120])
    with writing_video(tmp_path / "a.mp4", rate) as writer:
        for time in np.arange(-seconds - 1, seconds + 1, 1 / rate) + rng.uniform(0, 1 / rate):
            view = Block(seed + int(time > 0)).view(turn * time, 48)
            writer.write((view * min(abs(time) / seconds, 1)).astype(np.uint8))
    (cut,) = tck.inspect(tmp_path / "a.mp4", size=48)["files"][0]["cuts"]
    assert 1 - 2 / rate <= cut / rate <= 2 * seconds + 1 + 2 / rate


def test_the_awkward_samples_look_as_their_plain_twins(data):
    folder = data / "awkward"
    for name, twin in (("hlg.mp4", "sdr.mp4"), ("untagged-hd.mp4", "sdr.mp4"), ("mirrored.mp4", "upright.mp4")):
        assert np.abs(first_frame(folder / name) - first_frame(folder / twin)).mean() < 7, name
    assert np.abs(read_image(folder / "p3.jpg").astype(int) - read_image(folder / "srgb.jpg")).mean() < 2


def test_a_video_whose_tags_are_not_utf_8_is_read(files, ffmpeg, tmp_path):
    ffmpeg("-i", files / "video.mp4", "-c", "copy", "-metadata", "title=cafe!", tmp_path / "tagged.mkv")
    (tmp_path / "latin.mkv").write_bytes((tmp_path / "tagged.mkv").read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert len(list(Reader(tmp_path / "latin.mkv"))) == len(list(Reader(files / "video.mp4")))
