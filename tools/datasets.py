"""Loaders for the public data sets, in their official layouts. `python -m tools.datasets NAME` downloads one."""

import hashlib
import os
import re
import shutil
import struct
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from tck.media.paths import media_under, natural_key


@dataclass(frozen=True)
class Archive:
    url: str
    file: str
    checksum: str | None = None  # "algorithm:hex", as TensorFlow Datasets or torchvision records it


ARCHIVES = {
    "coil-100": Archive(
        "http://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-100/coil-100.zip",
        "coil-100.zip",
        "sha256:fcb4b8b01c0778f416d8d7a09f45082c4f7075cc74743dcddd5c44307bd4afe7",
    ),
    "orl": Archive("https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip", "att_faces.zip"),
    "eth-80": Archive("http://datasets.d2.mpi-inf.mpg.de/eth80/eth80-cropped256.tgz", "eth80-cropped256.tgz"),
    "caltech-101": Archive(
        "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1",
        "caltech-101.zip",
        "sha256:331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91",
    ),
    "caltech-256": Archive(
        "http://www.vision.caltech.edu/Image_Datasets/Caltech256/256_ObjectCategories.tar",
        "256_ObjectCategories.tar",
        "md5:67b4f42ca05d46448c6bb8ecd2220f6d",
    ),
    "voc2007": Archive(
        "http://host.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtrainval_06-Nov-2007.tar",
        "VOCtrainval_06-Nov-2007.tar",
        "md5:c52e279531787c972589f7e41ab4ae64",
    ),
}


def data_folder(name: str) -> Path:
    if not os.environ.get("TCK_DATA"):
        raise click.ClickException("Set TCK_DATA to the folder that holds the data sets.")
    return Path(os.environ["TCK_DATA"]) / name


def require(name: str) -> Path:
    if not data_folder(name).is_dir():
        raise click.ClickException(f"{data_folder(name)} is missing. Try: python -m tools.datasets {name}")
    return data_folder(name)


def download(archive: Archive, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        file = Path(scratch, archive.file)
        unpacked = Path(scratch, "unpacked")
        try:
            with urllib.request.urlopen(archive.url, timeout=60) as response, file.open("wb") as output:
                shutil.copyfileobj(response, output)
        except OSError as error:
            raise click.ClickException(f"{archive.url}: {error}") from error
        algorithm, _, expected = (archive.checksum or "sha256:").partition(":")
        with file.open("rb") as downloaded:
            found = hashlib.file_digest(downloaded, algorithm).hexdigest()
        if not expected:
            click.echo(f"No checksum is published for {archive.file}; its {algorithm} is {found}.", err=True)
        elif found != expected:
            raise click.ClickException(f"{archive.file} has {algorithm} {found}, not {expected}.")
        _unpack(file, unpacked)
        for inner in unpacked.glob("*/[0-9]*_ObjectCategories.tar.gz"):  # Caltech 101 nests its images
            _unpack(inner, inner.parent)
        unpacked.rename(target)


def _unpack(file: Path, folder: Path) -> None:
    if file.suffix == ".zip":
        shutil.unpack_archive(file, folder)
    else:
        shutil.unpack_archive(file, folder, filter="data")


def _matching(root: Path, pattern: str) -> list[tuple[re.Match[str], Path]]:
    return [(match, path) for path in media_under(root) if (match := re.search(pattern, path.as_posix()))]


def coil(root: Path) -> dict[int, dict[int, Path]]:
    """Object, then degrees."""
    views: dict[int, dict[int, Path]] = {}
    for match, path in _matching(root, r"/obj(\d+)__(\d+)\.\w+$"):
        views.setdefault(int(match[1]), {})[int(match[2])] = path
    return views


def orl(root: Path) -> dict[int, dict[int, Path]]:
    """Person, then image number."""
    faces: dict[int, dict[int, Path]] = {}
    for match, path in _matching(root, r"/s(\d+)/(\d+)\.pgm$"):
        faces.setdefault(int(match[1]), {})[int(match[2])] = path
    return faces


def eth80(root: Path) -> dict[str, dict[tuple[int, int], Path]]:
    """Object in name order, then (polar, azimuth). The official archive's masks do not match."""
    views: dict[str, dict[tuple[int, int], Path]] = {}
    for match, path in _matching(root, r"/([a-z]+\d+)-(\d{3})-(\d{3})\.\w+$"):
        views.setdefault(match[1], {})[int(match[2]), int(match[3])] = path
    return dict(sorted(views.items()))


Split = dict[str, list[Path]]


def _by_folder(root: Path) -> Split:
    classes: Split = {}
    for path in media_under(root):
        classes.setdefault(path.parent.name, []).append(path)
    return {name: classes[name] for name in sorted(classes, key=natural_key)}


def caltech(root: Path, train: int = 30, test: int = 20, seed: int = 0) -> tuple[Split, Split]:
    """Caltech 101 or 256: the split in train/ and test/ if there is one, else a seeded random one."""
    if (root / "train").is_dir():
        return {name: paths[:train] for name, paths in _by_folder(root / "train").items()}, _by_folder(root / "test")
    rng = np.random.default_rng(seed)
    shuffled = {name: [paths[at] for at in rng.permutation(len(paths))] for name, paths in _by_folder(root).items()}
    shuffled = {name: paths for name, paths in shuffled.items() if len(paths) > train}
    return (
        {name: paths[:train] for name, paths in shuffled.items()},
        {name: paths[train : train + test] for name, paths in shuffled.items()},
    )


def voc(root: Path, split: str) -> dict[str, dict[Path, int]]:
    """Class, then image: 1 if present, -1 if absent, 0 if only a "difficult" instance is."""
    lists = next(root.glob("**/ImageSets/Main"))
    images = lists.parents[1] / "JPEGImages"
    return {
        file.name.removesuffix(f"_{split}.txt"): {
            images / f"{name}.jpg": int(flag) for name, flag in map(str.split, file.read_text().strip().splitlines())
        }
        for file in sorted(lists.glob(f"*_{split}.txt"))
    }


def _norb_matrix(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        magic, rank = struct.unpack("<ii", file.read(8))
        shape = struct.unpack(f"<{max(rank, 3)}i", file.read(4 * max(rank, 3)))[:rank]
        return np.fromfile(file, {0x1E3D4C55: "u1", 0x1E3D4C54: "<i4"}[magic]).reshape(shape)


def norb(root: Path, split: str, folds: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Stereo pairs [n, 2, height, width] and categories, from the unzipped "training" or "testing" files."""
    files = sorted(root.glob(f"*-{split}-*dat.mat"))[:folds]
    categories = [_norb_matrix(file.with_name(file.name.replace("-dat.", "-cat."))) for file in files]
    return np.concatenate([_norb_matrix(file) for file in files]), np.concatenate(categories)


@click.command()
@click.argument("name", type=click.Choice(list(ARCHIVES)))
def main(name: str) -> None:
    """Download and check the official archive of NAME, and unpack it under TCK_DATA."""
    if data_folder(name).exists():
        raise click.ClickException(f"{data_folder(name)} is already there.")
    download(ARCHIVES[name], data_folder(name))


if __name__ == "__main__":
    main()
