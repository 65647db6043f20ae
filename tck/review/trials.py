"""A model tried on test pictures: of one thing each, or scenes with boxes. Either gives figures and a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tck.base.devices import Device
from tck.base.progress import Progress, silent
from tck.errors import OnError
from tck.formats.boxes import read_boxes
from tck.locate.locator import Crop
from tck.model.model import Model
from tck.model.recogniser import Recogniser
from tck.review import findings
from tck.review.diagnosis import Diagnosis, pixel_accuracy
from tck.review.finder_findings import Tally, finder_steps, finder_verdict
from tck.review.gaps import Gap, naming_gaps
from tck.review.matching import Tried, summarise_finding, try_on
from tck.review.scoring import Scored, score, summarise
from tck.review.tallies import tally_photos, tally_scenes

MOST_COMPARED = 2000  # labelled pictures; with more, comparing pixels takes too long for a verdict to wait on it


@dataclass(frozen=True)
class Trial:
    """As it stands, a trial on no pictures at all."""

    model: Model

    @cached_property
    def scored(self) -> Scored | None:
        """The vote on each picture that shows one thing."""
        return None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `tck evaluate --json` prints."""
        return {}

    def verdict(self) -> tuple[str, str]:
        """A tone (good, fair, poor or open) and the sentence."""
        return findings.verdict(len(self.model.classes), None, None)

    def advice(self, diagnosis: Diagnosis, doubts: int, unreached: float) -> list[findings.Advice]:
        """Given how many labels look wrong, and the share of the footage that no label reaches."""
        return findings.next_steps(self.model.examples, self.summary, diagnosis, doubts, unreached)

    def sections(self) -> dict[str, Any]:
        """Its part of the report."""
        return {}


@dataclass(frozen=True)
class NamingTrial(Trial):
    pictures: Scored

    @cached_property
    def scored(self) -> Scored:
        return self.pictures

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.pictures)

    @cached_property
    def _pixel_accuracy(self) -> float:
        return pixel_accuracy(self.model.gallery, self.pictures)

    def verdict(self) -> tuple[str, str]:
        compares = self.summary["count"] and (self.model.examples.given[:, 0] >= 0).sum() <= MOST_COMPARED
        pixels = self._pixel_accuracy if compares else None
        tone, sentence = findings.verdict(len(self.model.classes), self.summary, pixels)
        if tone in ("good", "fair") and self._gaps:
            return self._gaps[0].verdict(findings.naming_figure(self.summary))
        return tone, sentence

    def advice(self, diagnosis: Diagnosis, doubts: int, unreached: float) -> list[findings.Advice]:
        steps = [step for step in super().advice(diagnosis, doubts, unreached) if step != findings.NOTHING_TO_MEND]
        return [*(gap.advice for gap in self._gaps), *steps] or [findings.NOTHING_TO_MEND]

    @cached_property
    def _gaps(self) -> list[Gap]:
        return naming_gaps([item.labels for item in self.pictures.items], self.pictures.own, self.model.classes)

    def sections(self) -> dict[str, Any]:
        from tck.review.content import test_section  # it loads the plotting library

        if not self.summary["count"]:
            return {}
        section = test_section(self.model.gallery, self.pictures, self.summary)
        return {"test": {**section, "pixel_accuracy": self._pixel_accuracy}}


@dataclass(frozen=True)
class FinderTrial(Trial):
    """Of a model that finds; as it stands, on no pictures."""

    @cached_property
    def tally(self) -> Tally | None:
        return None

    def verdict(self) -> tuple[str, str]:
        return finder_verdict(self.tally, self.model.classes)

    def advice(self, diagnosis: Diagnosis, doubts: int, unreached: float) -> list[findings.Advice]:
        steps = [*findings.label_checks(doubts), *finder_steps(self.tally, self.model.classes)]
        return steps or [findings.NOTHING_TO_MEND]


@dataclass(frozen=True)
class PhotoTrial(FinderTrial, NamingTrial):
    """Its accuracy is that of naming the likeliest region, which a model may never give as a find."""

    @cached_property
    def tally(self) -> Tally | None:
        return tally_photos(self.pictures)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return {**summarise(self.pictures), "recall": self.tally.recall if self.tally else None}


@dataclass(frozen=True)
class FindingTrial(FinderTrial):
    scenes: Sequence[Tried]

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise_finding(self.scenes, self.model.classes, self.model.head.calibration.threshold)

    @cached_property
    def tally(self) -> Tally:
        threshold = self.model.head.calibration.threshold
        return tally_scenes(self.scenes, self.model.classes, threshold, self.summary["map50"])

    def sections(self) -> dict[str, Any]:
        from tck.review.scenes import scenes_section

        section = scenes_section(self.scenes, self.model.head.calibration.threshold, self.model.classes)
        return {"scenes": {**section, "summary": self.summary}}


def trial_of(
    model: Model,
    labelled: Path | None,
    device: Device = "auto",
    crop: Crop | str | None = None,
    on_error: OnError = None,
    progress: Progress = silent,
    with_thumbnails: bool = True,
) -> Trial:
    """Only the summary can do without thumbnails."""
    if labelled is None:
        return FinderTrial(model) if model.finds else Trial(model)
    if model.locator_kind.takes_boxes and (scenes := read_boxes(labelled, "test")):
        recogniser = Recogniser.of(model, device, crop)
        return FindingTrial(model, try_on(recogniser, scenes, on_error, progress, set(model.own_keys)))
    kind = PhotoTrial if model.finds else NamingTrial
    return kind(model, score(model, labelled, device, crop, on_error, progress, with_thumbnails))
