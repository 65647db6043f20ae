"""The default: an ImageNet network and a colour histogram, projected onto what parts the user's things, and tuned."""

from typing import TYPE_CHECKING, Any

from tck.embedders.embedder import Embedder
from tck.embedders.weights import imagenet_weights

if TYPE_CHECKING:
    from tck.config import Config
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson

SIZE = 128
FULL_BATCH_SIZE = 256  # larger pictures come in smaller batches, to bound memory


class Pretrained(Embedder):
    kind = "pretrained"

    @classmethod
    def defaults(cls, config: "Config") -> dict[str, Any]:
        share = max(min(1, (FULL_BATCH_SIZE / (config.size or SIZE)) ** 2), 1 / 3)
        batch = {"labelled": round(12 * share), "pairs": round(10 * share)}
        # Enough neighbours that a rival class is among them, so that the best score says how close the vote was.
        gallery = {"per_class": 32, "discount": 0.6, "lone_weight": 2.0, "neighbours": 64, "temperature": 0.12}
        return {
            "size": SIZE,
            "framing": "middle",
            "training": {"optimizer": "adamw", "learning_rate": 7e-3, "weight_decay": 0, **batch},
            # The closed form has its pictures right already, so only a softer loss still has something to teach.
            "loss": {"temperature": 0.2},
            "gallery": gallery,
        }

    @classmethod
    def fetch(cls, config: "Config") -> None:
        imagenet_weights()

    @classmethod
    def fit(cls, lesson: "Lesson") -> "Fitted":
        from tck.embedders.pretrained.fit import fit

        return fit(lesson, imagenet_weights())
