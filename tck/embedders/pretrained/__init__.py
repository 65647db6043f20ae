"""The default: an ImageNet network and a colour histogram, projected onto what parts the user's things, and tuned."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tck.embedders.embedder import Embedder
from tck.embedders.weights import imagenet_weights

if TYPE_CHECKING:
    from tck.config import Config
    from tck.data.inputs import Inputs
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson

FULL_BATCH_SIZE = 256  # larger pictures come in smaller batches, to bound memory


class Pretrained(Embedder):
    @classmethod
    def prepare(cls, config: "Config", inputs: "Inputs") -> None:
        imagenet_weights()

    @classmethod
    def fit(cls, lesson: "Lesson") -> "Fitted":
        from tck.embedders.pretrained.fit import fit

        training = lesson.config.training
        share = max(min(1, (FULL_BATCH_SIZE / lesson.size) ** 2), 1 / 3)
        batch = {
            key: round(getattr(training, key) * share) for key in {"labelled", "pairs"} - training.model_fields_set
        }
        config = lesson.config.model_copy(update={"training": training.model_copy(update=batch)})
        return fit(replace(lesson, config=config), imagenet_weights())
