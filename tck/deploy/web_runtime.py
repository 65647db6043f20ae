"""onnxruntime-web, which an exported page carries: pinned, fetched once, and checked however it came."""

import hashlib
import logging
import os
import shutil
import subprocess
import tarfile
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from tck.base.downloads import within
from tck.base.files import replacing
from tck.errors import TckError, first_line

log = logging.getLogger(__name__)

PACKAGE = "onnxruntime-web@1.31.1"
SCRIPT = "ort.wasm.bundle.min.mjs"
BINARY = "ort-wasm-simd-threaded.wasm"
SHA256 = {
    SCRIPT: "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
    BINARY: "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
}
SETTING = "TCK_WEB_RUNTIME"
CDN = f"https://cdn.jsdelivr.net/npm/{PACKAGE}/dist"
NPM_SECONDS = 180
SILENCE_SECONDS = 8  # for each of the two sources, so that a blocked download fails soon
MOST_BYTES = 50_000_000  # of one file; the larger is 15 MB


def runtime_files() -> dict[str, bytes]:
    from tck.data.cache import Cache

    kept = Cache().folder / PACKAGE
    # The user's own choice, and nothing else; or npm, which knows their mirror and proxy, and then a CDN.
    usual = ["npm", CDN] if shutil.which("npm") else [CDN]
    sources = [os.environ[SETTING]] if os.environ.get(SETTING) else usual
    faults = []
    for source in (str(kept), *sources):
        try:
            files = _fetch(source)
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != SHA256[name]:
                    raise ValueError(f"{name} has the wrong checksum")
        except (OSError, ValueError, KeyError, HTTPException, tarfile.TarError, subprocess.SubprocessError) as error:
            faults.append(f"{source}: {first_line(error)}")
            continue
        for name, content in files.items() if faults else ():
            with replacing(kept / name) as draft:
                draft.write_bytes(content)
        return files
    raise TckError(
        f"The page needs {PACKAGE}, which cannot be fetched ({'; '.join(faults[1:])}). Connect once, or set "
        f"{SETTING} to the file that 'npm pack {PACKAGE}' writes on another machine."
    )


def _fetch(source: str) -> dict[str, bytes]:
    """`source` is npm, the package's archive, or the folder or address of its `dist`."""
    if source == "npm":
        log.info("Fetching %s with npm, once.", PACKAGE)
        with tempfile.TemporaryDirectory() as folder:
            npm = shutil.which("npm") or "npm"
            subprocess.run([npm, "ping", "--fetch-retries=0"], cwd=folder, capture_output=True, timeout=SILENCE_SECONDS)
            command = [npm, "pack", PACKAGE, "--ignore-scripts", "--fetch-retries=0"]
            if subprocess.run(command, cwd=folder, capture_output=True, timeout=NPM_SECONDS).returncode:
                raise OSError("npm pack failed")
            return _fetch(str(Path(folder, f"{PACKAGE.replace('@', '-')}.tgz")))
    if source.startswith(("https://", "http://")):
        log.info("Fetching %s from %s, once.", PACKAGE, source)
        return {name: _download(f"{source.rstrip('/')}/{name}") for name in SHA256}
    if Path(source).is_dir():
        return {name: Path(source, name).read_bytes() for name in SHA256}
    with tarfile.open(source) as archive:
        members = {name: archive.extractfile(f"package/dist/{name}") for name in SHA256}
        return {name: member.read(MOST_BYTES) if member else b"" for name, member in members.items()}


def _download(address: str) -> bytes:
    with within(SILENCE_SECONDS, lambda: urlopen(address, timeout=SILENCE_SECONDS)) as response:
        return response.read(MOST_BYTES)
