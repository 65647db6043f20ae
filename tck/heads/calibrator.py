"""The Calibrator: the only code that makes a confidence or chooses a threshold.

Its evidence is three numbers a thing: the log of its distance from the nearest entry, its best score, and the chance
that it is there and is none of the `--other` things. confidence = sigmoid(a · distance + b · score + c) · chance.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from tck.base.graphs import Builder

# A confidence is a chance, so a threshold is a price (Chow, 1970): at this one, a wrong name costs four unknowns.
THRESHOLD = 0.8
FAINTEST = 1e-9  # the least that a sigmoid gives, so that rounding never takes a confidence to 0
ABOVE_NOTHING = 1e-30  # less than any product of such chances
TRUSTED = 0.95  # the share of its names that are right, from which a model may be laxer than usual
USUAL_DISTANCE = float(np.log(0.4))  # between the default network's unit vectors
LEEWAY = 0.85  # beyond the usual log distance of the things in the place of use, that is still named
NEAREST_USUAL = -2.0  # footage that is nearer still shows the photos' own views, and other views will come
UNTAUGHT = 0.15  # the weight of things that were never taught, beside that of the taught ones
OWN_PICTURE = 0.1  # the weight of a trial on the model's own pictures; one from the place of use has 1
OWN_PICTURES = 20.0  # and of all those together, since pictures from one place say only so much about another


@dataclass(frozen=True)
class Trials:
    """The evidence on pictures that the network did not learn from."""

    taught: np.ndarray
    right: np.ndarray  # whether each of those was best taken for its own class
    weight: np.ndarray  # of each of those
    untaught: np.ndarray

    def discounted(self) -> Self:
        """For trials on the model's own pictures."""
        return replace(self, weight=self.weight * min(OWN_PICTURE, OWN_PICTURES / max(self.weight.sum(), 1)))


@dataclass(frozen=True)
class Calibrator:
    """The defaults were fitted on the development pictures of seven real-camera sets, with few classes and many."""

    by_distance: float = -2.5
    by_score: float = 8.0
    bias: float = -7.5
    threshold: float = THRESHOLD
    reject: float = 0.0  # if set, the threshold is fitted to leave this share of taught things unknown
    from_service: bool = False  # set by the user, and so kept when the model changes

    def confidence(self, evidence: np.ndarray) -> np.ndarray:
        odds = evidence[:, :2] @ np.array([self.by_distance, self.by_score]) + self.bias
        return sigmoid(odds) * evidence[:, 2].astype(np.float32)

    def nodes(self, build: "Builder", distance: str, score: str, chance: str | float) -> str:
        """`confidence`, node for line."""
        odds = build.Add(build.Add(build.Mul(distance, self.by_distance), build.Mul(score, self.by_score)), self.bias)
        return build.Mul(sigmoid_nodes(build, odds), chance)

    @property
    def least_accepted(self) -> float:
        """What has no confidence at all, such as a blind frame, is unknown even at a threshold of 0."""
        return max(self.threshold, ABOVE_NOTHING)

    def accepts(self, confidence: np.ndarray | float) -> np.ndarray:
        """In 32 bits, so that a graph, which repeats this, agrees."""
        return np.asarray(confidence, np.float32) >= np.float32(self.least_accepted)

    def rejecting(self, share: float | None) -> Self:
        """With a share of 0, nothing is unknown."""
        return self if share is None else replace(self, reject=share, threshold=self.threshold if share else 0.0)

    def centred_on(self, trials: Trials) -> Self:
        """For vectors whose distances are on another scale."""
        return replace(self, bias=self.bias + self.by_distance * (USUAL_DISTANCE - float(trials.taught[:, 0].mean())))

    def tightened_to(self, usual: float) -> Self:
        """Where things usually lie very near to their photos, one that lies much farther is another thing."""
        limit = max(usual, NEAREST_USUAL) + LEEWAY
        bias = float(np.log(THRESHOLD / (1 - THRESHOLD))) - self.by_distance * limit - self.by_score
        return replace(self, bias=min(self.bias, bias))

    def fitted(self, trials: Trials) -> Self:
        """Moved from where it is, as far as the trials warrant. The confidence never rises with distance."""
        from scipy.optimize import minimize

        if not trials.weight.any():
            return self
        evidence = np.concatenate([trials.taught, trials.untaught]).astype(np.float64)
        right = np.pad(trials.right, (0, len(trials.untaught)))
        of_untaught = UNTAUGHT * trials.weight.sum() / max(len(trials.untaught), 1)
        weight = np.pad(trials.weight, (0, len(trials.untaught)), constant_values=of_untaught)
        centre = np.array([trials.taught[:, 0].mean(), 1.0])  # so that the pull does not depend on the vectors' scale
        start = np.array([self.by_distance, self.by_score, self.bias + centre @ [self.by_distance, self.by_score]])

        def loss(parameters: np.ndarray) -> float:
            odds = (evidence[:, :2] - centre) @ parameters[:2] + parameters[2]
            confidence = evidence[:, 2] * (1 + np.tanh(odds / 2)) / 2
            surprise = -np.log(np.where(right, confidence, 1 - confidence) + 1e-9)
            return float(weight @ surprise + np.sum((parameters - start) ** 2) / 2)

        *slopes, bias = minimize(loss, start, bounds=[(-8, -0.5), (0, 20), (None, None)]).x.tolist()
        fitted = replace(self, by_distance=slopes[0], by_score=slopes[1], bias=float(bias - centre @ slopes))
        if not self.reject:
            return fitted
        return fitted.refusing(fitted.confidence(trials.taught), int(self.reject * len(trials.taught)))

    def cautious(self, trials: Trials, usual: float) -> Self:
        """A threshold below the `usual` one stands only if the names that it gives in the trials are `TRUSTED`."""
        right = trials.right[self.accepts(self.confidence(trials.taught))]
        return self if right.sum() >= TRUSTED * len(right) else replace(self, threshold=max(self.threshold, usual))

    def no_rasher_than(self, old: Self, trials: Trials) -> Self:
        """If it adds wrong names in the trials, and too few right ones to pay for them, it refuses as many as `old`."""
        confidence = self.confidence(trials.taught)
        was_named = old.accepts(old.confidence(trials.taught))
        added = self.accepts(confidence).astype(int) - was_named
        is_rash = added.sum() > 0 and added[trials.right].sum() < THRESHOLD * added.sum()
        return self.refusing(confidence, int((~was_named).sum())) if is_rash else self

    def refusing(self, confidence: np.ndarray, count: int) -> Self:
        """With the threshold moved as little as will refuse `count` of these confidences."""
        last_refused, first_accepted = np.concatenate([[0], np.sort(confidence), [1]])[count : count + 2]
        if not first_accepted:  # more are missed altogether, which no threshold mends
            return self
        margin = min(1e-3, (first_accepted - last_refused) / 2)  # for runtimes, which differ in their last digits
        return replace(self, threshold=float(np.clip(self.threshold, last_refused + margin, first_accepted - margin)))


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return np.maximum((1 + np.tanh(odds / 2)) / 2, FAINTEST).astype(np.float32)


def sigmoid_nodes(build: "Builder", odds: str) -> str:
    return build.Clip(build.Sigmoid(odds), FAINTEST, 1.0)  # onnxruntime's can also stray above 1
