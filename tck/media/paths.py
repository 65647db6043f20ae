"""Finding the images and videos under a path."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tck.base.addresses import shown
from tck.errors import TckError
from tck.media.images import has_frames

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp"),
    *(".pgm", ".ppm", ".pbm", ".heic", ".heif", ".avif", ".gif"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".f4v", ".mkv", ".webm", ".avi", ".divx", ".wmv", ".asf", ".flv"),
    *(".ts", ".mts", ".m2ts", ".m2t", ".tod", ".mpg", ".mpeg", ".vob", ".mod", ".m2v", ".mxf", ".ogv", ".dv", ".nut"),
    *(".rm", ".rmvb", ".wtv", ".ivf", ".y4m", ".dav", ".ifv"),
    *(".h264", ".264", ".avc", ".h265", ".265", ".hevc", ".obu", ".mjpeg", ".mjpg"),  # streams with no container
}
ANIMATION_SUFFIXES = {".gif", ".webp"}


def has_media_suffix(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES or path.suffix.lower() in VIDEO_SUFFIXES


def is_animation(path: Path) -> bool:
    return path.suffix.lower() in ANIMATION_SUFFIXES and has_frames(path)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not is_animation(path)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES or is_animation(path)


def is_stray(name: str) -> bool:
    """What operating systems and NAS boxes leave among a user's files."""
    return name.startswith((".", "~$")) or name in {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"}


def natural_key(path: Path | str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)


def existing(path: Path) -> Path:
    if os.path.islink(path) and not os.path.exists(path):
        raise TckError(f"{path}: is a link to a file that is not there. Mend or remove it.")
    if not os.path.exists(path):
        raise TckError(f"{shown(path)}: no such file or folder. Check the path; only local files are read.")
    return path


def entries_in(folder: Path) -> list[Path]:
    return sorted((entry for entry in folder.iterdir() if not is_stray(entry.name)), key=natural_key)


def files_under(folder: Path, follow_links: bool = True) -> list[Path]:
    """In natural order, following each link once."""
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=follow_links):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name for name in folders if not is_stray(name) and os.path.realpath(Path(parent, name)) not in visited
        ]
        found += (Path(parent, name) for name in names if not is_stray(name))
    return sorted(found, key=natural_key)


def _kinds(files: Sequence[Path]) -> str:
    counts = Counter(file.suffix.lower() or "with no extension" for file in files).most_common()
    return ", ".join(f"{count} {suffix}" for suffix, count in counts[:8]) + (" and others" if counts[8:] else "")


def pass_over(folder: Path, files: Sequence[Path], why: str) -> None:
    if files:
        log.warning(
            "%s: passed over %d %s %s: %s.", folder, len(files), "files" if files[1:] else "file", why, _kinds(files)
        )


def kinds_beside(folder: Path) -> str:
    """For a message that a folder has nothing usable: what it has instead."""
    return f" (only {_kinds(files)})" if (files := files_under(folder)) else ""


def media_under(folder: Path) -> list[Path]:
    """Every image and video below `folder`, which must hold one."""
    files = files_under(folder)
    if not (media := [*filter(has_media_suffix, files)]):
        raise TckError(f"{folder}: holds no images or videos{kinds_beside(folder)}.")
    pass_over(folder, [file for file in files if not has_media_suffix(file)], "of kinds that are no picture or video")
    return media


def frames_in(folder: Path) -> list[Path]:
    return [*filter(is_image, entries_in(folder))]


def clips_under(path: Path) -> list[Path]:
    """What a `--video` path holds: video files, and folders of frames."""
    if not existing(path).is_dir():
        return [path]
    files = media_under(path)
    videos = dict.fromkeys(filter(is_video, files))
    frame_folders = {file.parent for file in files} - {video.parent for video in videos}
    posters = [file for file in files if file not in videos and file.parent not in frame_folders]
    pass_over(path, posters, "beside the videos, as still pictures")
    return sorted([*videos, *frame_folders], key=natural_key)
