"""The import rules of docs/architecture.md."""

import ast
import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import tck

ROOT = Path(__file__).parents[1]
# Each may import only those before it.
ORDER = """errors base config media rendered data formats scale heads labels training embedders teacher locate model
    live deploy review project api studio"""


def test_imports_point_one_way():
    order = ORDER.split()
    for file in (ROOT / "tck").rglob("*.py"):
        part = file.relative_to(ROOT / "tck").parts[0].removesuffix(".py")
        if part != "__init__":
            imported = set(re.findall(r"(?:from|import) tck\.(\w+)", file.read_text()))
            assert imported <= set(order[: order.index(part) + 1]), file


def imports_of(file, modules):
    """The modules of tck that a file names, in a function or under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules)
        elif isinstance(node, ast.ImportFrom) and node.module in modules:
            named = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in named)


def circle_in(folder):
    """Modules below the folder that import each other in a circle, or None."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in folder.rglob("*.py")
    }
    try:
        TopologicalSorter({name: set(imports_of(file, files)) for name, file in files.items()}).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("folder", sorted(path.parent.name for path in (ROOT / "tck").glob("*/__init__.py")))
def test_imports_point_one_way_within_a_folder(folder):
    assert circle_in(ROOT / "tck" / folder) is None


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


def test_no_two_classes_share_a_name():
    trees = (ast.parse(file.read_text()) for file in (ROOT / "tck").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
