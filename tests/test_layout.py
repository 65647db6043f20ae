"""The import rules of docs/architecture.md."""

import re
from pathlib import Path

import tck

ROOT = Path(__file__).parents[1]
STAGES = {"coherence", "backbones", "descriptors", "scale", "gallery", "graphs", "reporting"}
BASE = {"media", "neighbours", "config", "errors", "files", "progress", "runtime"}


def test_stages_import_only_the_base():
    for part in STAGES | BASE:
        allowed = BASE | {part} | ({"gallery"} if part == "graphs" else set())
        for file in [*(ROOT / "tck").glob(f"{part}/*.py"), *(ROOT / "tck").glob(f"{part}.py")]:
            assert set(re.findall(r"(?:from|import) tck\.(\w+)", file.read_text())) <= allowed, file


def test_the_library_never_prints_and_the_scripts_need_no_tck():
    for file in (ROOT / "tck").rglob("*.py"):
        assert not re.search(r"\bprint\(|import click", file.read_text()), file
    for file in (ROOT / "exports").glob("*.py"):
        assert not re.search(r"^\s*(from|import) (tck|tensorflow|keras)", file.read_text(), re.MULTILINE), file


def test_every_command_is_a_function_of_the_same_name():
    from tck.cli import main

    assert all(callable(getattr(tck, name)) for name in [*main.commands, *tck.__all__])
