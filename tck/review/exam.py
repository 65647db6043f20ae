"""Setting a model the user's test files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tck.base.devices import Device
from tck.base.progress import Progress, counted, silent
from tck.data.detections import Detections
from tck.data.inputs import File, pictures_in
from tck.data.pictures import photo_key
from tck.data.sources import source_keys_of
from tck.data.zones import Crop
from tck.errors import OnError, TckError, skipping
from tck.locate.locator import subjects
from tck.media.images import thumbnail
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review.evaluation import Evaluation, by_zone, evaluate

log = logging.getLogger(__name__)
NAMED = 3  # classes in a message


@dataclass(frozen=True)
class Exam:
    model: Model
    files: Sequence[File]  # one for each picture, or for each zone of it that has a label
    thumbnails: Sequence[bytes]  # likewise, if they were asked for
    own: int  # of the pictures, that the model was given
    evaluation: Evaluation

    @cached_property
    def summary(self) -> dict[str, Any]:
        return {**self.evaluation.summary(self.model.config["multi_label"]), "own_count": self.own}


def examine(
    model: Model,
    tests: Sequence[File],
    name: object,
    device: Device = "auto",
    crop: Crop | str | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
    with_thumbnails: bool = False,
) -> Exam:
    """`name` is what a message calls the tests."""
    model.require_classes()
    recogniser = Recogniser.of(model, device, crop)
    own_keys = set(model.own_keys)
    files = []
    predicted = []
    true = []
    thumbnails = []
    own = 0
    shown = list(dict.fromkeys(label for file in tests for label in file.all_labels))
    if set(shown).isdisjoint(model.classes):
        theirs, ours = (", ".join(map(repr, names[:NAMED])) for names in (shown, model.classes))
        log.warning("%s: has no picture of any of the model's classes. It has %s; the model %s.", name, theirs, ours)
    for file, image in counted(pictures_in(tests, on_error), len(tests), "Recognising", progress):
        with skipping(on_error):
            found = recogniser.detect(image, file.path, down_to=0)
            keys = [photo_key(image), *([] if file.time is None else source_keys_of(file.path))]
            parts = by_zone(file.marks, recogniser.zones) if recogniser.zones else [(0, file.marks)]
            is_shown_whole = file.has_boxes or not with_thumbnails
            pictures = [image] if is_shown_whole else subjects(recogniser.locator, image, file.path)
            for at, marks in parts:
                predicted.append(found[[at]] if recogniser.zones else found)
                files.append(file)
                true.append(Detections.true(marks, image.shape))
                own += not own_keys.isdisjoint(keys)
                thumbnails += [thumbnail(pictures[at])] if with_thumbnails else []
    if not files:
        raise TckError(f"{name}: has no picture that could be used.")
    if own:
        log.warning(
            "%s: %d of these %d pictures are the model's own, which flatters it. Use new ones.", name, own, len(files)
        )
    return Exam(model, files, thumbnails, own, evaluate(predicted, true))
