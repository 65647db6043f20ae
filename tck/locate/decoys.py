"""Made-up look-alikes: one class's things in another's colours.

Four classes can be told apart by four features, and any other thing with those passes for one of them. With decoys
to tell apart as well, the embedder has to keep both shape and colour.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np

from tck.data.examples import Made
from tck.data.pictures import Picture
from tck.locate.cropping import Cropping
from tck.locate.material import Series
from tck.locate.paste.sprite import Sprite
from tck.locate.paste.stage import Stage

DECOYS = 16
COPIES = 24  # of each
SHADES = 16
UNLIKE = 50  # grey levels between two classes' mean colours; nearer ones may differ only by their light


def decoys(stage: Stage, origin: int, cropping: Cropping, rng: np.random.Generator) -> list[Series]:
    """A track for each. There are none if all classes are coloured alike."""
    colours = [np.mean([_shades(sprite) for sprite in group], axis=(0, 1)) for group in stage.sprites]
    pairs = [(a, b) for a, b in permutations(range(len(colours)), 2) if np.abs(colours[a] - colours[b]).mean() > UNLIKE]

    def copy_of(shape: int, paint: int) -> Made:
        thing, model = (group[rng.integers(len(group))] for group in (stage.sprites[shape], stage.sprites[paint]))
        return Made(
            Picture.of(stage.copy_of(painted_as(thing, model), cropping, rng)), origin, is_copy=True, is_other=True
        )

    chosen = np.resize(rng.permutation(len(pairs)), DECOYS) if pairs else ()
    return [[copy_of(*pairs[number]) for _ in range(COPIES)] for number in chosen]


def painted_as(sprite: Sprite, model: Sprite) -> Sprite:
    """Its darkest parts get the colour of the model's darkest, and so on up, which keeps its shading."""
    lightness = sprite.pixels[..., :3].mean(axis=2)
    steps = _shades(sprite).mean(axis=1)
    channels = [np.interp(lightness, steps, channel) for channel in _shades(model).T]
    return replace(sprite, pixels=np.dstack([*channels, sprite.pixels[..., 3]]).round().astype(np.uint8))


def _shades(sprite: Sprite) -> np.ndarray:
    """[SHADES, 3]: the mean colours of equal shares of it, from dark to light."""
    opacity = sprite.pixels[..., 3]
    colours = sprite.pixels[opacity >= opacity.max() / 2][:, :3].astype(np.float32)
    ranked = np.repeat(colours[np.argsort(colours.sum(axis=1))], SHADES, axis=0)
    return np.asarray(ranked.reshape(SHADES, -1, 3).mean(axis=1))
