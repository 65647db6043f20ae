"""The sizes that the finder works at.

One network looks at the picture and at ever smaller copies of it, the levels. So it has to learn only a narrow range
of sizes, and any thing is within that range at one level or two.
"""

LEVELS = 4  # each is half as wide as the one before
SMALLEST = 14.0  # pixels at its level: the least longer side of a thing that is learned
LARGEST = 88.0  # and the greatest
HANDED_ON = 36.0  # pixels at its level; a smaller thing is better seen by the next finer one

PATCH = 128  # pixels; the side of a training picture
STRIDE = 8  # pixels a cell of the network's output
COARSEST = 16  # pixels a cell of its coarsest map; a level's sides are multiples of it
UNIT = 16.0  # pixels, in which it gives the distances to a box's edges
