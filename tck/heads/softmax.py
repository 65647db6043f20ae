"""The first paper's head: the softmax that the network was trained with."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tck.errors import Remedy, TckError
from tck.heads.head import Head, softmax

if TYPE_CHECKING:
    from tck.base.graphs import Builder


class Softmax(Head):
    """`weights["softmax"]` is [embedding + 1, classes], with the bias as its last row."""

    kind = "softmax"

    @classmethod
    def keep(cls, classifier: np.ndarray | None) -> dict[str, np.ndarray]:
        assert classifier is not None  # the config refuses an embedder that trains none
        return {"softmax": classifier}

    def weights_for(
        self, classes: Sequence[str], points: np.ndarray, labels: np.ndarray, renamed: Mapping[str, str]
    ) -> Mapping[str, np.ndarray]:
        ours = [renamed.get(name, name) for name in self.classes]
        for name in classes:
            if name not in ours:
                raise TckError(
                    f"The model classifies by a softmax, which only training can teach {name!r}.", Remedy.RETRAIN
                )
        if len(set(ours)) == len(ours):
            return {"softmax": self.weights["softmax"][:, [ours.index(name) for name in classes]]}
        from sklearn.linear_model import LogisticRegression

        # No sum of two columns gives the sum of their chances, so a merger fits the layer again.
        fitted = LogisticRegression(C=100, max_iter=1000).fit(points, labels[:, 0])
        matrix = np.vstack([fitted.coef_.T, fitted.intercept_]).astype(np.float32)
        return {"softmax": np.pad(matrix, ((0, 0), (len(classes) - matrix.shape[1], 0)))}  # two classes get one column

    def scores(self, embeddings: np.ndarray, shares: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        return softmax(embeddings @ self.weights["softmax"][:-1] + self.weights["softmax"][-1])

    def score_nodes(self, build: "Builder", embedding: str, shares: str, nearest: str) -> str:
        return build.Softmax(build.Gemm(embedding, self.weights["softmax"][:-1], self.weights["softmax"][-1]))
