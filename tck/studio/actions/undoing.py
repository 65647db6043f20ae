"""Taking back the last step, and bringing it back."""

from tck.errors import TckError
from tck.model import history
from tck.studio.intake import folders, legacy
from tck.studio.wording import action_words
from tck.studio.workspace import Values, Workspace


def last_step(workspace: Workspace) -> Values | None:
    """What `undo` would take back."""
    if entry := legacy.last_entry(workspace):
        return {"action": entry["action"], "step": entry["id"]}
    state = workspace.state()
    steps = state.manifest.get("history")
    return {"action": action_words(steps[0]["action"]), "step": state.lineage[-1]} if steps else None


def undo(workspace: Workspace, step: str | None = None) -> None:
    """`step` is the one that the page showed."""
    last = last_step(workspace)
    if last is None:
        raise TckError("There is nothing to undo.")
    if step not in (None, last["step"]):
        raise TckError(f"Something else has changed since. Undo now takes back “{last['action']}”.")
    if entry := legacy.last_entry(workspace):
        legacy.undo(workspace, entry)
    else:
        history.take_back(workspace.model_folder, untrained_too=True)
    folders.take_in(workspace)


def next_step(workspace: Workspace) -> Values | None:
    """What `redo` would bring back."""
    steps = workspace.state().manifest.get("undone")
    return {"action": action_words(steps[0]["action"]), "step": steps[0]["after"].get("state")} if steps else None


def redo(workspace: Workspace, step: str | None = None) -> None:
    following = next_step(workspace)
    if following is None or step not in (None, following["step"]):
        raise TckError("That can no longer be brought back, since something else has changed.")
    history.put_back(workspace.model_folder, untrained_too=True)
    folders.take_in(workspace)
