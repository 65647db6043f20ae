"""Which tracks of new footage are most worth an answer from the user."""

from collections.abc import Iterator

import numpy as np

from tck.base.neighbours import unit
from tck.data.examples import Examples
from tck.data.runs import runs

FULL_LENGTH = 12  # frames; a longer track teaches little more than one of a second
ALIKE = 0.25  # in 1 - cosine: an answer about one track also settles this share, 1/e, of the doubt about one so far off
SOON = 3.0  # seconds; likewise, for a track so much later in the same clip, since the cut between may be none


def tracks_to_ask(examples: Examples, vectors: np.ndarray, rows: np.ndarray) -> Iterator[int]:
    """The most typical row of each track among `rows`, in the order of how much doubt an answer would settle."""
    tracks = [rows[track] for track in runs(examples.track[rows])]
    if not tracks:
        return
    points = unit(vectors)
    centres = unit(np.stack([points[track].mean(axis=0) for track in tracks]))
    settles = np.exp((centres @ centres.T - 1) / ALIKE)
    middles = np.array([track[len(track) // 2] for track in tracks])
    clips, times = examples.clip[middles], np.nan_to_num(examples.time[middles])
    is_of_same_clip = (clips[:, None] == clips) & (clips >= 0)
    settles = np.maximum(settles, is_of_same_clip * np.exp(-np.abs(times[:, None] - times) / SOON))
    doubt = np.array([(1 - examples.sureness[track].mean()) * min(len(track), FULL_LENGTH) for track in tracks])
    is_asked = np.zeros(len(tracks), bool)
    for _ in tracks:
        best = int(np.argmax(np.where(is_asked, -1, doubt * (settles @ doubt))))
        is_asked[best] = True
        doubt *= np.maximum(1 - settles[best], 0)
        yield int(tracks[best][np.argmax(points[tracks[best]] @ centres[best])])
