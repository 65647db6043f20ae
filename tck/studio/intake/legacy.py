"""Workspaces of earlier formats. Up to format 2, one kept labels in its folders too, with a journal of their moves."""

from collections.abc import Iterable
from contextlib import suppress

from tck.model import history
from tck.model.desk import Desk
from tck.model.leftovers import CANDIDATE
from tck.studio.workspace import Values, Workspace

JOURNAL = "journal.json"
TAKEN = "taken.json"
NO_MODEL = "none"  # in place of a state's id


def carry_candidate_over(workspace: Workspace) -> None:
    """Improve's new model notes the one that it came from, by a digest that differs in today's format."""
    note = workspace.note(f"{CANDIDATE}.json", None)
    if note and (model := workspace.model()) and note["from"] == model.learned:
        workspace.write_note(f"{CANDIDATE}.json", {**note, "from": model.in_this_format().learned})


def _lineage(workspace: Workspace) -> list[str]:
    state = workspace.state()
    is_start = not state.is_trained and "state" not in state.manifest
    return [NO_MODEL] if is_start else [NO_MODEL, *state.lineage]


def taken(workspace: Workspace, sources: Iterable[str]) -> set[str]:
    """Those of the files that it had trained on. It knew a file by its name, size and date."""
    standing = set(_lineage(workspace))
    tokens = {token for state, tokens in workspace.note(TAKEN, []) if state in standing for token in tokens}
    if not tokens:
        return set()
    paths = {source: workspace.root / source for source in sources if not source.startswith("test/")}
    undated = {source: f"{path.name} {path.stat().st_size}" for source, path in paths.items()}
    exact = {source for source, path in paths.items() if f"{undated[source]} {path.stat().st_mtime_ns}" in tokens}
    if exact:
        return exact
    without_dates = {token.rpartition(" ")[0] for token in tokens}  # a copy of the workspace may have lost them
    return {source for source in paths if undated[source] in without_dates}


def last_entry(workspace: Workspace) -> Values | None:
    """The journal's entry for the last change, if no later one stands."""
    lineage = _lineage(workspace)
    standing = [entry for entry in workspace.note(JOURNAL, []) if entry["revision"] in lineage]
    return standing[-1] if standing and standing[-1]["revision"] == lineage[-1] else None


def undo(workspace: Workspace, entry: Values) -> None:
    """The files go back to their old folders, and arrive again from there."""
    if entry["edited"]:
        history.take_back(workspace.model_folder)
    for before, after in reversed(entry["moves"]):
        source = workspace.inside(workspace.root / after)
        target = workspace.inside(workspace.root / before)
        if source.exists() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            with suppress(OSError):  # it holds other files
                source.parent.rmdir()
    # Before training, a desk is all that makes the folder a model's.
    emptied = None if workspace.state().is_trained else Desk().to_bytes()
    history.amend_desk(workspace.model_folder, lambda _: emptied)
    workspace.write_note(JOURNAL, [each for each in workspace.note(JOURNAL, []) if each != entry])
