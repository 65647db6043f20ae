"""What pseudo-labels teach: scenes for the finder, and examples for the embedder."""

import numpy as np

from tck.data.collection import Collection
from tck.data.examples import Made
from tck.data.pictures import Picture
from tck.data.runs import evenly, runs
from tck.locate.boxes import mask_of, nesting
from tck.locate.cropping import Cropping
from tck.locate.false_finds import FalseFind
from tck.locate.material import Series
from tck.locate.paste.backdrops import Scene
from tck.locate.paste.painting import painted_out
from tck.locate.pseudo_labels.proposals import NOTHING, UNSURE, Proposals, looked_at

PLAIN = 0.8  # the objectness from which a box is not backdrop, even if it is none of the classes
PART = 0.7  # the share of a box that lies in a labelled one, or of that one in it, from which it is a wrong box of that
BARED = 48  # scenes that are also used with their things painted out
FEWEST_FOLLOWED = 4  # boxes of a track with no label, for it to be an example
MOST_FOLLOWED = 12  # regions of a track
MOST_TRACKS = 1000


def scenes_of(proposals: Proposals, collection: Collection) -> list[Scene]:
    """What finder and teacher are sure of is a thing, what either suspects is left open, and the rest is backdrop."""
    boxes = proposals.box / proposals.side[:, None]
    is_thing = proposals.label >= 0
    is_suspect = ((proposals.label == UNSURE) | (proposals.objectness >= PLAIN)) & _apart_from_things(proposals)
    scenes = []
    for row in np.concatenate(looked_at(collection)).tolist():
        here = proposals.row == row
        scenes.append(Scene(collection.picture[row], row, boxes[here & is_thing], boxes[here & is_suspect]))
    return [*scenes, *map(_bared, evenly([scene for scene in scenes if not scene.is_bare], BARED))]


def tracks_of(proposals: Proposals, collection: Collection, cropping: Cropping) -> list[Series]:
    """The things that took a label; and those that were followed through video, which the user may yet label."""

    def made(at: int) -> Made:
        row = int(proposals.row[at])
        picture = Picture.of(cropping.small(collection.picture[row].image(), proposals.box[at]))
        return Made(picture, row, reached=max(int(proposals.label[at]), -1), sureness=float(proposals.sureness[at]))

    is_plain = (proposals.objectness >= PLAIN) & _apart_from_things(proposals)
    chosen = []
    for track in runs(proposals.track):
        labelled = track[proposals.label[track] >= 0]
        if len(labelled) or is_plain[track].sum() >= FEWEST_FOLLOWED:
            chosen.append(labelled if len(labelled) else track)
    return [[*map(made, evenly(track.tolist(), MOST_FOLLOWED))] for track in evenly(chosen, MOST_TRACKS)]


def dismissed_of(proposals: Proposals, collection: Collection, count: int) -> list[FalseFind]:
    """The plainest boxes that the teacher took for none of the things."""
    dismissed = np.flatnonzero((proposals.label == NOTHING) & _apart_from_things(proposals))
    first_of_each = dismissed[np.unique(proposals.track[dismissed], return_index=True)[1]]
    plainest = np.sort(first_of_each[np.argsort(-proposals.objectness[first_of_each], kind="stable")[:count]])
    return [
        FalseFind.of(row, collection.picture[row].image(), box)
        for row, box in zip(proposals.row[plainest].tolist(), proposals.box[plainest], strict=True)
    ]


def _apart_from_things(proposals: Proposals) -> np.ndarray:
    apart = np.ones(len(proposals.row), bool)
    for row in np.unique(proposals.row):
        here = proposals.row == row
        things = proposals.box[here & (proposals.label >= 0)]
        apart[here] = nesting(proposals.box[here], things).max(axis=1, initial=0) < PART
    return apart


def _bared(scene: Scene) -> Scene:
    image = scene.picture.image()
    hidden = mask_of(np.vstack([scene.boxes, scene.unsure]) * max(image.shape[:2]), image.shape)
    return Scene(Picture.of(painted_out(image, hidden)), scene.origin)
