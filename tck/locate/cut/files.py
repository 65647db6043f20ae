"""Cutting out as the user sees it: one outcome for each photo or clip, to draw and to warn of."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tck.base.progress import Progress
from tck.data.collection import Collection
from tck.data.marks import Mark, Role
from tck.data.runs import runs
from tck.errors import Remedy, TckError
from tck.locate.cut.cutting import cut_out
from tck.locate.cut.views import SKIPPED, Cut, View
from tck.media.images import shrink
from tck.teacher import Teacher

log = logging.getLogger(__name__)

NAMED = 10  # files in a warning
SOUND = (0, 230, 60)  # the colour of an outline
DOUBTED = (255, 150, 0)
DIMMED = 0.5  # of its brightness, that what lies outside an outline keeps


@dataclass(frozen=True)
class Outcome:
    """The view that best stands for a photo or clip: a doubted one if there is any, and a fault only if all have."""

    source: str
    view: View
    cut: Cut

    def drawn(self, side: int) -> np.ndarray:
        """The picture with its outline, at a longer side of `side`."""
        image = shrink(self.view.picture.image(), side)
        if self.cut.mask is None:
            return image
        inside = cv2.resize(self.cut.mask.astype(np.float32), image.shape[1::-1], interpolation=cv2.INTER_AREA) > 0.5
        lit = np.where(inside[..., None], image, (image * DIMMED).astype(np.uint8))
        grown = cv2.dilate(inside.view(np.uint8), np.ones((3, 3), np.uint8))  # so that the line hides little of it
        outlines = cv2.findContours(grown, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        return cv2.drawContours(lit, outlines, -1, DOUBTED if self.cut.doubt else SOUND, 2)


def views_of(collection: Collection, rows: np.ndarray) -> list[View]:
    """Of rows that show one thing each."""
    views = []
    for row in rows.tolist():
        mark = (collection.marks[row] or (Mark(),))[0]
        track = int(collection.track[row])
        views.append(View(collection.picture[row], collection.names[row][0], track, mark.point, mark.box))
    return views


def cut_rows(collection: Collection, rows: np.ndarray, teacher: Teacher | None, progress: Progress) -> list[Cut]:
    """A Cut for each of these rows. The collection's other things and its empty scenes serve as contrast."""
    known = np.setdiff1d(collection.rows_of(Role.THING), rows)
    empties = list(collection.picture[collection.rows_of(Role.EMPTY)])
    return cut_out(views_of(collection, rows), empties, teacher, progress, views_of(collection, known))


def outcomes_of(collection: Collection, rows: np.ndarray, cuts: Sequence[Cut]) -> list[Outcome]:
    views = views_of(collection, rows)
    outcomes = []
    for track in runs(collection.track[rows]):
        frames = track.tolist()
        doubted = [at for at in frames if cuts[at].doubt]
        outlined = [at for at in frames if cuts[at].mask is not None]
        telling = doubted or outlined or [at for at in frames if cuts[at].fault != SKIPPED] or frames
        at = telling[len(telling) // 2]
        outcomes.append(Outcome(str(collection.source[rows[at]]), views[at], cuts[at]))
    return outcomes


def warn_of(outcomes: Sequence[Outcome]) -> None:
    """A line for each reason that files gave no outline, and one for the outlines that are in doubt."""
    sources: dict[tuple[str, Remedy | None], list[str]] = {}
    for outcome in outcomes:
        cut = outcome.cut
        if cut.fault or cut.doubt:
            reason = f"Left out, since {cut.fault}" if cut.fault else f"In doubt, since {cut.doubt}"
            sources.setdefault((reason, cut.remedy), []).append(outcome.source)
    for (reason, remedy), names in sources.items():
        more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
        log.warning(TckError(f"{reason}: {', '.join(names[:NAMED])}{more}.", remedy))
