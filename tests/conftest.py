"""Shared fixtures: rendered photos and video, and a small default model trained on them by the real command."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from click.testing import CliRunner
from filelock import FileLock
from PIL import Image
from tck.cli import main
from threadpoolctl import threadpool_limits

import tck
from tck.base.runtime import start_tensorflow
from tck.data.collection import of_pictures
from tck.data.examples import Examples
from tck.data.pictures import Picture
from tck.embedders import KINDS
from tck.embedders.weights import imagenet_weights
from tck.formats.cells import write_table
from tck.media.encode import writing_video
from tck.rendered import tabletop
from tck.rendered.turntable import Block, film, photograph
from tools.door import CROP, write_door

if os.environ.get("PYTEST_XDIST_WORKER"):  # a core each; threads that wait for each other would waste both
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"), "1")
    threadpool_limits(1)
# Without AVX-512, oneDNN takes six times as long over the tests' tiny feature maps.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
start_tensorflow()  # before any test module imports it with other settings

NAMES = {1: "plain", 2: '=sum(1,2) "q"', 3: "<img src=x onerror=alert(1)>", 4: "円柱 é"}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TCK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def settings_folder(tmp_path_factory, monkeypatch):
    """In place of the user's own."""
    folder = tmp_path_factory.mktemp("settings") / "tck"
    monkeypatch.setattr("platformdirs.user_config_path", lambda _: folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder.parent))
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Gives a folder that `fill` has filled, in whichever of the run's processes came first."""
    base = tmp_path_factory.getbasetemp()

    def get(name, fill):
        folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / f"shared-{name}"
        with FileLock(f"{folder}.lock"):
            if not folder.with_suffix(".done").exists():
                folder.mkdir(exist_ok=True)
                fill(folder)
                folder.with_suffix(".done").touch()
        return folder

    return get


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TCK_DATA"):
        pytest.skip("needs real data: set TCK_DATA")
    return Path(os.environ["TCK_DATA"])


@pytest.fixture(scope="session")
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg command")

    def run(*arguments):
        *options, output = map(str, arguments)
        repeatable = ("-x264-params", "cpu-independent=1")  # as in tck/media/encode.py
        subprocess.run(["ffmpeg", "-v", "error", "-y", *options, *repeatable, output], check=True)

    return run


