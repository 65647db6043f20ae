"""Improving."""

from tck.base.progress import Progress
from tck.studio.workspace import Workspace


def improve(workspace: Workspace, progress: Progress) -> None:
    raise NotImplementedError
