"""The import rules of docs/architecture.md."""

import ast
import re
from pathlib import Path

import tck

ROOT = Path(__file__).parents[1]
# Each may import only those before it.
ORDER = """errors base config media rendered data formats scale heads labels training embedders teacher locate model
    live deploy review api studio"""


def test_imports_point_one_way():
    order = ORDER.split()
    for file in (ROOT / "tck").rglob("*.py"):
        part = file.relative_to(ROOT / "tck").parts[0].removesuffix(".py")
        if part != "__init__":
            imported = set(re.findall(r"(?:from|import) tck\.(\w+)", file.read_text()))
            assert imported <= set(order[: order.index(part) + 1]), file


def test_no_folder_hides_a_public_name():
    assert not {path.stem for path in (ROOT / "tck").iterdir()} & set(tck.__all__)


def test_the_library_never_prints_and_the_scripts_need_no_tck():
    for file in (ROOT / "tck").rglob("*.py"):
        names = {node.id for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Name)}
        assert not names & {"print", "click"}, file
    for file in (ROOT / "exports").glob("*.py"):
        assert not re.search(r"^\s*(from|import) (tck|tensorflow|keras)", file.read_text(), re.MULTILINE), file


def test_every_command_is_a_function_of_the_same_name():
    from tck.cli import main

    assert all(callable(getattr(tck, name)) for name in [*main.commands.keys() - {"studio"}, *tck.__all__])
