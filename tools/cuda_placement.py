"""Asks onnxruntime, from its own kernel tables, where it would run each node of an exported file.

Needs Linux, the gpu extra and a C compiler, but no GPU: placement happens before any kernel runs, so the
few CUDA calls that only look for a device are answered by a stand-in.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click

DEVICE_CALLS = (
    "cudaSetDevice",
    "cudaDeviceSynchronize",
    "cudaGetDeviceProperties",
    "cudaGetDeviceProperties_v2",
    "cudaMemGetInfo",
)
PLACE = """
import sys, onnxruntime
onnxruntime.preload_dlls()
onnxruntime.set_default_logger_severity(0)
options = onnxruntime.SessionOptions()
options.log_severity_level, options.log_verbosity_level = 0, 1
onnxruntime.InferenceSession(sys.argv[1], options, providers=["CUDAExecutionProvider"], enable_fallback=0)
"""


def placement_log(file: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        source = "".join(f"int {name}() {{ return 0; }}\n" for name in DEVICE_CALLS)
        library = Path(scratch, "device.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=source, text=True, check=True)
        environment = {**os.environ, "LD_PRELOAD": str(library)}
        return subprocess.run(
            [sys.executable, "-c", PLACE, file], env=environment, capture_output=True, text=True, check=False
        ).stderr


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True))
def main(files: tuple[str, ...]) -> None:
    """Fails if a node of FILES has no CUDA kernel, or if a tensor would be copied off the GPU and back."""
    faults = 0
    for file in files:
        log = placement_log(file)
        placed = dict(re.findall(r"placed on \[(\w+)ExecutionProvider\]. Number of nodes: (\d+)", log))
        if "CUDA" not in placed:
            raise click.ClickException(f"onnxruntime placed nothing on CUDA. Install tck's gpu extra.\n{log[-500:]}")
        missing = sorted(set(re.findall(r"CUDA kernel not found in registries for Op type: (\w+)", log)))
        copies = len(re.findall(r"\]\s+Memcpy(?:From|To)Host \(", log))
        click.echo(f"{file}: nodes placed {placed}, {copies} copies; no kernel: {missing}")
        faults += len(missing) + copies
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
