"""From a Collection to a saved model: what `train` and `retrain` share."""

import dataclasses
import logging
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from tck.base.progress import Progress
from tck.base.runtime import start_tensorflow
from tck.config import Config, changed, stated
from tck.data.collection import Collection
from tck.data.gather import gather
from tck.data.inputs import Inputs
from tck.data.others import reconciled
from tck.embedders import fit, prepare
from tck.errors import Remedy, TckError, WriteError
from tck.heads import HEADS, head_kind
from tck.heads.calibrator import Trials
from tck.heads.gallery import Gallery
from tck.heads.trials import calibrated, trials_of
from tck.locate import locator_class
from tck.model import history
from tck.model.folder import FORMAT_VERSION, is_model
from tck.model.model import Model, load_model
from tck.model.removal import without_classes
from tck.model.revise import extended, require_examples
from tck.training.lesson import Lesson, LocatorLesson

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
        self.target = target
        self.settings = settings
        self.inputs = inputs
        self.progress = progress
        self.locator = locator_class(settings.model_dump())
        self.config = self.locator.completed(settings)
        self.keeping = self.locator.keeping(self.config.model_dump())
        prepare(self.config, inputs)
        self.locator.prepare(self.config)
        self.checkpoint = _checkpoint_file(target, "checkpoint.npz", inside=before is not None)
        self.locator_checkpoint = _checkpoint_file(target, "finder-checkpoint.npz", inside=before is not None)
        self.resume = resume and (self.checkpoint.exists() or self.locator_checkpoint.exists())
        if resume and not self.resume:
            log.warning("%s: there is no checkpoint, so training starts from the beginning.", target)
        self.before = _collection_at(target) if before is None else before

    def read(self) -> Collection:
        """What the inputs hold."""
        return reconciled(gather(self.inputs, self.keeping, self.progress))

    def after(self, held: Collection, new: Collection) -> Collection:
        collection = self.keeping.bounded(reconciled(held.merged(new)))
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
        # Labels that a locator gave the footage had a teacher's help, so propagation must not replace them.
        has_pseudo_labels = (examples.reached >= 0).any()
        config = changed(self.config, {"gallery": {"spread": False}}) if has_pseudo_labels else self.config
        lesson = Lesson(examples, config, self.progress, self.checkpoint, self.resume)
        fitted = fit(lesson)
        if not distribute.is_chief():
            return None
        if self.config.scale:
            fitted = fitted.under_cascade(lesson)
        self.progress("Saving", 0, 1, "")
        manifest = {
            "format_version": FORMAT_VERSION,
            "embedder": self.config.embedder,
            "seed": self.config.seed,
            "settings": stated(self.settings),
            "config": self.config.model_dump(mode="json"),
            "steps": int(fitted.curves[-1][0]) if fitted.curves else prepared.steps,
            "scale_layers": 0,
            **fitted.facts,
            **_held_out_facts(fitted.trials),
            **notes,
            "versions": _versions(),
            "files": {},
        }
        files = {**prepared.files, **fitted.files(lesson.size, self.config.framing)}
        model = Model(self.target, manifest).with_files(files)
        gallery = dataclasses.replace(fitted.gallery, blind=model.embedder("cpu").embed_blind())
        kept, gallery = _sampled(collection, gallery.without(prepared.decoys, self.config.gallery.per_class))
        kind = HEADS[head_kind(self.config.gallery.classifier, self.config.multi_label)]
        head = kind(settings=model.head_settings, weights=kind.keep(fitted.classifier), **gallery.voters)
        prior = self.locator.calibrator.rejecting(self.config.gallery.reject)
        if fitted.trials:
            # These trials are not kept, and the few pictures of a later change must not set the threshold alone.
            prior = dataclasses.replace(prior.fitted(fitted.trials.discounted()), reject=0)
        elif len((probed := trials_of(head, gallery)).taught):
            prior = prior.centred_on(probed)
        if fitted.usual_distance is not None and self.config.gallery.reject is None:
            prior = prior.tightened_to(fitted.usual_distance)
        model = model.with_files({}, prior=dataclasses.asdict(prior), calibration=dataclasses.asdict(prior))
        return model.with_contents(kept, gallery, calibrated(head, gallery, prior))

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
                raise TckError(f"{self.target}: now holds other files. Move them.", Remedy.RESUME)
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
            log.warning(
                TckError(f"The changes made during this training are left out of it. {error.problem}", Remedy.UNDO)
            )
        else:
            log.info("Changes made during training are in the new model too, though it has not trained on them.")
        return model


def _held_out_facts(trials: Trials | None) -> dict[str, Any]:
    return {"stranger_distance": float(np.median(trials.untaught[:, 0]))} if trials and len(trials.untaught) else {}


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
