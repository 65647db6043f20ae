"""Locators: where in a picture to look. A new kind is a file here and its line in `KINDS`."""

from collections.abc import Mapping
from typing import Any, TypedDict

from tck.locate.finder import Finder
from tck.locate.fixed import WholeFrame
from tck.locate.locator import Locator

# Each kind, by the setting that asks for it.
KINDS: dict[str, type[Locator]] = {"find": Finder}


def locator_class(config: Mapping[str, Any]) -> type[Locator]:
    return next((kind for key, kind in KINDS.items() if config.get(key)), WholeFrame)


class Reading(TypedDict):
    multi_label: bool
    scenes: bool


def reading(config: Mapping[str, Any]) -> Reading:
    """How labels are read for a model of this config."""
    return {"multi_label": config["multi_label"], "scenes": locator_class(config).finds}
