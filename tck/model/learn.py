"""From a Collection to a saved model: what `train` and `retrain` share."""

import logging
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from tck.base.progress import Progress
from tck.base.runtime import start_tensorflow
from tck.config import Config, filled, stated
from tck.data.collection import Collection
from tck.data.inputs import Inputs
from tck.embedders import embedder_for
from tck.errors import TckError, WriteError
from tck.heads import HEADS, head_kind
from tck.heads.calibration import calibrated
from tck.locate import locator_class
from tck.locate.locator import Material
from tck.model import history
from tck.model.folder import FORMAT_VERSION, is_model
from tck.model.model import Model, load_model
from tck.model.revise import extended
from tck.training.lesson import Lesson

log = logging.getLogger(__name__)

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
        self.target, self.settings, self.inputs, self.progress = target, settings, inputs, progress
        self.locator = locator_class(settings.model_dump())
        obtainable = filled(embedder_for(settings).obtainable(settings), self.locator.defaults())
        self.embedder = embedder_for(obtainable)
        self.embedder.check(inputs)
        self.config = self.embedder.resolve(obtainable)
        self.checkpoint = target.resolve().with_name(f"{target.resolve().name}.checkpoint.npz")
        if before is not None:  # retraining has a folder of its own to write in
            self.checkpoint = target / "checkpoint.npz"
        self.resume = resume and self.checkpoint.exists()
        if resume and not self.resume:
            log.warning("%s: there is no checkpoint, so training starts from the beginning.", target)
        self.before = _collection_at(target) if before is None else before

    def gather(self, held: Material | None = None) -> Material:
        """What is new, after what is `held`."""
        new = self.locator.gather(self.inputs, self.config.model_dump(), self.progress, held)
        if held is None:
            return new
        collection = held.collection.merged(new.collection)
        return Material(collection.ordered(collection.classes), new.files)

    def learn(self, material: Material, action: str, **notes: Any) -> bool:
        """Whether this worker is the one that saved the model. `notes` go into its manifest."""
        self._check(material.collection)
        self.progress("Starting TensorFlow", 0, 1, "")
        start_tensorflow()
        from tck.training import distribute

        distribute.strategy()
        material = self.locator.fit(material, self.inputs, self.config, self.progress)
        lesson = Lesson(material.collection, self.config, self.progress, self.checkpoint, self.resume)
        fitted = self.embedder.fit(lesson)
        if not distribute.is_chief():
            return False
        if self.config.scale:
            fitted = fitted.under_cascade(lesson)
        self.progress("Saving", 0, 1, "")
        manifest = {
            "format_version": FORMAT_VERSION,
            "embedder": self.embedder.kind,
            "seed": self.config.seed,
            "settings": stated(self.settings),
            "config": self.config.model_dump(mode="json"),
            "steps": int(fitted.curves[-1][0]) if fitted.curves else 0,
            "scale_layers": 0,
            **fitted.facts,
            **notes,
            "versions": _versions(),
            "files": {},
        }
        model, gallery = (
            Model(self.target, manifest).with_files(
                {**material.files, **fitted.files(lesson.size, self.config.framing)}
            ),
            fitted.gallery,
        )
        kind = HEADS[head_kind(self.config.gallery.classifier, self.config.multi_label)]
        points, labels = gallery.vectors[gallery.entries], gallery.collection.labels[gallery.entries]
        weights = kind.keep(fitted.classifier)
        head = kind(gallery.collection.classes, points, labels, model.head_settings, fitted.calibration, weights)
        self._save(model.with_gallery(gallery, calibrated(head, gallery)), action)
        self.checkpoint.unlink(missing_ok=True)
        self.progress("Saving", 1, 1, "")
        return True

    def _check(self, collection: Collection) -> None:
        if not collection.classes and len(set(collection.track.tolist())) == len(collection):
            raise TckError(
                "The footage has no two distinct frames in one shot, and there are no labels. Film things moving."
            )

    def _save(self, model: Model, action: str) -> None:
        if _collection_at(self.target) is None:  # nothing is there, or a damaged model
            if self.target.exists() and not is_model(self.target) and any(self.target.iterdir()):
                raise TckError(f"{self.target}: now holds other files. Move them, and run again with --resume.")
            history.create(model)
        else:
            history.edit(self.target, action, lambda current: self._with_edits(model, current.collection))

    def _with_edits(self, model: Model, now: Collection) -> Model:
        """Makes in the new model the changes that other commands made to the old one meanwhile."""
        if self.before is None or now.holds_the_same(self.before):
            return model
        try:
            model = extended(model, model.collection.with_changes(self.before, now))
        except WriteError:
            raise
        except TckError as error:
            log.warning("Changes made during training are left out; tck undo returns to them. %s", error)
        else:
            log.info("Changes made during training are in the new model too, though it has not trained on them.")
        return model


def _collection_at(folder: Path) -> Collection | None:
    try:
        return load_model(folder).collection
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
