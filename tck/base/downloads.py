"""Pretrained weights from their makers' repositories on the Hugging Face hub, pinned by revision and checksum."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tck.errors import TckError, first_line

FILE = "model.safetensors"


class DownloadError(TckError):
    """The weights cannot be had. The message gives the cause and its remedy."""


@dataclass(frozen=True)
class Pinned:
    """One exact file of weights."""

    repository: str
    revision: str
    sha256: str
    megabytes: int
    licence: str


def download_weights(pinned: Pinned) -> dict[str, np.ndarray]:
    """From the hub client's cache, which holds only whole downloads. A damaged copy is fetched again, once."""
    from safetensors.numpy import load

    for again in (False, True):
        file = _downloaded(pinned, again)
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() == pinned.sha256:
            return load(content)
        for path in (file.resolve(), file):
            path.unlink(missing_ok=True)
    raise DownloadError(
        f"The pretrained network {pinned.repository} arrived damaged. Check the connection, or any proxy."
    )


def _downloaded(pinned: Pinned, again: bool) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # its failures reach us as exceptions
    disable_progress_bars()
    try:
        return Path(hf_hub_download(pinned.repository, FILE, revision=pinned.revision, force_download=again))
    except Exception as error:  # the hub client raises its own kinds, and those of its HTTP library
        raise DownloadError(
            f"The pretrained network {pinned.repository} ({pinned.megabytes} MB) cannot be downloaded "
            f"({first_line(error)})."
        ) from error
