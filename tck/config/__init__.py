"""The typed settings of a training run. docs/reference.md lists each key.

`Config` is the default network's. Each other embedder has a subclass with its own defaults, which `Config.load` picks.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, model_validator

from tck.base.addresses import shown
from tck.base.files import PathLike
from tck.config.presets import PRESETS
from tck.config.sections import (
    AugmentConfig,
    CascadeConfig,
    Count,
    DescriptorConfig,
    FinderConfig,
    FootageConfig,
    Framing,
    GalleryConfig,
    LossConfig,
    NetworkConfig,
    Positive,
    Section,
    Size,
    TrainingConfig,
    ZonesConfig,
)
from tck.config.variants import (
    ConvnetGallery,
    DescriptorGallery,
    ScratchGallery,
    ScratchLoss,
    ScratchNetwork,
    ScratchTraining,
    StatesGallery,
    StatesNetwork,
)
from tck.errors import TckError, first_line

PAPER_SIZE = 72  # pixels


class Config(Section):
    """Every setting of a training run. `Config.load` layers a preset, a TOML file and single values."""

    embedder: ClassVar[str] = "pretrained"

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    steps: Count | None = None
    time_limit: Positive | None = None
    size: Size = 128
    framing: Framing = "middle"
    backbone: str | None = None
    features: tuple[Literal["phog", "sift", "centrist"], ...] = ()
    scale: bool = False
    multi_label: bool = False
    find: bool = False
    zones: ZonesConfig | None = None
    network: NetworkConfig = NetworkConfig()
    loss: LossConfig = LossConfig()
    training: TrainingConfig = TrainingConfig()
    augment: AugmentConfig = AugmentConfig()
    footage: FootageConfig = FootageConfig()
    gallery: GalleryConfig = GalleryConfig()
    finder: FinderConfig = FinderConfig()
    descriptors: DescriptorConfig = DescriptorConfig()
    cascade: CascadeConfig = CascadeConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.backbone and self.features:
            raise ValueError("backbone and features are two kinds of embedder; choose one")
        if self.find and (self.features or self.multi_label):
            raise ValueError("find gives each thing one name, by a network; drop features and multi_label")
        if self.zones and (self.find or self.features or self.multi_label):
            raise ValueError("a zone has one state, named by a network; drop find, features and multi_label")
        if (self.framing == "box" or self.gallery.relative) and not self.find:
            raise ValueError("framing = 'box' and gallery.relative are for a model that finds; add find")
        if self.training.alternate and self.loss.kind != "margin":
            raise ValueError("training.alternate updates on pairs of each kind, so it needs loss.kind = 'margin'")
        if self.gallery.classifier == "softmax" and (self.scale or self.features or self.multi_label):
            raise ValueError("scale, features and multi_label classify by kNN; set gallery.classifier = 'knn'")
        return self

    @classmethod
    def load(cls, file: PathLike | None = None, *, preset: str = "default", **settings: Any) -> "Config":
        """`settings` override the TOML `file`, which overrides the `preset`."""
        if preset not in PRESETS:
            raise TckError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
        values = PRESETS[preset]
        if file is not None:
            try:
                values = _merge(values, tomllib.loads(Path(file).read_text(encoding="utf-8-sig")))
            except (OSError, ValueError) as error:
                raise TckError(f"{shown(file)}: cannot be read as UTF-8 TOML ({first_line(error)}).") from None
        values = _merge(values, settings)
        if values.get("features") or values.get("multi_label"):  # propagation needs learned vectors, and one label
            values = _merge(values, {"gallery": {"spread": False}})
        try:
            return _kind_of(values).model_validate(values)
        except ValidationError as error:
            raise TckError(f"{file or 'Settings'}: {explain(error)}.") from error


class StatesConfig(Config):
    """The default network's, for zones."""

    embedder = "states"
    size: Size = 64
    framing: Framing = "whole"
    network: StatesNetwork = StatesNetwork()  # type: ignore[assignment]
    gallery: StatesGallery = StatesGallery()


class ScratchConfig(Config):
    """What the embedders share whose trained layers start from nothing."""

    framing: Framing = "whole"
    network: ScratchNetwork = ScratchNetwork()  # type: ignore[assignment]
    loss: ScratchLoss = ScratchLoss()
    training: ScratchTraining = ScratchTraining()
    gallery: ScratchGallery = ScratchGallery()


class ConvnetConfig(ScratchConfig):
    embedder = "convnet"
    size: Size = 64
    gallery: ConvnetGallery = ConvnetGallery()


class PaperConfig(ScratchConfig):
    embedder = "paper"
    size: Annotated[Size, Field(ge=PAPER_SIZE)] = PAPER_SIZE


class BackboneConfig(ScratchConfig):
    embedder = "backbone"
    size: Size = 140


class DescriptorsConfig(ScratchConfig):
    embedder = "descriptors"
    size: Size = 256
    gallery: DescriptorGallery = DescriptorGallery()


NETWORKS = {kind.embedder: kind for kind in (Config, ConvnetConfig, PaperConfig)}


def _kind_of(values: Mapping[str, Any]) -> type[Config]:
    if values.get("features"):
        return DescriptorsConfig
    if values.get("backbone"):
        return BackboneConfig
    network = values.get("network")
    kind = str(network.get("kind", Config.embedder)) if isinstance(network, Mapping) else Config.embedder
    if kind not in NETWORKS:
        raise TckError(f"network.kind is {kind!r}, which is no network. Choose from {', '.join(NETWORKS)}.")
    return StatesConfig if values.get("zones") and NETWORKS[kind] is Config else NETWORKS[kind]


def explain(error: ValidationError) -> str:
    """The first fault, on one line."""
    fault = error.errors()[0]
    key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part) and "-" not in str(part))
    if fault["type"] == "extra_forbidden" and key.startswith("network."):
        return f"{key} is no setting of this network.kind; docs/reference.md lists each network's keys"
    if fault["type"] == "extra_forbidden":
        return f"unknown config key {key!r}; docs/reference.md lists the keys"
    if fault["type"] == "value_error":
        return f"{key}{': ' if key else ''}{fault['ctx']['error']}"
    return f"{key} is {fault['input']!r}: {fault['msg'][0].lower()}{fault['msg'][1:]}"


def _merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def stated(config: Config) -> dict[str, Any]:
    """The settings that were chosen, by the user or a preset, and not left to a default."""
    return config.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def changed(config: Config, settings: Mapping[str, Any]) -> Config:
    return Config.load(**_merge(stated(config), settings))


def filled(settings: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Config:
    """For what a model stored or a locator proposes. Keys that mean nothing to the chosen network are passed over."""
    values = _merge(defaults or {}, settings)
    network = dict(values.get("network", {}))
    if network.get("kind") == "finetuned":  # no longer a choice
        del network["kind"]
    if values.get("features") or values.get("backbone"):
        network = {}
    known = type(_kind_of({**values, "network": network}).model_fields["network"].default).model_fields
    return Config.load(**{**values, "network": {key: value for key, value in network.items() if key in known}})
