"""The tables in which another embedder has other keys or defaults."""

from typing import Annotated, Literal

from pydantic import Field

from tck.config.sections import (
    Count,
    Fraction,
    GalleryConfig,
    LossConfig,
    NonNegative,
    Positive,
    Rejected,
    Section,
    TrainingConfig,
    Width,
)


class StatesNetwork(Section):
    kind: Literal["pretrained"] = "pretrained"


class StatesGallery(GalleryConfig):
    per_class: Count | None = 192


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
