"""The tables of a settings file, with the default network's values."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tck.base.neighbours import Search

Count = Annotated[int, Field(ge=1, strict=True)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Rejected = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=16, le=1024)]
Width = Annotated[int, Field(ge=2, le=4096)]
Framing = Literal["whole", "middle", "box"]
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