class Command:
    """Runs `tck` in this process, or with `process` as a user's shell does."""

    def raw(self, *arguments):
        return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)

    def __call__(self, *arguments):
        result = self.raw(*arguments)
        assert result.exit_code == 0, result.stderr
        return result

    def json(self, *arguments):
        return [json.loads(line) for line in self(*arguments, "--json").stdout.splitlines()]

    def fails(self, *arguments):
        result = self.raw(*arguments)
        assert result.exit_code != 0
        assert not result.stdout
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    def process(self, *arguments, env=None, before=""):
        code = f"{before}\nfrom tck.cli import main\nmain()"
        return subprocess.Popen(
            [sys.executable, "-P", "-c", code, *map(str, arguments)],
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


@pytest.fixture(scope="session")
def run():
    return Command()


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def files(once):
    return once("files", render_files)


def render_files(root):
    for number, name in NAMES.items():
        photograph(root / "photos" / name, number, [0])
        photograph(root / "test" / name, number, range(5, 360, 30))
    for number in (5, 6):
        photograph(root / "new" / f"new-{number}", number, [0, 120, 240])
    film(root / "video.mp4", NAMES)
    (root / "convnet.toml").write_text("network = {kind = 'convnet', width = 16}")  # it needs no download


@pytest.fixture(scope="session")
def model(files, run, once, weights):
    once("model", lambda _: train_model(files, run))
    return files / "model"


def train_model(files, run):
    sources = (files / "photos", "--video", files / "video.mp4")
    process = run.process("train", *sources, "--size", 64, "--steps", 20, "-o", files / "model")
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "4 classes" in output
    assert "left, label loss" in errors
    assert "coherence loss" in errors


@pytest.fixture(scope="session")
def finding(run, once):
    """A folder with photos of three blocks alone, scenes and a video of several, and a small model that finds them."""
    return once("finding", lambda root: train_finder(root, run))


def train_finder(root, run):
    for number in (1, 2, 3):
        tabletop.photograph_alone(root / f"photos/block-{number}", number)
    Image.fromarray(tabletop.scene([])[0]).save(root / "empty.png")
    tabletop.photograph_together(root / "scenes", [1, 2, 3], scenes=6, each=3)
    with writing_video(root / "belt.mp4") as writer:
        for frame in range(56):
            blocks = [
                (number, 3 * frame, 14 * frame - 72 - 100 * at, 90 * (at % 3)) for at, number in enumerate([1, 2, 3, 1])
            ]
            writer.write(tabletop.scene(blocks)[0])
    (root / "small.toml").write_text(
        "size = 32\nsteps = 130\nnetwork = {kind = 'convnet', width = 12}\nfinder = {side = 384, rounds = 1}"
    )
    sources = (root / "photos", "--empty", root / "empty.png", "--video", root / "belt.mp4")
    run("train", *sources, "--find", "--config", root / "small.toml", "-o", root / "model")


@pytest.fixture(scope="session")
def door(run, once, weights):
    """A folder with frames of a rendered door, and a model of its two halves, each a zone, trained on them."""
    return once("door", lambda root: train_door(root, run))


def train_door(root, run):
    write_door(root, unlabelled_days=1)
    left, top, width, height = CROP
    halves = {"left": left, "右": left + width // 2}
    zones = [
        {"name": name, "points": [[x, top], [x + width // 2, top], [x + width // 2, top + height], [x, top + height]]}
        for name, x in halves.items()
    ]
    (root / "watch.toml").write_text(tomli_w.dumps({"camera": [{"source": "${UNSET}", "zone": zones}]}), "utf-8")
    for part in ("labelled", "test"):
        frames = sorted((root / part).rglob("*.jpg"))
        rows = [[file.relative_to(root).as_posix(), zone, file.parent.name] for file in frames for zone in halves]
        write_table(root / f"{part}.csv", [["path", "zone", "label"], *rows])
    sources = (root / "labelled.csv", "--unlabelled", root / "unlabelled", "--zones", root / "watch.toml")
    assert "2 states, in 2 zones" in run("train", *sources, "-o", root / "model").stdout


@pytest.fixture
def own_model(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


@pytest.fixture
def own_convnet(trained, tmp_path):
    """For tests that train again, and not of the network: it takes half as long."""
    return shutil.copytree(trained("convnet"), tmp_path / "model")


@pytest.fixture(scope="session")
def everything_in():
    """Gives the bytes of all the files below a folder, with archives unpacked and NumPy's text as UTF-8."""

    def contents(file):
        yield str(file.name).encode() + file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                yield from (archive.read(name).replace(b"\0\0\0", b"") for name in archive.namelist())

    return lambda folder: b"".join(part for file in folder.rglob("*") if file.is_file() for part in contents(file))


@pytest.fixture
def snapshot():
    return lambda folder: {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


@pytest.fixture(scope="session")
def collection_of():
    """Makes a collection of noise: a photo for each of `labels`, then unlabelled tracks of these `lengths`."""

    def make(labels, lengths=(), clips=None, seams=()):
        sizes = [1] * len(labels) + list(lengths)
        track = np.repeat(np.arange(len(sizes)), sizes)
        clip = np.repeat([-1] * len(labels) + list(clips or [0] * len(lengths)), sizes)
        seam, rows = np.where(np.diff(track, prepend=0), 6.0, 0.5), range(len(track))
        for row, strength in seams:
            seam[row] = strength
        return of_pictures(
            [Picture.of(np.random.default_rng(row).integers(0, 256, (8, 8, 3), np.uint8)) for row in rows],
            [1000 * row for row in rows],
            [(str(labels[row]),) if row < len(labels) else () for row in rows],
            clip=clip,
            shot=np.where(clip < 0, -1, track),
            track=track,
            time=np.where(clip < 0, np.nan, np.arange(len(track)) / 12),
            seam=seam,
        )

    return make


@pytest.fixture(scope="session")
def examples_of(collection_of):
    return lambda *arguments, **options: Examples.whole(collection_of(*arguments, **options))


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    def save(kind):
        models = pytest.importorskip("keras_hub", reason="needs the backbones extra").models
        if kind == "resnet":
            network = models.ResNetBackbone([64], [3], [64, 16], [1, 1], [1, 2], "basic_block")
        else:
            network = models.DINOV2Backbone(8, 1, 16, 2, 16, image_shape=(32, 32, 3), position_embedding_shape=(32, 32))
        network.save_to_preset(folder := str(tmp_path_factory.mktemp(kind)))
        return folder

    return save


@pytest.fixture(scope="session")
def teacher():
    from tck.base.downloads import download_weights
    from tck.teacher import Teacher
    from tck.teacher.dino import DINO
    from tck.teacher.sam import SAM

    try:
        download_weights(DINO)
        download_weights(SAM)
    except tck.TckError as error:
        pytest.skip(str(error))
    return Teacher()


@pytest.fixture(scope="session")
def weights():
    try:
        return imagenet_weights()
    except tck.TckError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def trained(files, model, tiny_backbone, once):
    """Gives a small model of a kind of embedder, of a head or with a cascade, trained on first use."""
    small = {"size": 32, "steps": 100}
    by_hand = {"features": ["phog"], "size": 48, "descriptors": {"saliency": False}}  # saliency is slow
    settings = {
        "descriptors": lambda: by_hand,
        "backbone": lambda: {**small, "backbone": tiny_backbone("resnet")},
        "states": lambda: {
            "zones": {"size": (96, 96), "zone": [{"name": "all", "points": [(0, 0), (96, 0), (96, 96), (0, 96)]}]}
        },
        "paper": lambda: {"preset": "paper", "steps": 30},
        "convnet": lambda: {"steps": 100, "network": {"kind": "convnet", "width": 16}},
        "multi-label": lambda: {**small, "steps": 20, "multi_label": True, "network": {"kind": "convnet", "width": 8}},
        "cascade": lambda: {**by_hand, "scale": True, "cascade": {"check": False, "layers": [{"width": 8}]}},
    }

    def train(kind, folder):
        config = tck.Config.load(**settings[kind]())
        labelled, video = ("test", []) if config.features else ("photos", [files / "video.mp4"])
        tck.train(files / labelled, video=video, output=folder, config=config)

    def get(kind):
        return model if kind == "pretrained" else once(f"trained-{kind}", lambda folder: train(kind, folder))

    return get


@pytest.fixture
def camera(monkeypatch):
    """Camera 0 sends five views of the first block, in OpenCV's order of channels, and fails. There is no other."""
    views = [Block(1).view(angle)[..., ::-1].copy() for angle in range(0, 50, 10)]

    class Camera:
        def __init__(self, number):
            self.number = number
            self.views = list(views)
            self.set = self.release = lambda *_: None

        def isOpened(self):
            return self.number == 0

        def read(self):
            time.sleep(0.04)
            return (True, self.views.pop()) if self.views else (False, None)

    monkeypatch.setattr("cv2.VideoCapture", Camera)


def pytest_generate_tests(metafunc):
    for name, kinds in (("embedder_kind", list(KINDS)), ("model_kind", [*KINDS, "multi-label", "cascade"])):
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, kinds)
