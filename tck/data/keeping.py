"""How much of the user's files a model keeps, so that it can learn from them again. Each locator states its own."""

from dataclasses import dataclass

import numpy as np

from tck.data.collection import Collection
from tck.data.marks import Role
from tck.data.runs import evenly, runs
from tck.media.images import Framing

RUN = 48  # consecutive frames that are kept or dropped together, since a tracker needs neighbours


@dataclass(frozen=True)
class Keeping:
    """A side is the longer one, in pixels."""

    photo_side: int
    frame_side: int
    test_side: int  # at which a picture still gets the answer that it would at full size
    framing: Framing = "whole"
    every_frame: bool = False
    frames_a_clip: int = 0  # if set, a clip of one thing keeps so many frames at most, each as large as a photo
    most_unlabelled: int = 0  # if set, so many frames are kept at most, and as many photos
    over_hours: bool = False  # whether it is a fixed camera's: then stills are in order, and clips are thinned evenly

    def bounded(self, collection: Collection) -> Collection:
        """Unlabelled photos are thinned evenly, and long footage by whole runs of frames."""
        if not self.most_unlabelled:
            return collection
        is_unlabelled = collection.has_role(Role.UNLABELLED)
        photos = evenly(np.flatnonzero(is_unlabelled & ~collection.is_frame).tolist(), self.most_unlabelled)
        frames = np.flatnonzero(is_unlabelled & collection.is_frame)
        shots = [frames[shot] for shot in runs(collection.shot[frames])]
        pieces = [shot[start : start + RUN] for shot in shots for start in range(0, len(shot), RUN)]
        if len(frames) > self.most_unlabelled:
            pieces = evenly(pieces, max(1, len(pieces) * self.most_unlabelled // len(frames)))
        kept = np.concatenate([np.flatnonzero(~is_unlabelled), photos, *pieces])
        return collection.take(np.sort(kept).astype(np.int64))
