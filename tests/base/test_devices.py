"""onnxruntime sends nothing, and opening a graph takes nothing from what other threads print."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import onnxruntime
import pytest

import tck
from tck.base import devices

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/released/format-2"


@pytest.mark.parametrize("program", [["-m", "tck.cli", "predict"], [ROOT / "exports/classify_images.py"]])
def test_running_a_model_leaves_nothing_in_the_home_folder(program, tmp_path):
    file = tck.export(RELEASED / "naming", tmp_path / "m.onnx")["path"]
    (home := tmp_path / "home").mkdir()
    # onnxruntime keeps quiet by itself where it sees CI, so nothing of this environment is passed on.
    plain = {"HOME": str(home), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, *program, file, RELEASED / "pictures/block-1.png"], env=plain, check=True)
    assert list(home.rglob("*")) == []


@pytest.mark.parametrize("has_driver", [False, True])
def test_what_another_thread_prints_while_a_graph_opens_is_not_lost(has_driver, monkeypatch, capsys):
    def print_from_another_thread():
        (thread := threading.Thread(target=print, args=["event"])).start()
        thread.join()

    def open_slowly(*arguments, providers, **options):
        print_from_another_thread()
        if providers != [devices.CPU]:
            raise RuntimeError("no CUDA after all")
        return real(*arguments, providers=providers, **options)

    real = onnxruntime.InferenceSession
    devices._load_cuda_libraries.cache_clear()
    monkeypatch.setattr(devices, "_has_nvidia_driver", lambda: has_driver)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [devices.CUDA, devices.CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load") or print_from_another_thread())
    monkeypatch.setattr(onnxruntime, "InferenceSession", open_slowly)
    assert devices.open_session(RELEASED / "naming/embedder.onnx").get_providers() == [devices.CPU]
    assert capsys.readouterr().out == "event\n" * (3 if has_driver else 1)
