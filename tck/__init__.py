"""tck, the temporal coherence kit: a small recogniser from a few labelled photos and unlabelled video.

The names in `__all__`, and `tck.scale`'s estimators, are the public API. Each loads on first use, so
that importing tck is instant and only training brings in TensorFlow.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each library reads its switch as it loads. onnxruntime would write a device id, and queue events to send.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from tck.api.demo import demo
    from tck.api.edit import add, calibrate, forget, redo, remove, rename, undo
    from tck.api.evaluate import evaluate
    from tck.api.export import export
    from tck.api.find import find
    from tck.api.info import cache, info
    from tck.api.inspect import inspect
    from tck.api.predict import embed, features, predict
    from tck.api.report import report
    from tck.api.suggest import suggest
    from tck.api.train import improve, retrain, train
    from tck.api.watch import refused, watch
    from tck.config import Config
    from tck.errors import TckError
    from tck.model.answers import Answer, Found, Tracked
    from tck.model.recogniser import Recogniser, load

__all__ = [
    "Answer",
    "Config",
    "Found",
    "Recogniser",
    "TckError",
    "Tracked",
    "add",
    "cache",
    "calibrate",
    "demo",
    "embed",
    "evaluate",
    "export",
    "features",
    "find",
    "forget",
    "improve",
    "info",
    "inspect",
    "load",
    "predict",
    "redo",
    "refused",
    "remove",
    "rename",
    "report",
    "retrain",
    "suggest",
    "train",
    "undo",
    "watch",
]

_HOMES = {
    "Config": "config",
    "TckError": "errors",
    "add": "api.edit",
    "calibrate": "api.edit",
    "forget": "api.edit",
    "redo": "api.edit",
    "remove": "api.edit",
    "rename": "api.edit",
    "undo": "api.edit",
    "improve": "api.train",
    "retrain": "api.train",
    "refused": "api.watch",
    "load": "model.recogniser",
    "Answer": "model.answers",
    "Found": "model.answers",
    "Tracked": "model.answers",
    "Recogniser": "model.recogniser",
    "cache": "api.info",
    "embed": "api.predict",
    "features": "api.predict",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tck' has no attribute {name!r}")
    return getattr(import_module(f"tck.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
