"""From a Collection to a saved model: what `train` and `retrain` share."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress
from tck.base.runtime import start_tensorflow
from tck.config import Config, changed, filled, stated
from tck.data.collection import Collection
from tck.data.held_out import held_out_rows
from tck.data.inputs import Inputs
from tck.data.others import reconciled
from tck.embedders import embedder_for
from tck.errors import TckError, WriteError
from tck.heads import HEADS, head_kind
from tck.heads.calibration import calibrated
from tck.heads.gallery import Gallery
from tck.locate import locator_class
from tck.model import history
from tck.model.folder import FORMAT_VERSION, is_model
from tck.model.model import Model, load_model
from tck.model.removal import without_classes
from tck.model.revise import extended, require_examples
from tck.training.lesson import Lesson, LocatorLesson

log = logging.getLogger(__name__)

TEST_SIDES = 3  # a test photo that is scaled down to this many times the network's size gets the same answer
TEST_SCENE_SIDE = 1280  # pixels; likewise, for a finder
LIBRARIES = ("tck", "tensorflow", "keras", "keras-hub", "tf2onnx", "onnx", "onnxruntime", "onnxruntime-gpu", "numpy")


class Run:
    """One training run into `target`. It notes at the start what is there, to see later what others changed."""

    def __init__(
        self,
        target: Path,
        settings: Config,
        inputs: Inputs,
        resume: bool,
        progress: Progress,
        before: Collection | None = None,
    ) -> None:
        self.target = target
        self.settings = settings
        self.inputs = inputs
        self.progress = progress
        self.locator = locator_class(settings.model_dump())
        self.embedder = embedder_for(settings)
        self.embedder.check(inputs)
        self.config = self.embedder.resolve(filled(settings, self.locator.defaults()))
        self.embedder.fetch(self.config)
        self.locator.fetch(self.config)
        self.checkpoint = _checkpoint_file(target, "checkpoint.npz", inside=before is not None)
        self.locator_checkpoint = _checkpoint_file(target, "finder-checkpoint.npz", inside=before is not None)
        self.resume = resume and (self.checkpoint.exists() or self.locator_checkpoint.exists())
        if resume and not self.resume:
            log.warning("%s: there is no checkpoint, so training starts from the beginning.", target)
        self.before = _collection_at(target) if before is None else before

    def read(self) -> Collection:
        """What the inputs hold."""
        return read_inputs(self.inputs, self.config.model_dump(), self.progress)

    def after(self, held: Collection, new: Collection) -> Collection:
        collection = self.locator.bounded(reconciled(held.merged(new)))
        return collection.ordered(collection.classes)

    def learned(self, collection: Collection, **notes: Any) -> Model | None:
        """The model, not yet saved; None on a worker that is not the chief. `notes` go into its manifest."""
        self._check(collection)
        self.progress("Starting TensorFlow", 0, 1, "")
        start_tensorflow()
        from tck.training import distribute

        distribute.strategy()
        if not self.resume and distribute.is_chief():
            self.abandon()  # or this run's finder could be resumed beside an older run's embedder
        locator_lesson = LocatorLesson(collection, self.config, self.progress, self.locator_checkpoint, self.resume)
        prepared = self.locator.fit(locator_lesson)
        examples = prepared.examples
        require_examples(collection, examples)
        # Labels that a locator gave the footage had a teacher's help, so spreading must not replace them.
        is_marked = (examples.reached >= 0).any()
        config = changed(self.config, {"gallery": {"spread": False}}) if is_marked else self.config
        lesson = Lesson(examples, config, self.progress, self.checkpoint, self.resume)
        fitted = self.embedder.fit(lesson)
        if not distribute.is_chief():
            return None
        if self.config.scale:
            fitted = fitted.under_cascade(lesson)
        self.progress("Saving", 0, 1, "")
        manifest = {
            "format_version": FORMAT_VERSION,
            "embedder": self.embedder.kind,
            "seed": self.config.seed,
            "settings": stated(self.settings),
            "config": self.config.model_dump(mode="json"),
            "steps": int(fitted.curves[-1][0]) if fitted.curves else prepared.steps,
            "scale_layers": 0,
            **fitted.facts,
            **notes,
            "versions": _versions(),
            "files": {},
        }
        files = {**prepared.files, **fitted.files(lesson.size, self.config.framing)}
        model = Model(self.target, manifest).with_files(files)
        kept, gallery = _sampled(collection, fitted.gallery.without(prepared.decoys, self.config.gallery.per_class))
        kind = HEADS[head_kind(self.config.gallery.classifier, self.config.multi_label)]
        points = gallery.vectors[gallery.entries]
        labels = gallery.examples.labels[gallery.entries]
        weights = kind.keep(fitted.classifier)
        head = kind(gallery.examples.classes, points, labels, model.head_settings, fitted.calibration, weights)
        head = dataclasses.replace(head, others=gallery.vectors[gallery.others])
        return model.with_contents(kept, gallery, calibrated(head, gallery))

    def abandon(self) -> None:
        """Leaves nothing to resume."""
        self.checkpoint.unlink(missing_ok=True)
        self.locator_checkpoint.unlink(missing_ok=True)

    def _check(self, collection: Collection) -> None:
        if not collection.classes and len(set(collection.track.tolist())) == len(collection):
            raise TckError(
                "The footage has no two distinct frames in one shot, and there are no labels. Film things moving."
            )

    def save(self, model: Model, action: str, adjusted: Callable[[Model, Model], Model] = lambda _, new: new) -> None:
        """`adjusted` is given the model that is replaced, as it is by now, and the new one."""
        if _collection_at(self.target) is None:
            if self.target.exists() and not is_model(self.target) and any(self.target.iterdir()):
                raise TckError(f"{self.target}: now holds other files. Move them, and run again with --resume.")
            history.create(model)
        else:
            history.edit(self.target, action, lambda now: adjusted(now, self._with_edits(model, now.collection)))
        self.abandon()
        self.progress("Saving", 1, 1, "")

    def _with_edits(self, model: Model, now: Collection) -> Model:
        """Makes in the new model the changes that other commands made to the old one meanwhile."""
        if self.before is None or now.holds_the_same(self.before):
            return model
        still_taught = {number for numbers in now.taught.values() for number in numbers}
        gone = set(self.before.classes) - set(now.classes)
        removed = {name for name in gone if still_taught.isdisjoint(self.before.taught[name])}  # and not just renamed
        try:
            model = without_classes(model, removed) if removed else model
            model = extended(model, model.collection.with_changes(self.before, now))
        except WriteError:
            raise
        except TckError as error:
            log.warning("Changes made during training are left out; tck undo returns to them. %s", error)
        else:
            log.info("Changes made during training are in the new model too, though it has not trained on them.")
        return model


def read_inputs(inputs: Inputs, config: Mapping[str, Any], progress: Progress) -> Collection:
    """What a model of this config keeps of the user's files."""
    given = reconciled(locator_class(config).gather(inputs, config, progress))
    side = TEST_SCENE_SIDE if locator_class(config).takes_boxes else TEST_SIDES * config["size"]
    return given.followed_by(held_out_rows(inputs.test, inputs.test_scenes, side, progress))


def _checkpoint_file(target: Path, name: str, inside: bool) -> Path:
    """Retraining has the model's folder to write in; a first training has none yet."""
    return target / name if inside else target.resolve().with_name(f"{target.resolve().name}.{name}")


def _sampled(collection: Collection, gallery: Gallery) -> tuple[Collection, Gallery]:
    """A model keeps only a sample of long footage, with every picture that one of its examples comes from."""
    examples = gallery.examples
    rows = np.union1d(collection.sample_rows, examples.origin)
    examples = dataclasses.replace(examples, origin=np.searchsorted(rows, examples.origin))
    return collection.take(rows), dataclasses.replace(gallery, examples=examples)


def _collection_at(folder: Path) -> Collection | None:
    """None if no model is there, or a damaged one."""
    try:
        model = load_model(folder)
        history.check_files(model)
        return model.collection
    except TckError:
        return None


def _versions() -> dict[str, str]:
    found = {}
    for name in LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
