"""Pictures of things that are not the user's, and how they stand to the rest of a Collection."""

import numpy as np

from tck.data.collection import Collection
from tck.data.marks import Role
from tck.errors import TckError


def shows_other(collection: Collection) -> np.ndarray:
    """For each row: whether the user said that it is none of theirs.

    A finder's region says so by being answered with no label. Format 2 also kept regions that nobody was asked about.
    """
    is_refused_region = collection.has_role(Role.REGION) & collection.answered & (collection.given[:, 0] < 0)
    return np.asarray(collection.has_role(Role.OTHER) | is_refused_region)


def reconciled(collection: Collection) -> Collection:
    """No picture stays both another's and the user's. A label that came later wins; an earlier one is a mistake."""
    is_other = collection.has_role(Role.OTHER)
    if not is_other.any():
        return collection
    first_as_other = {int(collection.key[row]): row for row in reversed(np.flatnonzero(is_other).tolist())}
    overruled = []
    for row in collection.rows_of(Role.THING, Role.UNLABELLED).tolist():
        twin = first_as_other.get(int(collection.key[row]))
        if twin is None:
            continue
        if collection.names[row] and row < twin:
            raise TckError(
                f"{collection.source[twin]}: is given as not one of yours, but is labelled "
                f"{collection.names[row][0]!r} too. Leave it out of one of the two."
            )
        overruled.append(collection.track[twin if collection.names[row] else row])
    return collection.take(np.flatnonzero(~np.isin(collection.track, overruled)))
