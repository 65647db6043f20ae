"""Embedders: from pictures to vectors. A new kind is a module with a `fit`, its line in `KINDS`, and its Config."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tck.data.inputs import Inputs
from tck.errors import Remedy, TckError

if TYPE_CHECKING:
    from tck.config import Config
    from tck.embedders.fitted import Fitted
    from tck.training.lesson import Lesson

# Each kind's module, which imports TensorFlow.
KINDS = {
    "descriptors": "descriptors.fit",
    "backbone": "backbone",
    "pretrained": "pretrained.fit",
    "states": "states.fit",
    "convnet": "convnet",
    "paper": "paper",
}


def prepare(config: "Config", inputs: Inputs) -> None:
    """Downloads what the kind needs and refuses what it cannot learn from, before any long work."""
    from tck.base.downloads import HUB_NAME, require_hub_for
    from tck.embedders.weights import imagenet_weights

    repository = (config.backbone or "").removeprefix("hf://")
    if config.features and inputs.has_video:
        raise TckError("Hand-made features learn nothing from unlabelled video.", Remedy.DROP_FOOTAGE)
    if config.embedder in ("pretrained", "states"):
        imagenet_weights()
    elif HUB_NAME.fullmatch(repository) and not Path(repository).is_dir():
        require_hub_for(repository, f"The backbone {config.backbone!r}")  # keras-hub would wait for minutes


def fit(lesson: "Lesson") -> "Fitted":
    return import_module(f"{__name__}.{KINDS[lesson.config.embedder]}").fit(lesson)
