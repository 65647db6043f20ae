"""Training an encoder as a siamese network, with labels spread afresh between the loop's stretches."""

import logging
import math
from collections.abc import Callable

import keras
import numpy as np

from tck.errors import Remedy
from tck.training import distribute
from tck.training.checkpoint import RunState
from tck.training.lesson import Lesson
from tck.training.loop import Loop, Plan
from tck.training.objectives import objective_for
from tck.training.optimizer import build_optimizer
from tck.training.pipeline import MakeBatch
from tck.training.sampling import Sampler
from tck.training.siamese import Siamese

log = logging.getLogger(__name__)

SPREAD_AT = (0.08, 0.2, 0.4, 0.7)  # shares of the run after which labels are spread afresh
COLLAPSED = 0.02  # a batch's scatter beside its size, below which all pictures lie at one point

Loader = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From rows of the examples to the network's inputs, augmented."""
Review = Callable[[keras.Model], tuple[np.ndarray, np.ndarray]]
"""By the encoder so far: a label or -1 for each row, and how wrong the given labels look."""


def default_steps(frames: int, photos: int, alternate: bool) -> int:
    """Grows with the root of the data, resting at 2,400 for a few minutes of footage, up to 30,000."""
    root = math.sqrt(frames + photos)
    steps = max(min(48 * root, 2400), 26 * root) if frames else 45 * root
    # The paper's small alternating updates are cheaper than joint ones, and learn less.
    return int(np.clip(steps * (2 if alternate and frames else 1), 300, 30_000))


def siamese_batches(sampler: Sampler, load: Loader) -> MakeBatch:
    def make(rng: np.random.Generator) -> dict[str, np.ndarray]:
        draw = sampler.draw(rng)
        inputs = load(draw.indices, rng)
        return {"inputs": inputs, "labels": draw.labels, "relation": draw.relation, "apart": draw.apart}

    return make


class Trainer:
    """`labels` are those that have spread already, if any have; `review` spreads them as training goes."""

    def __init__(
        self,
        build: Callable[[], keras.Model],
        lesson: Lesson,
        load: Loader,
        steps: int,
        review: Review | None = None,
        labels: np.ndarray | None = None,
    ) -> None:
        config = lesson.config

        def compiled() -> Siamese:
            replicas = distribute.strategy().num_replicas_in_sync
            model = Siamese(build(), objective_for(lesson.examples, config, replicas))
            model.compile(optimizer=build_optimizer(config.training), jit_compile=False)
            return model

        plan = Plan(
            "Training",
            steps,
            config.training.learning_rate,
            config.seed,
            config.time_limit,
            losses={"supervised": "label loss", "coherence": "coherence loss"},
            other_measures=["spread"],
            pauses=SPREAD_AT if review else (),
            remedy=Remedy.LOWER_RATE,
        )
        self._loop = Loop(compiled, plan, lesson.progress, lesson.checkpoint)
        self._load = load
        self._review = review
        self._labels = labels
        self.model = self._loop.model

    @property
    def state(self) -> RunState:
        return self._loop.state

    @property
    def suspicion(self) -> np.ndarray | None:
        """As first judged, before wrong labels could be learned."""
        return self.state.arrays.get("suspicion")

    def run(self) -> None:
        self._loop.run(self._batch_maker, self._spread, self._warn_of_collapse)

    def _batch_maker(self) -> MakeBatch:
        labels = self.state.arrays.get("labels", self._labels)
        return siamese_batches(self.model.objective.sampler(labels), self._load)

    def _spread(self) -> None:
        assert self._review is not None
        labels, suspicion = self._review(self.model.encoder)
        self.state.arrays["labels"] = labels
        self.state.arrays.setdefault("suspicion", suspicion)

    def _warn_of_collapse(self) -> None:
        """Once, when three reports in a row show it."""
        collapsed = [row[-1] < COLLAPSED for row in self.state.curves[-4:]]
        if all(collapsed[-3:]) and sum(collapsed) == 3:
            log.warning(
                "The embedding has collapsed: every image maps to nearly the same point. "
                "Lower loss.weight or training.learning_rate, or check that the images differ."
            )
