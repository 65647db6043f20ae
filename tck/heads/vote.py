"""The heads in which the nearest entries vote."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tck.heads.head import Head

if TYPE_CHECKING:
    from tck.base.graphs import Builder


class Vote(Head):
    """Distance-weighted kNN."""

    kind = "knn"

    def scores(self, embeddings: np.ndarray, shares: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(embeddings), len(self.classes) + 1), np.float32)  # the last column takes the padding
        np.add.at(scores, (np.arange(len(embeddings))[:, None, None], self.labels[nearest]), shares[..., None])
        return scores[:, :-1]

    def score_nodes(self, build: "Builder", embedding: str, shares: str, nearest: str) -> str:
        labels = build.Unsqueeze(build.Gather(self.labels, nearest), [3])
        ballots = build.ReduceSum(build.floats(build.Equal(labels, np.arange(len(self.classes)))), [2], keepdims=0)
        return build.Squeeze(build.MatMul(build.Unsqueeze(shares, [1]), ballots), [1])


class MultiLabel(Vote):
    """An entry votes for each of its labels, so every class's score is an answer of its own."""

    kind = "multi-label"

    def details(self, scores: np.ndarray) -> dict[str, Any]:
        return {"scores": dict(zip(self.classes, scores.tolist(), strict=True))}
