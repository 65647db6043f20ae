"""How strange a picture is in ways that say nothing of its class: another room, light or camera.

All of that also moves a thing away from its photos. Divided by it, as Student's t divides by the spread, the distance
of a known thing in a new room is small again, and that of a look-alike in the familiar room stays large.
"""

import numpy as np
from scipy import linalg

from tck.data.examples import Examples
from tck.embedders.pretrained.discriminant import Linear, things_of, whitening
from tck.embedders.pretrained.views import Views

SHRINKAGE = 0.1
DIRECTIONS = 128  # at random; they measure it nearly as well as all


def strangeness_map(views: Views, examples: Examples, hidden: np.ndarray | bool = False) -> Linear:
    """From the look to a vector whose squared length is 1 on average for the labelled rows that are not `hidden`."""
    seen = ~np.broadcast_to(hidden, len(examples))[views.row]
    looks = views.parts[0][seen]
    rows = views.row[seen]
    white, means = whitening(looks, things_of(examples)[rows], SHRINKAGE)
    width = looks.shape[1]
    # Half of the directions stay, however many things there are.
    telling = linalg.svd(white(means), full_matrices=False)[2][: width // 2]
    random = np.random.default_rng(0).standard_normal((width, DIRECTIONS), np.float32)
    matrix = white.matrix @ (random - telling.T @ (telling @ random))
    own = (looks[examples.labels[rows, 0] >= 0] - white.centre) @ matrix
    return Linear(white.centre, matrix / np.sqrt(np.mean(np.sum(own**2, axis=1)) + 1e-12))
