"""Opening an ONNX file on the device that was asked for."""

import contextlib
import ctypes
import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, get_args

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


def open_session(graph: Path | bytes, device: Device = "auto", spin: bool = False) -> onnxruntime.InferenceSession:
    """Workers that `spin` answer single images sooner, but take the cores from decoding between batches."""
    if device not in get_args(Device):
        raise TckError(f"There is no device {device!r}. Choose from {', '.join(get_args(Device))}.")
    onnxruntime.set_default_logger_severity(4)  # its failures reach us as exceptions or a missing provider
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _threads.get()
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
    providers: list[str | tuple[str, dict[str, str]]] = [CPU]
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # onnxruntime prints its fall-backs
            if device != "cpu" and CUDA in onnxruntime.get_available_providers() and _has_nvidia_driver():
                onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
                providers.insert(0, (CUDA, {"use_tf32": "0"}))  # TF32 would move scores by 1e-3
            session = onnxruntime.InferenceSession(graph, options, providers=providers)
    except Exception as error:  # onnxruntime's exceptions share no base
        name = graph if isinstance(graph, Path) else "The ONNX graph"
        raise TckError(f"{name}: onnxruntime cannot load it ({first_line(error)}).") from error
    if device == "cuda" and CUDA not in session.get_providers():
        raise TckError(
            "CUDA is not available to onnxruntime. Install an NVIDIA driver and tck's gpu extra "
            "(pip install '.[gpu]' in a clone), uninstall any plain onnxruntime, or use --device cpu."
        )
    return session


def session_runner(session: onnxruntime.InferenceSession) -> Run:
    source = session.get_inputs()[0].name
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, {source: inputs}), strict=True))
