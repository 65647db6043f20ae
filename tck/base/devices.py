"""Opening an ONNX file on the device that was asked for."""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import onnxruntime

from tck.errors import TckError, first_line

Device = Literal["auto", "cpu", "cuda"]
Outputs = Mapping[str, np.ndarray]
Run = Callable[[np.ndarray], Outputs]
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
_threads = ContextVar("threads", default=0)  # of one run; 0 leaves it to onnxruntime, which takes every core


@contextlib.contextmanager
def sharing_cores(callers: int) -> Iterator[None]:
    """For opening sessions that so many threads will run at once. Each run then keeps to its share of the cores."""
    token = _threads.set(max(1, (os.cpu_count() or 1) // callers) if callers > 1 else 0)
    try:
        yield
    finally:
        _threads.reset(token)


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


class _WithoutThisThread:
    """Stands in for standard output. What other threads print meanwhile, such as events, goes through."""

    def __init__(self) -> None:
        self._stdout = sys.stdout
        self._thread = threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self._thread else self._stdout.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout, name)


@cache
def _load_cuda_libraries() -> None:
    """Those that pip installed. onnxruntime prints which it misses."""
    with contextlib.redirect_stdout(_WithoutThisThread()):  # type: ignore[type-var]
        onnxruntime.preload_dlls()


def open_session(graph: Path | bytes, device: Device = "auto", spin: bool = False) -> onnxruntime.InferenceSession:
    """Workers that `spin` answer single images sooner, but take the cores from decoding between batches."""
    if device not in get_args(Device):
        raise TckError(f"There is no device {device!r}. Choose from {', '.join(get_args(Device))}.")
    onnxruntime.disable_telemetry_events()  # for a program that loaded onnxruntime before tck
    onnxruntime.set_default_logger_severity(4)  # its failures reach us as exceptions or a missing provider
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _threads.get()
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
    session = None if device == "cpu" else _on_cuda(graph, options)
    try:
        session = session or onnxruntime.InferenceSession(graph, options, providers=[CPU], enable_fallback=False)
    except Exception as error:  # onnxruntime's exceptions share no base
        name = graph if isinstance(graph, Path) else "The ONNX graph"
        raise TckError(f"{name}: onnxruntime cannot load it ({first_line(error)}).") from error
    if device == "cuda" and CUDA not in session.get_providers():
        raise TckError(
            "CUDA is not available to onnxruntime. Install an NVIDIA driver and tck's gpu extra "
            "(pip install '.[gpu]' in a clone), uninstall any plain onnxruntime, or use --device cpu."
        )
    return session


def _on_cuda(graph: Path | bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession | None:
    """None if it cannot be had. onnxruntime's own way of falling back prints to standard output."""
    if CUDA in onnxruntime.get_available_providers() and _has_nvidia_driver():
        with contextlib.suppress(Exception):
            _load_cuda_libraries()
            cuda = (CUDA, {"use_tf32": "0"})  # TF32 would move scores by 1e-3
            return onnxruntime.InferenceSession(graph, options, providers=[cuda, CPU], enable_fallback=False)
    return None


def session_runner(session: onnxruntime.InferenceSession) -> Run:
    source = session.get_inputs()[0].name
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, {source: inputs}), strict=True))
