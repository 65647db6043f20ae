"""The closed-form solution, and the one network that computes it."""

from dataclasses import dataclass

import keras
import numpy as np
from keras import layers

from tck.embedders.pretrained.discriminant import Linear, Recipe, Whitened
from tck.embedders.pretrained.features import Features
from tck.embedders.pretrained.fixed import linear
from tck.embedders.pretrained.views import Views


@dataclass(frozen=True)
class Solution:
    features: Features
    views: Views
    space: Whitened
    recipe: Recipe
    projection: Linear

    def projected(self, rows: np.ndarray | slice) -> np.ndarray:
        """The embeddings of these views, before they are made of unit length."""
        return self.projection(self.space.joined(self.recipe.weights, rows))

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
        return keras.Model(self.features.network.input, embedding, name="encoder")
