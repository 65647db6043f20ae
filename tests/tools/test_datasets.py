import hashlib
import http.server
import shutil
import struct
import threading
from functools import partial

import click
import numpy as np
import pytest
from PIL import Image

from tck.config import Config
from tck.formats.labelled import read_labelled
from tck.media.video import Reader
from tools import changes, datasets, scale_paper
from tools.benchmark import measure
from tools.protocols import lay_out


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(("kind", "suffix"), [("zip", "zip"), ("gztar", "tar.gz")])
def test_a_download_is_checked_and_unpacked(tmp_path, kind, suffix):
    touch(tmp_path / "source", "coil-100/obj7__15.png")
    shutil.make_archive(tmp_path / "a", kind, tmp_path / "source")
    digest = hashlib.sha256((tmp_path / f"a.{suffix}").read_bytes()).hexdigest()
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        archive = partial(datasets.Archive, f"http://127.0.0.1:{server.server_port}/a.{suffix}", f"a.{suffix}")
        with pytest.raises(click.ClickException, match=digest):
            datasets.download(archive("sha256:00"), tmp_path / "data/coil")
        assert not list((tmp_path / "data").iterdir())
        datasets.download(archive(f"sha256:{digest}"), tmp_path / "data/coil")
        server.shutdown()
    assert datasets.coil(tmp_path / "data/coil")[7][15].name == "obj7__15.png"


def test_official_layouts(tmp_path):
    touch(tmp_path, "eth/cow2/cow2-090-022.png", "eth/cow2/maps/cow2-090-022-map.png", "orl/s3/10.pgm")
    assert datasets.eth80(tmp_path) == {"cow2": {(90, 22): tmp_path / "eth/cow2/cow2-090-022.png"}}
    assert list(datasets.orl(tmp_path)[3]) == [10]
    touch(tmp_path, *(f"c/256_ObjectCategories/{n:03}.thing/{n:03}_{at:04}.jpg" for n in (1, 2) for at in range(80)))
    train, test = (read_labelled(table) for table in scale_paper.tables("caltech-256", tmp_path / "c", tmp_path))
    assert (len(train), len(test), train[0].labels) == (120, 40, ("001.thing",))
    assert not {item.path for item in train} & {item.path for item in test}


def test_norb_files(tmp_path):
    pairs = np.random.default_rng(0).integers(0, 256, (3, 2, 8, 8), np.uint8)
    for split in ("training", "testing"):
        stem = f"norb-5x46789x9x18x6x2x108x108-{split}-01"
        (tmp_path / f"{stem}-dat.mat").write_bytes(struct.pack("<6i", 0x1E3D4C55, 4, *pairs.shape) + pairs.tobytes())
        (tmp_path / f"{stem}-cat.mat").write_bytes(struct.pack("<8i", 0x1E3D4C54, 1, 3, 1, 1, 0, 4, 5))
    items = read_labelled(scale_paper.tables("norb", tmp_path, tmp_path / "out")[1])
    assert [item.labels for item in items] == [("0",), ("4",), ("5",)]
    assert (np.asarray(Image.open(items[1].path)) == np.hstack(list(pairs[1]))).all()


def test_voc_lists(tmp_path):
    touch(
        tmp_path,
        *(f"VOCdevkit/VOC2007/JPEGImages/00000{n}.jpg" for n in (1, 2, 3)),
        "VOCdevkit/VOC2007/ImageSets/Main/test.txt",
    )
    for split in ("trainval", "test"):
        for name, flags in (("cat", (1, 0, -1)), ("dog", (1, 1, -1))):
            lines = "".join(f"00000{n} {flag:2}\n" for n, flag in enumerate(flags, 1))
            (tmp_path / f"VOCdevkit/VOC2007/ImageSets/Main/{name}_{split}.txt").write_text(lines)
    items = read_labelled(scale_paper.tables("voc2007", tmp_path, tmp_path)[0], multi_label=True)
    assert [item.labels for item in items] == [("cat", "dog"), ("dog",)]


def test_voc_scoring_leaves_out_difficult_images(tmp_path, monkeypatch):
    lists = tmp_path / "ImageSets/Main"
    lists.mkdir(parents=True)
    (lists / "cat_test.txt").write_text("a 0\nb 1\nc -1\n")
    (lists / "dog_test.txt").write_text("a -1\nb -1\nc 1\n")
    scores = [{"cat": 0.9, "dog": 0.9}, {"cat": 0.5, "dog": 0.1}, {"cat": 0.1, "dog": 0.5}]
    monkeypatch.setattr(scale_paper.tck, "predict", lambda model, paths: [{"scores": row} for row in scores])
    assert scale_paper.voc_score(tmp_path, tmp_path) == pytest.approx((1 + 1 / 2) / 2)


def test_the_papers_settings_are_valid():
    depths = [
        len(Config.load(preset="scale-paper", **settings).cascade.layers) for settings in scale_paper.PAPER.values()
    ]
    assert depths == [5, 7, 10, 8]


def test_every_change_changes_the_picture():
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    assert all(change(image, np.random.default_rng(1)) != image for change in changes.CHANGES.values())


def test_a_real_protocol_is_laid_out_as_published(data, tmp_path):
    root = lay_out("orl1", tmp_path)
    assert [len(read_labelled(root / part)) for part in ("labelled", "test")] == [40, 360]
    assert len(list(Reader(root / "video/all.mp4"))) == 400
    assert measure("orl1", "pixels", 0, tmp_path)["tests"]["test"]["accuracy"] == pytest.approx(0.714, abs=0.015)
    assert len(datasets.voc(data / "voc2007-sample", "trainval")) == 20
