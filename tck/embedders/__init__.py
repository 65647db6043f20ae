"""Embedders: from pictures to vectors. A new kind is a file here, its line in `KINDS` and its Config."""

from importlib import import_module

from tck.embedders.embedder import Embedder

# Each kind's module, and its class there.
KINDS = {
    "descriptors": "Descriptors",
    "backbone": "Backbone",
    "pretrained": "Pretrained",
    "convnet": "Convnet",
    "paper": "PaperNetwork",
}


def embedder_class(kind: str) -> type[Embedder]:
    kind = "convnet" if kind == "finetuned" else kind  # it can no longer be trained, and answers as a convnet does
    return getattr(import_module(f"{__name__}.{kind}"), KINDS[kind])
