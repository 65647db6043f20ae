"""The typed settings of a training run. docs/reference.md lists each key.

`Config` is the default network's. Each other embedder has a subclass with its own defaults, which `Config.load` picks.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tck.base.addresses import shown
from tck.base.files import PathLike
from tck.base.neighbours import Search
from tck.errors import TckError, first_line

Count = Annotated[int, Field(ge=1, strict=True)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Rejected = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=16, le=1024)]
Width = Annotated[int, Field(ge=2, le=4096)]
Framing = Literal["whole", "middle", "box"]
PAPER_SIZE = 72  # pixels
MOST_ZONES = 500


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkConfig(Section):
    kind: Literal["pretrained"] = "pretrained"
    embedding: Width = 128
    layout: Literal["coarse", "fine"] = "coarse"
    deep: bool = True


class LossConfig(Section):
    kind: Literal["infonce", "margin"] = "infonce"
    layer: Literal["embedding", "logits"] = "embedding"
    weight: NonNegative = 1.0
    margin: Positive = 8.0
    temperature: Positive = 0.2  # the closed form has its pictures right already, so only a soft loss teaches more


class TrainingConfig(Section):
    optimizer: Literal["muon", "adamw", "sgd"] = "adamw"
    learning_rate: Positive = 0.007
    weight_decay: NonNegative = 0.0
    labelled: Count = 12
    pairs: Annotated[int, Field(ge=2)] = 10
    alternate: bool = False


class AugmentConfig(Section):
    geometry: bool = True
    mirror: bool = True
    exposure: bool = True
    colour: bool = True
    blur: bool = True
    backdrop: bool = True


class FootageConfig(Section):
    every_frame: bool = False
    far_pairs: Share = 0.7


class GalleryConfig(Section):
    classifier: Literal["knn", "softmax"] = "knn"
    spread: bool = True
    per_class: Count | None = 32
    neighbours: Count = 64  # enough that a rival class is among them, so the best score says how close the vote was
    temperature: Positive = 0.12
    discount: Fraction = 0.6
    lone_weight: Annotated[float, Field(ge=1, le=4)] = 2.0
    search: Search = "auto"
    reject: Rejected | None = None
    relative: bool = False


class FinderConfig(Section):
    steps: Count | None = None
    side: Annotated[int, Field(ge=128, le=2048, multiple_of=128)] = 512
    learning_rate: Positive = 0.01
    teacher: bool = True
    rounds: Annotated[int, Field(ge=0, le=10)] = 2


class ZoneConfig(Section):
    name: str
    points: Annotated[tuple[tuple[float, float], ...], Field(min_length=3)]


class ZonesConfig(Section):
    size: tuple[Count, Count]  # the width and height that the points refer to
    zone: Annotated[tuple[ZoneConfig, ...], Field(min_length=1, max_length=MOST_ZONES)]


class DescriptorConfig(Section):
    saliency: bool = True
    codebook: Width = 1024
    square_root: bool = True


class LayerConfig(Section):
    """One SCaLE layer. `pull` is the paper's λ and `push` its μ; unset sizes are chosen from the data."""

    width: Count | None = None
    shrink: Fraction | None = None
    pull: Share = 0.6
    push: Share = 0.39
    neighbours: Count | None = None
    classmates: Annotated[int, Field(ge=0)] = 16
    kernels: Count | None = None
    kernel_width: Positive | Literal["auto", "paper"] = "auto"
    ridge: NonNegative | Literal["auto"] = "auto"
    whiten: bool = True
    iterations: Annotated[int, Field(ge=0)] = 100

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        if self.pull + self.push > 1 + 1e-9:
            raise ValueError(f"pull (λ) + push (μ) is {self.pull + self.push:g}, but must be from 0 to 1")
        return self


class CascadeConfig(Section):
    layers: Annotated[tuple[LayerConfig, ...], Field(min_length=1)] = (LayerConfig(), LayerConfig())
    check: bool = True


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


class StatesNetwork(Section):
    kind: Literal["pretrained"] = "pretrained"


class StatesGallery(GalleryConfig):
    per_class: Count | None = 192


class StatesConfig(Config):
    """The default network's, for zones."""

    embedder = "states"
    size: Size = 64
    framing: Framing = "whole"
    network: StatesNetwork = StatesNetwork()  # type: ignore[assignment]
    gallery: StatesGallery = StatesGallery()


class ScratchNetwork(Section):
    kind: Literal["convnet", "paper"] = "convnet"
    width: Annotated[int, Field(ge=4, le=512)] = 32
    embedding: Width = 128
    detail: bool = True


class ScratchLoss(LossConfig):
    temperature: Positive = 0.08


class ScratchTraining(TrainingConfig):
    optimizer: Literal["muon", "adamw", "sgd"] = "muon"
    learning_rate: Positive = 0.015
    weight_decay: NonNegative = 0.05
    labelled: Count = 24
    pairs: Annotated[int, Field(ge=2)] = 36


class ScratchGallery(GalleryConfig):
    neighbours: Count = 8
    temperature: Positive = 0.05
    discount: Fraction = 0.38
    lone_weight: Annotated[float, Field(ge=1, le=4)] = 1.0
    reject: Rejected | None = 0.05


class ConvnetGallery(ScratchGallery):
    discount: Fraction = 0.8


class DescriptorGallery(ScratchGallery):
    per_class: Count | None = None
    discount: Fraction = 1.0  # their distances all lie close together, so any discount would decide every vote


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
