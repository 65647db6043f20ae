"""The unlabelled scenes once they are marked: as scenes for the finder, and as examples for the embedder."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from tck.data.collection import Collection
from tck.data.examples import Made
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.locate.boxes import mask_of, nesting, region
from tck.locate.false_finds import FalseFind
from tck.locate.marking.sightings import Sightings, looked_at
from tck.locate.material import Track
from tck.locate.paste.backdrops import Scene
from tck.locate.paste.painting import painted_out
from tck.media.images import shrink

# In place of a class.
UNSURE = -1
NOTHING = -2

PLAIN = 0.8  # the presence from which a box is not backdrop, even if it is none of the classes
PART = 0.7  # the share of a box that lies in a marked one, or of that one in it, from which it is a wrong box of that
BARED = 48  # scenes that are also used with their things painted out
FEWEST_FOLLOWED = 4  # sightings of a track with no label, for it to be an example
MOST_FOLLOWED = 12  # regions of a track
MOST_TRACKS = 1000


@dataclass(frozen=True)
class Marked:
    sightings: Sightings
    label: np.ndarray  # for each: a class, UNSURE or NOTHING
    sureness: np.ndarray

    @classmethod
    def unjudged(cls, sightings: Sightings) -> "Marked":
        count = len(sightings.row)
        return cls(sightings, np.full(count, UNSURE), np.zeros(count, np.float32))

    def arrays(self) -> dict[str, np.ndarray]:
        return {**vars(self.sightings), "label": self.label, "sureness": self.sureness}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Marked":
        sightings = Sightings(*(arrays[column.name] for column in fields(Sightings)))
        return cls(sightings, arrays["label"], arrays["sureness"])

    def scenes(self, collection: Collection) -> list[Scene]:
        """What both are sure of is a thing, what either suspects is left open, and the rest is backdrop."""
        rows = np.concatenate(looked_at(collection)).tolist()
        marked = [self._scene(collection.picture[row], row) for row in rows]
        return [*marked, *map(_bared, evenly([scene for scene in marked if not scene.is_bare], BARED))]

    def _scene(self, picture: Picture, row: int) -> Scene:
        here = np.flatnonzero(self.sightings.row == row)
        boxes = self.sightings.box[here] / self.sightings.side[here, None]
        things = boxes[self.label[here] >= 0]
        is_suspect = (self.label[here] == UNSURE) | (self.sightings.presence[here] >= PLAIN)
        return Scene(picture, row, things, boxes[is_suspect & _apart(boxes, things)])

    def tracks(self, collection: Collection, size: int) -> list[Track]:
        """The things that took a label; and those that were followed through video, which the user may yet label."""
        sightings = self.sightings
        is_plain = (sightings.presence >= PLAIN) & self._apart_from_things()
        chosen = [
            track
            for track in runs(sightings.track)
            if self.label[track[0]] >= 0 or is_plain[track].sum() >= FEWEST_FOLLOWED
        ]
        return [
            [self._made(collection, at, size) for at in evenly(track.tolist(), MOST_FOLLOWED)]
            for track in evenly(chosen, MOST_TRACKS)
        ]

    def _made(self, collection: Collection, at: int, size: int) -> Made:
        row = int(self.sightings.row[at])
        picture = Picture.of(shrink(region(collection.picture[row].image(), self.sightings.box[at]), size))
        return Made(picture, row, reached=max(int(self.label[at]), -1), sureness=float(self.sureness[at]))

    def false_finds(self, collection: Collection, count: int) -> list[FalseFind]:
        """The plainest boxes that the teacher dismissed."""
        sightings = self.sightings
        dismissed = np.flatnonzero((self.label == NOTHING) & self._apart_from_things())
        first_of_each = dismissed[np.unique(sightings.track[dismissed], return_index=True)[1]]
        plainest = np.sort(first_of_each[np.argsort(-sightings.presence[first_of_each], kind="stable")[:count]])
        rows = sightings.row[plainest].tolist()
        return [
            FalseFind.of(row, collection.picture[row].image(), box)
            for row, box in zip(rows, sightings.box[plainest], strict=True)
        ]

    def _apart_from_things(self) -> np.ndarray:
        apart = np.ones(len(self.label), bool)
        for row in np.unique(self.sightings.row):
            here = np.flatnonzero(self.sightings.row == row)
            apart[here] = _apart(self.sightings.box[here], self.sightings.box[here[self.label[here] >= 0]])
        return apart


def _apart(boxes: np.ndarray, things: np.ndarray) -> np.ndarray:
    return nesting(boxes, things).max(axis=1, initial=0) < PART


def _bared(scene: Scene) -> Scene:
    image = scene.picture.image()
    hidden = mask_of(np.vstack([scene.boxes, scene.unsure]) * max(image.shape[:2]), image.shape)
    return Scene(Picture.of(painted_out(image, hidden)), scene.origin)
