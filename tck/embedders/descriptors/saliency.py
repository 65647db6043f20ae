"""Region-contrast saliency (Cheng et al., 2011), and the box around what it finds."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from skimage.segmentation import felzenszwalb

from tck.media.images import shrink

WORKING_SIZE = 96
LEVELS = 12  # a colour channel
SPATIAL_VARIANCE = 0.4
SMALLEST_BOX = 16  # pixels a side


def region_contrast(image: np.ndarray) -> np.ndarray:
    """From 0 to 1 at each pixel: how much its region's colours differ from those of large regions nearby."""
    small = shrink(image, WORKING_SIZE)
    regions = felzenszwalb(small, scale=100, sigma=0.5, min_size=30).ravel()
    areas = np.bincount(regions)

    palette, colours = np.unique(
        (small.reshape(-1, 3).astype(int) * LEVELS >> 8) @ LEVELS ** np.arange(3), return_inverse=True
    )
    centres = (palette[:, None] // LEVELS ** np.arange(3) % LEVELS + 0.5) / LEVELS
    lab = cv2.cvtColor(centres[None].astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    shares = np.zeros((len(areas), len(palette)))
    np.add.at(shares, (regions, colours), 1 / areas[regions])
    contrast = shares @ cdist(lab, lab) @ shares.T
    np.fill_diagonal(contrast, 0)

    places = np.indices(small.shape[:2]).reshape(2, -1) / np.array(small.shape[:2])[:, None]
    centroids = np.stack([np.bincount(regions, place) / areas for place in places], axis=1)
    saliency = (np.exp(-cdist(centroids, centroids) / SPATIAL_VARIANCE) * contrast) @ areas
    if np.ptp(saliency) < 1e-6:  # one region, or none that stands out
        return np.ones(image.shape[:2], np.float32)
    saliency = ((saliency - saliency.min()) / np.ptp(saliency))[regions].reshape(small.shape[:2])
    return cv2.resize(saliency.astype(np.float32), image.shape[1::-1])


def salient_box(saliency: np.ndarray) -> tuple[slice, slice]:
    """Around the pixels that are more salient than the mean; the whole image if that is too small to describe."""
    rows, columns = np.nonzero(saliency > saliency.mean())
    if not len(rows) or min(np.ptp(rows), np.ptp(columns)) + 1 < SMALLEST_BOX:
        return slice(None), slice(None)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
