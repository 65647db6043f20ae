"""The gallery: which samples carry which class, which of them vote, and how sure the vote may be."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from tck.config import GalleryConfig
from tck.gallery.calibration import calibrate_on_probes
from tck.gallery.samples import Samples
from tck.gallery.vote import DISTANCE_FLOOR, Calibration, Voter
from tck.neighbours import Index


@dataclass(frozen=True)
class Gallery:
    classes: list[str]
    samples: Samples
    labels: np.ndarray  # like samples.given, after spreading
    probes: np.ndarray  # embeddings of augmented copies of some samples, for calibration
    probe_rows: np.ndarray
    softmax: np.ndarray | None = None
    entries: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # the samples that vote
    calibration: Calibration = field(default_factory=Calibration)

    def enrolled(self, config: GalleryConfig) -> "Gallery":
        """Chooses the entries afresh and, unless photos from service did, the calibration."""
        if not self.classes:
            return self
        chosen = [self._representatives(number, config.per_class) for number in range(len(self.classes))]
        gallery = dataclasses.replace(self, entries=np.unique(np.concatenate(chosen)))
        if self.calibration.from_service:
            return gallery
        usable = self.labels[self.probe_rows, 0] >= 0
        rows = self.probe_rows[usable]
        calibration = calibrate_on_probes(
            gallery.voter(config),
            self.samples,
            gallery.entries,
            self.probes[usable],
            rows,
            self.labels[rows],
            config.reject,
        )
        return dataclasses.replace(gallery, calibration=calibration)

    def _representatives(self, number: int, limit: int | None) -> np.ndarray:
        rows = np.flatnonzero((self.labels == number).any(axis=1))
        if limit is None or len(rows) <= limit:
            return rows
        photos, frames = rows[self.samples.clip[rows] < 0], rows[self.samples.clip[rows] >= 0]
        photos = self._medoids(photos, max(limit - len(frames), (limit + 1) // 2))
        return np.concatenate([photos, self._medoids(frames, limit - len(photos))])

    def _medoids(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Typical members, not extreme ones: the extremes are where spreading goes wrong."""
        rows = rows[np.sort(np.unique(self.samples.embedding[rows], axis=0, return_index=True)[1])]
        if len(rows) <= count or not count:
            return rows[:count]
        points = self.samples.embedding[rows]
        centres = points[np.linspace(0, len(rows) - 1, count).astype(int)]
        for _ in range(5):
            owner = Index(centres, "brute").nearest(points)[1][:, 0]
            centres = np.stack([points[owner == at].mean(axis=0) for at in np.unique(owner)])
        return rows[np.unique(Index(points, "brute").nearest(centres)[1])]

    def voter(self, config: GalleryConfig) -> Voter:
        embeddings, labels = self.samples.embedding[self.entries], self.labels[self.entries]
        variance = max(float(embeddings.var(axis=0).sum()), 1e-6)
        discounts = (config.discount or 1.0) ** (np.bincount(labels[labels >= 0])[labels[:, 0]] ** -0.5)
        return Voter(
            points=embeddings,
            discounts=(discounts / discounts.max()).astype(np.float32),
            labels=labels,
            classes=len(self.classes),
            neighbours=min(config.neighbours, len(embeddings)),
            temperature=config.temperature * variance,
            floor=DISTANCE_FLOOR * variance,
            calibration=self.calibration,
            softmax=self.softmax,
            search=config.search,
        )

    def take(self, rows: np.ndarray) -> "Gallery":
        """Keeps the samples at ascending `rows`, and their probes. Enrol the result before it votes."""
        kept = np.isin(self.probe_rows, rows)
        return dataclasses.replace(
            self,
            samples=self.samples.take(rows),
            labels=self.labels[rows],
            probes=self.probes[kept],
            probe_rows=np.searchsorted(rows, self.probe_rows[kept]),
            entries=self.entries[:0],
        )
