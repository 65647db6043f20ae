"""Turning distance and score into the chance of being right, and choosing the threshold for "unknown"."""

import dataclasses

import numpy as np

from tck.base.neighbours import blocks
from tck.data.examples import Examples
from tck.data.runs import positions, runs
from tck.heads.gallery import Gallery
from tck.heads.head import Calibration, Head
from tck.heads.vote import Vote

NEIGHBOUR_SECONDS = 0.5
STRANGER_WEIGHT = 0.25  # the confidence supposes that one thing in five was never enrolled
# For unit vectors of the default embedder: fitted on the development pictures of five real-camera sets.
USUAL = Calibration(by_distance=-1.8, by_score=4.5, bias=-3.6)
USUAL_CENTRE = np.array([np.log(0.4), 1.0])  # a typical distance and score
USUAL_WORTH = 10.0  # how hard it pulls, in trials
MOST_TRIALS = 200  # photos of one sitting say only so much about another
HELD_OUT_STRANGERS = 0.15  # their weight, beside the known things'
REFUSED = 0.75  # of held-out strangers
RIGHT = 0.95  # of the answers that are accepted, as far as their confidence can tell
EVEN = 0.5  # no answer is accepted that is likelier wrong than right


@dataclasses.dataclass(frozen=True)
class Trials:
    """What the vote saw of pictures that a fit had not seen: a row of evidence each."""

    known: np.ndarray
    right: np.ndarray
    weight: np.ndarray  # 1 in all for each labelled photo or clip that is a fair test; else 0
    strangers: np.ndarray

    @property
    def stranger_distance(self) -> float | None:
        """How far a thing that was never taught usually lies from the gallery, as the evidence gives it."""
        return float(np.median(self.strangers[:, 0])) if len(self.strangers) else None

    @property
    def estimate(self) -> dict[str, float] | None:
        count = round(float(self.weight.sum()))
        return {"accuracy": float(np.average(self.right, weights=self.weight)), "count": count} if count else None


def from_trials(trials: Trials, reject: float | None) -> Calibration:
    """Moves the usual calibration as far as the trials warrant.

    The threshold refuses most held-out strangers and doubtful answers, unless the user has said what share to `reject`.
    """
    total = float(trials.weight.sum())
    worth = min(total, MOST_TRIALS)
    weight = np.concatenate(
        [trials.weight * worth / max(total, 1), np.full(len(trials.strangers), worth / max(len(trials.strangers), 1))]
    )
    weight[len(trials.known) :] *= HELD_OUT_STRANGERS
    usual = np.array(
        [USUAL.by_distance, USUAL.by_score, USUAL.bias + USUAL_CENTRE @ [USUAL.by_distance, USUAL.by_score]]
    )
    fitted = _regression(trials.known, trials.right, trials.strangers, weight / USUAL_WORTH, USUAL_CENTRE, usual)
    if reject is not None and trials.right.any():
        return with_threshold(fitted, trials.known[trials.right], reject)
    refusing = np.quantile(fitted.confidence(trials.strangers), REFUSED) if len(trials.strangers) else 0
    refusing = max(refusing, _sure_enough(fitted.confidence(trials.known)))
    # Where strangers cannot be told from known things, refusing them would refuse everything.
    ceiling = np.median(fitted.confidence(trials.known[trials.right])) if trials.right.any() else 1
    return dataclasses.replace(fitted, threshold=0.0 if reject == 0 else float(max(min(refusing, ceiling), EVEN)))


def _sure_enough(confidence: np.ndarray) -> float:
    """The lowest threshold at which those that are accepted have a mean confidence of RIGHT; 0 if all of them do."""
    ranked = np.sort(confidence)[::-1]
    accepted = int(np.sum(np.cumsum(ranked) / np.arange(1, len(ranked) + 1) >= RIGHT))
    return float(ranked[max(accepted - 1, 0)]) if accepted < len(ranked) else 0.0


