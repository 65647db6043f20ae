"""The settings of the two papers."""

from typing import Any

from tck.config.sections import AugmentConfig


def paper_layer(shrink: float, pull: float, push: float, neighbours: int, kernels: int) -> dict[str, Any]:
    """A SCaLE layer as Wu et al. give it, but for `classmates`, without which a class stays in pieces."""
    literal = {"kernel_width": "paper", "ridge": 0.0, "whiten": False}
    return {"shrink": shrink, "pull": pull, "push": push, "neighbours": neighbours, "kernels": kernels, **literal}


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "network": {"kind": "paper"},
        "loss": {"kind": "margin", "layer": "logits", "margin": 30.0, "weight": 0.1},
        "training": {
            "optimizer": "adamw",
            "alternate": True,
            "labelled": 16,
            "pairs": 16,
            "learning_rate": 3e-3,
            "weight_decay": 0,
        },
        "augment": dict.fromkeys(AugmentConfig.model_fields, False),
        "footage": {"every_frame": True, "far_pairs": 0},
        "gallery": {"classifier": "softmax", "spread": False},
    },
    "scale-paper": {
        "features": ["phog", "sift"],
        "scale": True,
        "descriptors": {"square_root": False},
        "gallery": {"temperature": 1000.0},
        "cascade": {
            "check": False,
            "layers": [*[paper_layer(0.5, 0.2, 0.3, 16, 190)] * 4, paper_layer(0.5, 0.4, 0.5, 16, 190)],
        },
    },
}
