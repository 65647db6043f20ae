"""Changes to a whole class."""

import dataclasses
import re

from tck.errors import TckError
from tck.formats.names import class_name, near_misses
from tck.model.model import Model
from tck.studio.intake.shelves import checked_name, means_other
from tck.studio.workspace import Values, Workspace

NOT_A_NAME = re.compile(r"(?i)unknown|not (one of )?mine|none of (mine|these)")


def check_name(workspace: Workspace, name: str) -> Values:
    """What a typed name may have been meant as."""
    name = name.strip() if means_other(name.strip()) else checked_name(name)
    classes = workspace.classes()
    like = [known for _, known in near_misses([name], classes)]
    means_unknown = name not in classes and bool(NOT_A_NAME.fullmatch(name))
    return {"name": name, "like": like, "means_unknown": means_unknown, "is_allowed": not means_other(name)}


def check_class(workspace: Workspace, name: str) -> None:
    """For a name that was picked from a list, which may have been drawn long ago."""
    _present(workspace, name)


def new_class(workspace: Workspace, name: str) -> None:
    name = checked_name(name)
    if name in workspace.classes():
        raise TckError(f"There is a “{name}” already.")
    workspace.change_desk(f"add the name {name}", lambda desk: dataclasses.replace(desk, named=(*desk.named, name)))


def rename(workspace: Workspace, old: str, new: str) -> None:
    """Onto a class that exists, it merges the two."""
    workspace.rename(_present(workspace, old), checked_name(new))


def remove(workspace: Workspace, name: str) -> None:
    workspace.remove([_present(workspace, name)])


def _present(workspace: Workspace, name: str) -> str:
    if class_name(name) not in workspace.classes():
        raise TckError(f"There is no “{name}” any more. It may have been changed in another tab.")
    return class_name(name)


def rename_tests(workspace: Workspace, old: str, new: str) -> None:
    """For test pictures whose class the model lacks, so that nothing else has that name."""
    new = checked_name(new)
    if old in workspace.classes():
        raise TckError(f"“{old}” is a class. Rename it on Gather.")

    def change(state: Model) -> Model:
        if state.is_trained:
            state = state.with_collection(state.collection.renamed(old, new))
        return state.with_desk(lambda desk: desk.renamed(old, new))

    workspace.change(f"move the tests of {old} to {new}", change)
