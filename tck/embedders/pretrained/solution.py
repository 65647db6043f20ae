"""The closed-form solution, and the one network that computes it."""

from dataclasses import dataclass

import keras
import numpy as np
from keras import layers, ops

from tck.base.neighbours import unit
from tck.embedders.pretrained.discriminant import Linear, Recipe, Whitened
from tck.embedders.pretrained.features import Features
from tck.embedders.pretrained.fixed import linear
from tck.embedders.pretrained.views import Views
from tck.heads.head import STRANGENESS_UNIT

LEAST_STRANGE = 1e-3
POWER = 2 / 3  # of the strangeness, that divides a distance; an untaught thing is itself somewhat strange


@dataclass(frozen=True)
class Solution:
    features: Features
    views: Views
    space: Whitened
    recipe: Recipe
    projection: Linear
    strangeness: Linear | None  # of the look

    def vectors(self, rows: np.ndarray | slice) -> np.ndarray:
        """The embeddings of these views."""
        directions = unit(self.projection(self.space.joined(self.recipe.weights, rows)))
        if self.strangeness is None:
            return directions
        squared = np.sum(self.strangeness(self.views.parts[0][rows]) ** 2, axis=1)
        return np.column_stack([directions, POWER * STRANGENESS_UNIT * np.log(squared + LEAST_STRANGE)])

    def network(self, with_colour: bool = True) -> keras.Model:
        """All the linear maps after the pooling become one, but for the colours', which are normalised on the way.

        The convolutions are those of `features`, and not copies. Without colour, every picture has the mean one.
        """
        pooled, colours = self.features.network.outputs
        projection = self.projection
        matrix = np.zeros((pooled.shape[1], projection.matrix.shape[1]))
        bias = -projection.centre @ projection.matrix
        terms = []
        start = 0
        for at, (part, white) in enumerate(zip(self.features.parts, self.space.maps, strict=True)):
            inner = self.views.axes[at] @ white.matrix
            offset = -self.views.centres[at] @ inner - white.centre @ white.matrix
            onward = self.recipe.weights[at] * projection.matrix[start : start + len(white.matrix)]
            start += len(white.matrix)
            if not part.output:
                matrix[part.columns] = inner @ onward
                bias = bias + offset @ onward
            elif with_colour:
                terms.append(linear(layers.UnitNormalization()(linear(colours, inner, offset)), onward))
            else:
                bias = bias + self.space.parts[at].mean(axis=0) @ onward
        embedding = layers.UnitNormalization()(sum(terms, linear(pooled, matrix, bias)))
        if self.strangeness is not None:
            embedding = ops.concatenate([embedding, self._log_strangeness(pooled, self.strangeness)], axis=1)
        return keras.Model(self.features.network.input, embedding, name="encoder")

    def _log_strangeness(self, pooled: keras.KerasTensor, strangeness: Linear) -> keras.KerasTensor:
        matrix = self.views.axes[0] @ strangeness.matrix
        bias = -self.views.centres[0] @ matrix - strangeness.centre @ strangeness.matrix
        residuals = linear(ops.take(pooled, self.features.parts[0].columns, axis=1), matrix, bias)
        squared = ops.sum(residuals * residuals, axis=1, keepdims=True)
        return POWER * STRANGENESS_UNIT * ops.log(squared + LEAST_STRANGE)
