"""The loop that trains every network: schedule, time limit, health check, curves, checkpoints and replicas."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from tck.base.progress import Losses, Progress, silent
from tck.errors import Remedy, TckError, first_line
from tck.training import distribute
from tck.training.checkpoint import Checkpoint, RunState
from tck.training.pipeline import MakeBatch, batches

log = logging.getLogger(__name__)

WARM_UP = 0.03  # of the run, over which the learning rate rises from nothing
REPORT_EVERY = 10  # steps
SAVE_EVERY = 100  # steps


@dataclass(frozen=True)
class Plan:
    stage: str  # what progress calls it
    steps: int
    learning_rate: float  # at its peak
    seed: int
    time_limit: float | None  # seconds
    losses: Mapping[str, str]  # the keys of `train_step`'s result that progress shows, and their names there
    other_measures: Sequence[str] = ()  # keys that only the curves keep
    pauses: Sequence[float] = ()  # shares of the run at which one stretch ends and the next begins
    pauses_are_timed: bool = True  # whether they count towards the time limit
    remedy: Remedy = Remedy.ANOTHER_SEED  # for a loss that is not finite


def learning_rate(peak: float, share: float) -> float:
    """A warm-up, then half a cosine."""
    return peak * min(1.0, (share + 1e-3) / WARM_UP) * (1 + math.cos(math.pi * share)) / 2


class Loop:
    """`build` gives a compiled model whose `train_step` takes a batch and returns named scalars.

    The optimiser sums over replicas, so `train_step` divides its loss by their number.
    """

    def __init__(
        self,
        build: Callable[[], keras.Model],
        plan: Plan,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.plan = plan
        self.progress = progress
        self.checkpoint = checkpoint
        self.strategy = distribute.strategy()
        self.state = RunState()
        keras.utils.set_random_seed(plan.seed)
        with self.strategy.scope():
            self.model = build()
            self.model.optimizer.build(self.model.trainable_variables)
        self._variables = [*self.model.variables, *self.model.optimizer.variables]

    def run(
        self,
        batch_maker: Callable[[], MakeBatch],
        between: Callable[[], None] = lambda: None,
        after_report: Callable[[], None] = lambda: None,
    ) -> None:
        """Calls `between` at each pause, and `batch_maker` at the start of each stretch.

        What `between` puts in `state.arrays` is saved, so a resumed run has it without that pause coming again.
        """
        self._resume()
        state = self.state
        step = self._step_function()
        source = None
        recent = []
        started = time.monotonic() - state.seconds
        while not state.finished:
            due = sum(self._share() >= pause for pause in self.plan.pauses)
            if state.stretch < due:
                between()
                if not self.plan.pauses_are_timed:
                    started = time.monotonic() - state.seconds
                state.stretch = due
                source = None
            if source is None:
                source = self._batches(batch_maker())
            recent.append(self._take_step(step, source, started))
            state.finished = self._share() >= 1
            if state.step % REPORT_EVERY == 0 or state.finished:
                self._report(np.mean(recent, axis=0).tolist())
                after_report()
                recent = []
            if state.step % SAVE_EVERY == 0 or state.step == REPORT_EVERY or state.finished:
                self._save()

    def _share(self) -> float:
        """How much of the run is done. A time limit squeezes the whole schedule instead of cutting it off."""
        return max(self.state.step / self.plan.steps, self.state.seconds / (self.plan.time_limit or math.inf))

    def _batches(self, make: MakeBatch) -> Iterator:
        def share(context: tf.distribute.InputContext) -> tf.data.Dataset:
            local = context.num_replicas_in_sync // context.num_input_pipelines
            return batches(make, self.plan.seed, self.state.step, context.input_pipeline_id, local)

        return iter(self.strategy.distribute_datasets_from_function(share))

    def _step_function(self) -> Callable:
        measures = [*self.plan.losses, *self.plan.other_measures]

        @tf.function
        def step(batch: dict, rate: tf.Tensor, seconds: tf.Tensor) -> tf.Tensor:
            def on_replica(batch: dict) -> tf.Tensor:
                result = self.model.train_step(batch)
                return tf.stack([seconds, *(result[name] for name in measures)])

            self.model.optimizer.learning_rate.assign(rate)
            # Averaging the clock too makes every worker stop at the same step.
            return self.strategy.reduce("mean", self.strategy.run(on_replica, (batch,)), axis=None)

        return step

    def _take_step(self, step: Callable, source: Iterator, started: float) -> np.ndarray:
        state = self.state
        rate = learning_rate(self.plan.learning_rate, self._share())
        try:
            result = step(next(source), np.array(rate, "f4"), np.array(time.monotonic() - started, "f4")).numpy()
        except tf.errors.OpError as error:
            raise TckError(f"Training stopped at step {state.step}: {_cause(error)}", Remedy.RESUME) from error
        state.step += 1
        state.seconds = float(result[0])
        if not np.isfinite(result).all():
            raise TckError(f"The loss is not finite at step {state.step}.", self.plan.remedy)
        return result[1:]

    def _report(self, means: list[float]) -> None:
        plan = self.plan
        self.state.curves.append([self.state.step, self.state.seconds, *means])
        done = min(plan.steps, round(self._share() * plan.steps))
        self.progress(plan.stage, done, plan.steps, Losses(dict(zip(plan.losses.values(), means, strict=False))))

    def _save(self) -> None:
        if self.checkpoint and distribute.is_chief():
            self.checkpoint.save(self.state, [variable.numpy() for variable in self._variables])

    def _resume(self) -> None:
        if self.checkpoint and self.checkpoint.resume:
            self.state, weights = self.checkpoint.load()
            for variable, value in zip(self._variables, weights, strict=True):
                variable.assign(value)
            log.info("Resuming from step %d.", self.state.step)


def _cause(error: tf.errors.OpError) -> str:
    """tf.data wraps our own errors in a page of its own words."""
    ours = [line.partition("TckError: ")[2] for line in error.message.splitlines() if "TckError: " in line]
    return ours[0] if ours else f"{first_line(error)}."
