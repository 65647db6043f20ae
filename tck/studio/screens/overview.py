"""What every screen starts from."""

from functools import lru_cache

from tck.data.marks import Role
from tck.model.model import Model
from tck.studio.actions.undoing import last_step, next_step
from tck.studio.cameras.frames import holds_things
from tck.studio.screens.gather import card, tiles_of
from tck.studio.workspace import Values, Workspace


def overview(workspace: Workspace) -> Values:
    model = workspace.model()
    tiles = tiles_of(workspace)
    facts = _facts(model) | {"kind": workspace.kind} if model else None
    frames = _facts(model)["frames"] if model else {}
    waiting = workspace.state().desk.waiting
    return {
        "name": workspace.folder.name,
        "classes": [
            {"name": name, "frames": frames.get(name, 0), **card(tiles["things", name])} for name in workspace.classes()
        ],
        **{shelf: card(tiles[shelf, None]) for shelf in ("footage", "empty", "other")},
        "has_boxes": any(mark.box for marks in waiting.marks[waiting.has_role(Role.SCENE)] for mark in marks),
        "cameras": workspace.state().desk.cameras,
        "teaches_states": bool(model or workspace.state().desk.cameras) and not holds_things(workspace),
        "broker": workspace.state().desk.broker,
        "model": facts,
        "undo": last_step(workspace),
        "redo": next_step(workspace),
    }


@lru_cache(1)
def _facts(model: Model) -> Values:
    return {
        "learned": model.learned,
        "classes": model.classes,
        "threshold": model.head.calibrator.threshold,
        "frames": model.examples.frames_a_class(),
    }
