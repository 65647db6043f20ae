import csv
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tck.errors import TckError
from tck.media.images import fit, read_image
from tck.media.video import Clock, Reader, frames_at
from tck.rendered.turntable import Block


def test_real_clips_have_the_size_frames_and_orientation_that_ffmpeg_shows(data, ffmpeg, tmp_path):
    with (data / "videos/truth.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            reader = Reader(data / "videos" / row["file"])
            frames = [(frame.shape, frame.fitted(64)) for frame in reader]
            assert frames[0][0] == (int(row["display_height"]), int(row["display_width"])), row
            assert (len(frames), reader.damaged) == (int(row["frames"]), False), row
            ffmpeg("-i", reader.source, "-map", "0:v:0", "-frames", 1, tmp_path / "first.png")
            assert np.abs(frames[0][1].astype(int) - fit(read_image(tmp_path / "first.png"), 64)).mean() < 4, row


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c:v libx264 -crf 10 -pix_fmt yuv420p"),
        ("a.MOV", "-c:v libx265 -crf 10 -pix_fmt yuv420p10le -x265-params log-level=none"),
        ("a.webm", "-c:v libvpx-vp9 -crf 10 -pix_fmt yuv420p"),
        ("a.mkv", "-c:v libaom-av1 -cpu-used 8 -crf 10 -pix_fmt yuv420p"),
        ("a.avi", "-c:v mpeg4 -q:v 1"),
        ("a.ts", "-c:v libx264 -crf 10 -vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p"),
        ("squeezed.mp4", "-c:v libx264 -crf 10 -vf scale=240:240,setsar=4/3 -pix_fmt yuv420p"),
    ],
)
def test_a_frame_reaches_the_network_as_a_photo_does(ffmpeg, tmp_path, name, options):
    photo = Block(2).view(20, 320)[40:280]
    Image.fromarray(photo).save(tmp_path / "photo.png")
    ffmpeg("-loop", 1, "-i", tmp_path / "photo.png", "-frames", 3, *options.split(), tmp_path / name)
    reader = Reader(tmp_path / name)
    frames = list(reader)
    assert (len(frames), frames[0].shape, reader.warnings()) == (3, (240, 320), [])
    assert np.abs(frames[0].fitted(64).astype(int) - fit(photo, 64)).mean() < 2


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_cut_off_file_gives_what_decodes_and_says_so(ffmpeg, files, tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    ffmpeg("-i", files / "video.mp4", "-movflags", "faststart", path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    reader = Reader(path)
    count = len(list(reader))
    assert 20 < count < 144
    assert f"the {count} frames that decode" in reader.warnings()[0]


def test_frames_after_a_corrupt_stretch_still_decode(ffmpeg, files, tmp_path):
    ffmpeg("-i", files / "video.mp4", "-g", 10, tmp_path / "bad.mp4")
    content = bytearray((tmp_path / "bad.mp4").read_bytes())
    content[len(content) // 3 : len(content) // 3 + 3000] = b"\xff" * 3000
    (tmp_path / "bad.mp4").write_bytes(content)
    reader = Reader(tmp_path / "bad.mp4")
    assert list(reader)[-1].time > 11.8
    assert reader.damaged


def test_a_playlist_reaches_neither_the_network_nor_another_file(files, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "real.mp4").write_bytes((files / "video.mp4").read_bytes())
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            "ffconcat version 1.0\nfile real.mp4\n",
        ):
            for name in ("list.mp4", "list.m3u8"):
                (tmp_path / name).write_text(text)
                with pytest.raises(TckError, match="not a readable video"):
                    list(Reader(tmp_path / name))
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("rate", [1, 10, 12, 15, 23.976, 25, 30, 60, 240])
def test_sampling_is_by_time(rate):
    clock = Clock()
    kept = sum(clock.takes(round(at / rate, 3)) for at in range(round(20 * rate)))
    assert kept == pytest.approx(20 * min(rate, 12), abs=0 if rate <= 12 else 2)


def test_a_moment_is_the_frame_on_screen_then(files):
    (_, image), (_, later) = frames_at(files / "video.mp4", [3.12, 3.083])
    assert (image == later).all()
    assert np.abs(image.astype(int) - Block(2).view(10)).mean() < 3
    with pytest.raises(TckError, match="no frame at 99 s"):
        list(frames_at(files / "video.mp4", [99]))


@pytest.mark.parametrize("source", [24, 25, 30000 / 1001, 30, 60])
@pytest.mark.parametrize("rate", [0.5, 7, 12, 23, 28, 29, 100])
def test_sampling_gives_the_rate_asked_for(source, rate):
    clock = Clock(rate)
    taken = sum(clock.takes(round(index / source, 3)) for index in range(round(20 * source)))
    assert taken == pytest.approx(20 * min(rate, source), abs=1.01)


def test_the_same_frames_are_written_as_the_same_file_whatever_the_memory_held_before(tmp_path):
    for litter in (1, 200):
        code = f"import pathlib, tck.rendered.turntable as t; t.film(pathlib.Path('{litter}.mp4'), [1])"
        environment = {**os.environ, "MALLOC_PERTURB_": str(litter)}  # glibc fills new memory with it
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "1.mp4").read_bytes() == (tmp_path / "200.mp4").read_bytes()
