"""Laying the embedding out in two dimensions, as dots, thumbnails and a path for each shot."""

from dataclasses import dataclass

import numpy as np

SIDE = 1000  # of the drawing
TILE = 56


@dataclass(frozen=True)
class Map:
    places: np.ndarray
    tiles: list[int]  # the points that get a thumbnail


def lay_out(embedding: np.ndarray, preferred: np.ndarray) -> Map:
    """t-SNE. Thumbnails go first to `preferred` points, and never overlap."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    if len(embedding) < 5 or not np.ptp(embedding, axis=0).any():
        places = np.stack([np.cos(np.arange(len(embedding))), np.sin(np.arange(len(embedding)))], axis=1)
    else:
        reduced = PCA(min(50, *embedding.shape), random_state=0).fit_transform(embedding)
        places = TSNE(perplexity=min(30, (len(embedding) - 1) / 3), max_iter=400, random_state=0).fit_transform(reduced)
    places = TILE + (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (SIDE - 2 * TILE)
    tiles: list[int] = []
    for point in np.argsort(~preferred, kind="stable").tolist():
        if not tiles or np.abs(places[tiles] - places[point]).max(axis=1).min() > 1.3 * TILE:
            tiles.append(point)
    return Map(places.round().astype(int), tiles)
