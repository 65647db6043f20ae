"""Shared fixtures: rendered photos and video, and one small model trained on them by the real command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from tck.cli import main

from tck.media.turntable import film, photograph
from tck.runtime import start_tensorflow

start_tensorflow()  # before any test module imports it with other settings

NAMES = {1: "plain", 2: '=sum(1,2) "q"', 3: "<img src=x onerror=alert(1)>", 4: "円柱 é"}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TCK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TCK_DATA"):
        pytest.skip("needs real data: set TCK_DATA")
    return Path(os.environ["TCK_DATA"])


@pytest.fixture(scope="session")
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg command")
    return lambda *arguments: subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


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
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    for number, name in NAMES.items():
        photograph(root / "photos" / name, number, [0])
        photograph(root / "test" / name, number, range(5, 360, 30))
    for number in (5, 6):
        photograph(root / "new" / f"new-{number}", number, [0, 120, 240])
    film(root / "video.mp4", NAMES)
    return root


@pytest.fixture(scope="session")
def model(files, run):
    process = run.process(
        "train", files / "photos", "--video", files / "video.mp4", "--steps", 100, "-o", files / "model"
    )
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "4 classes" in output
    assert "left, label loss" in errors
    assert "coherence loss" in errors
    return files / "model"


@pytest.fixture
def own_model(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


@pytest.fixture
def snapshot():
    return lambda folder: {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}
