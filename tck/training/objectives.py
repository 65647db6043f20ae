"""Objectives: which batches to draw, and what loss to take on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
import tensorflow as tf

from tck.config import Config
from tck.data.examples import Examples
from tck.training.losses import infonce_loss, likelihood_loss, margin_loss
from tck.training.sampling import Sampler

Tensors = dict[str, tf.Tensor]
Network = Callable[[tf.Tensor], Tensors]
"""From inputs to their `embedding` and `logits`."""
Update = Callable[[], Tensors]
"""Gives the `embedding` of its images, and their `supervised` loss, their `coherence` loss, or both."""


class Objective(ABC):
    random_pairs: ClassVar[bool]

    def __init__(self, examples: Examples, config: Config, replicas: int = 1) -> None:
        self.examples = examples
        self.config = config
        self.replicas = replicas
        self.shape = self.sampler(None).shape

    def sampler(self, spread: np.ndarray | None) -> Sampler:
        return Sampler(self.examples, spread, self.config, self.random_pairs, self.replicas)

    @abstractmethod
    def updates(self, network: Network, batch: Tensors) -> Iterator[Update]:
        """The updates that one batch gives, to be made in turn."""


class Contrastive(Objective):
    """The default: one update, on the labels' likelihood and InfoNCE over the whole batch."""

    random_pairs = False

    def updates(self, network: Network, batch: Tensors) -> Iterator[Update]:
        def update() -> Tensors:
            outputs = network(batch["inputs"])
            loss = self.config.loss
            return outputs | {
                "supervised": likelihood_loss(outputs["logits"], batch["labels"]),
                "coherence": infonce_loss(outputs[loss.layer], batch["relation"], loss.temperature),
            }

        yield update


class Margin(Objective):
    """The loss of Mobahi et al. (2009), with its three terms summed into one update."""

    random_pairs = True

    def updates(self, network: Network, batch: Tensors) -> Iterator[Update]:
        def update() -> Tensors:
            outputs = network(batch["inputs"])
            _, consecutive, random = self._branches(outputs[self.config.loss.layer])
            return outputs | {
                "supervised": likelihood_loss(outputs["logits"], batch["labels"]),
                "coherence": self._margin(consecutive) + self._margin(random, batch["apart"]),
            }

        yield update

    def _branches(self, rows: tf.Tensor) -> list[tf.Tensor]:
        return tf.split(rows, [self.shape.labelled, 2 * self.shape.pairs, 2 * self.shape.random])

    def _margin(self, codes: tf.Tensor, apart: tf.Tensor | None = None) -> tf.Tensor:
        """The mean of equation 4 over consecutive pairs or, given `apart`, over random ones."""
        first, second = tf.split(codes, 2)
        losses = margin_loss(first, second, consecutive=apart is None, margin=self.config.loss.margin)
        return tf.reduce_sum(losses if apart is None else losses * apart) / max(self.shape.pairs, 1)


class Alternating(Margin):
    """Their Algorithm 1: an update on labelled images, one on consecutive frames, one on random frames."""

    def updates(self, network: Network, batch: Tensors) -> Iterator[Update]:
        labelled, consecutive, random = self._branches(batch["inputs"])

        def on_labels() -> Tensors:
            outputs = network(labelled)
            return outputs | {"supervised": likelihood_loss(outputs["logits"], batch["labels"][: self.shape.labelled])}

        def on_pairs(frames: tf.Tensor, apart: tf.Tensor | None) -> Tensors:
            outputs = network(frames)
            return outputs | {"coherence": self._margin(outputs[self.config.loss.layer], apart)}

        if self.shape.labelled:
            yield on_labels
        if self.shape.pairs:
            yield lambda: on_pairs(consecutive, None)
            yield lambda: on_pairs(random, batch["apart"])


def objective_for(examples: Examples, config: Config, replicas: int = 1) -> Objective:
    kind = Alternating if config.training.alternate else Margin if config.loss.kind == "margin" else Contrastive
    return kind(examples, config, replicas)
