"""Made-up pictures of nothing in particular."""

import cv2
import numpy as np

SHAPES = (15, 600)  # the fewest and the most in a picture
COLOURS = 6


def dead_leaves(side: int, rng: np.random.Generator) -> np.ndarray:
    """Shapes of all sizes that cover each other, which have the statistics of photos (Lee, Mumford and Huang, 2001)."""
    fine = 2 * side  # drawn large, for smooth edges
    palette = rng.uniform(30, 225, (COLOURS, 1)) + rng.normal(0, rng.uniform(20, 55), (COLOURS, 3))
    image = np.full((fine, fine, 3), palette[0].clip(0, 255), np.uint8)
    count = int(np.exp(rng.uniform(*np.log(SHAPES))))
    lengths = fine * rng.uniform(0.04, 0.1) / np.sqrt(np.sort(rng.uniform(0.002, 1, count)))
    for length in lengths.tolist():
        colour = (rng.choice(palette) * rng.uniform(0.6, 1.3)).clip(0, 255).tolist()
        box = (rng.uniform(0, fine, 2).tolist(), (length, length * rng.uniform(0.1, 1)), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(image, box, colour, cv2.FILLED)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour)
    noise = rng.normal(0, 2, (side, side, 3))
    return (cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA) + noise).clip(0, 255).astype(np.uint8)
