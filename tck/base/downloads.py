"""Pretrained weights from their makers' repositories on the Hugging Face hub, pinned by revision and checksum."""

import errno
import hashlib
import logging
import os
import re
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.request import getproxies

import numpy as np

from tck.errors import RunError, first_line

T = TypeVar("T")

FILE = "model.safetensors"
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
ANSWER_SECONDS = 12.0  # for a download to begin
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FOLDER_UNUSABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENOENT, errno.ELOOP)


class DownloadError(RunError):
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
    _check_way_to(pinned.repository, FILE, pinned.revision)
    return Path(hf_hub_download(pinned.repository, FILE, revision=pinned.revision))


def require_hub_for(repository: str, what: str) -> None:
    """For a download that another library makes, and whose other faults it reports."""
    try:
        _check_way_to(repository, "config.json", None)
    except Exception as error:  # as in `download`
        if reason := why_not_downloaded(error):
            raise DownloadError(f"{what} cannot be downloaded: {reason}.") from error


def _check_way_to(repository: str, file: str, revision: str | None) -> None:
    """Raises unless the file is in the cache, or its download can begin soon."""
    from huggingface_hub import get_session, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

    if isinstance(try_to_load_from_cache(repository, file, revision=revision), str):
        return

    def ask() -> None:
        url = hf_hub_url(repository, file, revision=revision)
        reply = get_session().head(url, headers=build_hf_headers(), follow_redirects=True)
        if not reply.history:  # the store that the hub points to has answered, and may take only GET
            hf_raise_for_status(reply)

    within(ANSWER_SECONDS, ask)


def within(seconds: float, ask: Callable[[], T]) -> T:
    """Where a firewall drops packets, a client waits for each of the host's addresses in turn, and may try again.

    No timeout of its own bounds that, so a thread asks, and is left behind if it gets no answer.
    """
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:  # the waiting thread raises it
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([answer], seconds).done:
        raise TimeoutError(f"no answer in {seconds:g} seconds")
    return answer.result()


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
    is_unreached = any(map(_is_network_fault, causes))
    if getproxies().keys() & {"all", "http", "https"} and (is_unreached or "proxy" in repr(causes).lower()):
        return (  # without the client's words, which may quote the proxy's password
            "the hub cannot be reached through the proxy. "
            "Check ALL_PROXY and HTTPS_PROXY, which take http://, https://, socks5:// and socks5h://"
        )
    return (
        f"the hub cannot be reached ({first_line(causes[-1])}). Connect to the internet once" if is_unreached else None
    )


def _is_network_fault(error: BaseException) -> bool:
    from huggingface_hub.errors import LocalEntryNotFoundError

    if isinstance(error, LocalEntryNotFoundError | ConnectionError | TimeoutError | socket.gaierror):
        return True
    return isinstance(error, OSError) and error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH)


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