def neighbours_in_time(examples: Examples, rows: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """[rows, entries]: whether the entry is the row itself, or a frame too near it to be a fair test."""
    length = np.zeros(len(examples))
    for track in runs(examples.track):
        length[track] = np.nan_to_num(np.ptp(examples.time[track]))
    window = np.minimum(NEIGHBOUR_SECONDS, length[rows] / 4)[:, None]
    apart = np.nan_to_num(np.abs(examples.time[rows][:, None] - examples.time[entries]))
    return (examples.track[rows][:, None] == examples.track[entries]) & (apart <= window)


def calibrated(head: Head, gallery: Gallery) -> Head:
    """Each probe is tried twice: with its neighbours in time hidden, as a known thing seen afresh, and with its
    whole class hidden, as a stranger. With no probe of any class, the head stays as strict as it was."""
    examples = gallery.examples
    rows = positions(gallery.probe_keys, examples.key)
    usable = examples.labels[rows, 0] >= 0
    if head.calibration.from_service or not usable.any():
        return head
    probes = gallery.probes[usable]
    rows = rows[usable]
    known = []
    right = []
    truth = examples.labels[rows]
    for part in blocks(len(probes), len(gallery.entries)):
        own = (head.labels[None] == truth[part, 0, None, None]).any(axis=2)
        near = neighbours_in_time(examples, rows[part], gallery.entries)
        near[~(own & ~near).any(axis=1)] = False  # a class of one picture has nothing else to be known by
        votes = head.vote(probes[part], near)
        known.append(votes.evidence)
        right.append((votes.best[:, None] == truth[part]).any(axis=1))
    strangers = stranger_evidence(head, probes, truth[:, 0])
    calibration = fit_calibration(np.concatenate(known), np.concatenate(right), strangers, head.settings.reject)
    return dataclasses.replace(head, calibration=calibration)


def stranger_evidence(head: Head, embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """What the vote would see of each embedding if its class had never been enrolled."""
    by_knn = Vote(head.classes, head.points, head.labels, head.settings)
    found = []
    for part in blocks(len(embeddings), len(head.points)):
        own = (head.labels[None] == labels[part, None, None]).any(axis=2)
        found.append(by_knn.vote(embeddings[part], own).evidence[~own.all(axis=1)])
    return np.concatenate(found)


def fit_calibration(
    known: np.ndarray, right: np.ndarray, strangers: np.ndarray, reject: float, ours: np.ndarray | float = 1.0
) -> Calibration:
    """`ours` is as in Votes, for each of the `known`."""
    evidence = np.concatenate([known, strangers])
    centre = np.array([evidence[:, 0].mean(), 1.0])  # so that the prior does not depend on the embedding's scale
    weight = np.concatenate([np.ones(len(known)), np.full(len(strangers), STRANGER_WEIGHT)])
    prior = np.array([Calibration.by_distance, Calibration.by_score, 0.0])
    return with_threshold(_regression(known, right, strangers, weight, centre, prior), known, reject, ours)


def _regression(
    known: np.ndarray,
    right: np.ndarray,
    strangers: np.ndarray,
    weight: np.ndarray,
    centre: np.ndarray,
    prior: np.ndarray,
) -> Calibration:
    """Logistic, held near the `prior` where trials are few, and never rising with distance."""
    from scipy.optimize import minimize

    design = np.pad(np.concatenate([known, strangers]) - centre, ((0, 0), (0, 1)), constant_values=1)
    sign = np.concatenate([np.where(right, 1, -1), -np.ones(len(strangers))])

    def loss(parameters: np.ndarray) -> float:
        return float(weight @ np.logaddexp(0, -sign * (design @ parameters)) + np.sum((parameters - prior) ** 2) / 2)

    slope, by_score, bias = minimize(loss, prior, bounds=[(-8, -0.5), (0, 20), (None, None)]).x
    return Calibration(float(slope), float(by_score), float(bias - centre @ [slope, by_score]))


def with_threshold(
    calibration: Calibration, known: np.ndarray, reject: float, ours: np.ndarray | float = 1.0
) -> Calibration:
    """Sets the threshold between two trials, so that at most `reject` of the `known` ones fall below it."""
    ranked = np.sort(calibration.confidence(known) * ours).astype(np.float64)
    first_kept = ranked[int(reject * len(ranked))]
    below = ranked[ranked < first_kept - 1e-6]
    threshold = (first_kept + below[-1]) / 2 if len(below) else first_kept * 0.999
    return dataclasses.replace(calibration, threshold=float(threshold) if reject else 0.0, reject=reject)
