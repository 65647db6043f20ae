"""Pretrained weights from their makers' repositories on the Hugging Face hub, pinned by revision and checksum."""

import errno
import hashlib
import logging
import os
import ssl
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import numpy as np

from tck.errors import TckError, first_line

FILE = "model.safetensors"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FOLDER_UNUSABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENOENT, errno.ELOOP)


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
    from safetensors.numpy import load

    return load(download(pinned))


def download(pinned: Pinned) -> bytes:
    """From the hub client's cache, which holds only whole downloads. A damaged copy is fetched again, once."""
    network = f"The pretrained network {pinned.repository} ({pinned.megabytes} MB)"
    for again in (False, True):
        try:
            file = _fetched(pinned)
            content = file.read_bytes()
            if hashlib.sha256(content).hexdigest() == pinned.sha256:
                return content
            for path in (file.resolve(), file):
                path.unlink(missing_ok=True)
        except Exception as error:  # the hub client raises its own kinds, and those of its HTTP library
            failure = "was damaged, and cannot be downloaded again" if again else "cannot be downloaded"
            reason = why_not_downloaded(error) or f"the hub's client failed ({first_line(error)}). Try again"
            raise DownloadError(f"{network} {failure}: {reason}.") from error
    raise DownloadError(f"{network} arrived damaged: its checksum is wrong. Check any proxy, and HF_ENDPOINT.")


def _fetched(pinned: Pinned) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # its failures reach us as exceptions
    disable_progress_bars()
    return Path(hf_hub_download(pinned.repository, FILE, revision=pinned.revision))


def why_not_downloaded(error: BaseException) -> str | None:
    """The cause and its remedy, if `error` comes of a failed download. The client's own words blame the connection."""
    from huggingface_hub import constants, errors

    causes = _causes(error)
    setting = "HF_HUB_CACHE" if "HF_HUB_CACHE" in os.environ else "HF_HOME"
    for cause in causes:
        if isinstance(cause, errors.OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set, which forbids downloads. Unset it for one run"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "the hub's certificate is not trusted. Behind a proxy, set SSL_CERT_FILE to the proxy's"
        if isinstance(cause, errors.FileMetadataError):
            return "something other than the hub answered. Check any proxy or login page, and HF_ENDPOINT"
        if isinstance(cause, errors.HfHubHTTPError) and cause.response is not None:
            return _refusal(cause.response.status_code)
        if isinstance(cause, OSError) and cause.errno in DISK_FULL:
            return f"there is no room in {constants.HF_HUB_CACHE}. Free some, or set {setting} to another folder"
        if isinstance(cause, OSError) and cause.errno in FOLDER_UNUSABLE:
            for name, folder in ((setting, constants.HF_HUB_CACHE), ("HF_HOME", constants.HF_HOME)):
                if _is_on_the_way(cause.filename, folder):
                    return f"{folder} cannot be used ({first_line(cause)}). Set {name} to a writable folder"
    if any(isinstance(cause, errors.LocalEntryNotFoundError | ConnectionError | TimeoutError) for cause in causes):
        return f"the hub cannot be reached ({first_line(causes[-1])}). Connect to the internet once"
    return None


def _causes(error: BaseException) -> list[BaseException]:
    """From the error itself to what first went wrong."""
    causes = [error]
    while (earlier := causes[-1].__cause__ or causes[-1].__context__) and earlier not in causes:
        causes.append(earlier)
    return causes


def _is_on_the_way(path: str | None, folder: str) -> bool:
    """Whether the path is in the folder, or is a folder above it."""
    return path is not None and (Path(path).is_relative_to(folder) or Path(folder).is_relative_to(path))


def _refusal(status: int) -> str:
    if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"the hub is busy or down (HTTP {status}). Try again later"
    return f"the hub does not have it, or refuses it (HTTP {status}). Check its name, HF_TOKEN and HF_ENDPOINT"
