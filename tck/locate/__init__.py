"""Locators: where in a picture to look. A new kind is a file here and its line in `KINDS`."""

from collections.abc import Mapping
from typing import Any, TypedDict

from tck.data.zones import ZoneMap
from tck.locate.finder import Finder
from tck.locate.fixed import WholeFrame
from tck.locate.locator import Locator
from tck.locate.zones.locator import Zones

# Each kind, by the setting that asks for it.
KINDS: dict[str, type[Locator]] = {"find": Finder, "zones": Zones}


def locator_class(config: Mapping[str, Any]) -> type[Locator]:
    return next((kind for key, kind in KINDS.items() if config.get(key)), WholeFrame)


def zones_of(config: Mapping[str, Any]) -> tuple[str, ...]:
    return ZoneMap.of(config["zones"]).names if config.get("zones") else ()


class Reading(TypedDict):
    multi_label: bool
    scenes: bool
    zones: tuple[str, ...]


def reading(config: Mapping[str, Any]) -> Reading:
    """How labels are read for a model of this config."""
    return {"multi_label": config["multi_label"], "scenes": locator_class(config).finds, "zones": zones_of(config)}
