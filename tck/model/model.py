"""A model: one state of a model folder, or one that is about to be saved."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tck.base.arrays import arrays_from
from tck.base.devices import Device
from tck.base.files import PathLike
from tck.data.collection import Collection
from tck.data.examples import Examples
from tck.data.keeping import Keeping
from tck.data.marks import Role
from tck.data.sources import corrected_scenes, source_key
from tck.embedders.descriptors import Descriptors
from tck.embedders.embedder import ONNX_FILE, Embedder
from tck.errors import Remedy, TckError, first_line
from tck.heads import HEADS
from tck.heads.calibrator import Calibrator
from tck.heads.gallery import Gallery
from tck.heads.head import STORED, Head, HeadSettings
from tck.locate import locator_class
from tck.locate.locator import Learned, Locator
from tck.model import contents, format_1, format_2, format_3
from tck.model.desk import Desk
from tck.model.folder import (
    COLLECTION_FILE,
    DESK_FILE,
    EXAMPLES_FILE,
    FORMAT_VERSION,
    HEAD_FILE,
    MANIFEST,
    PROBES_FILE,
    SCENERY_FILE,
    STORE,
    VECTORS_FILE,
    Manifest,
    damaged,
    digest,
    read_file,
    read_manifest,
)
from tck.model.grey import needing_colour

# An edit checks the state that it saves, and the next edit starts from that state: one reading serves both.
_last_read: dict[str, tuple[Collection, Examples]] = {}


@dataclass(frozen=True, eq=False)
class Model:
    """Each part is read when it is first used, so that answering never loads the pictures."""

    folder: Path
    manifest: Manifest
    unsaved: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.manifest["classes"])

    @property
    def is_trained(self) -> bool:
        """Until it is, it has only a desk."""
        return "untrained" not in self.manifest

    @property
    def config(self) -> Mapping[str, Any]:
        """As it was resolved for training."""
        return self.manifest["config"]

    @property
    def settings(self) -> Mapping[str, Any]:
        """Those that the user stated."""
        return self.manifest["settings"]

    @property
    def head_settings(self) -> HeadSettings:
        return HeadSettings.of(self.config["gallery"])

    @property
    def lineage(self) -> list[str]:
        """An id for each state that led to this one, and last its own. A change that is undone drops out."""
        return [*self.manifest.get("lineage", ()), self.manifest.get("state", "")]

    @cached_property
    def learned(self) -> str:
        """Equal for two states that differ only in their desks and their histories."""
        files = sorted(entry for entry in self.manifest["files"].items() if entry[0] != DESK_FILE)
        return digest(ascii([files, self.classes, self.manifest.get("calibration")]).encode())[:16]

    @property
    def locator_kind(self) -> type[Locator]:
        return locator_class(self.config)

    @property
    def for_locator(self) -> Learned:
        return Learned(self.config, self.read)

    @property
    def keeping(self) -> Keeping:
        return self.locator_kind.keeping(self.config)

    @property
    def prior(self) -> Calibrator:
        """What the calibrator is fitted from after each change. An earlier format kept only the result."""
        if "prior" in self.manifest:
            return Calibrator(**self.manifest["prior"])
        # The pictures on which its threshold was set are not all kept, so the threshold stays.
        return Calibrator(**{**self.manifest["calibration"], "reject": 0})

    def read(self, name: str) -> bytes:
        """A file of the model, checked against the manifest."""
        with self._reading():
            content = self.unsaved[name] if name in self.unsaved else read_file(self.folder, self.manifest, name)
        return format_3.reading_every_pixel(content) if name == ONNX_FILE and self._is_of_earlier_format else content

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile) as error:
            raise damaged(self.folder, f"{MANIFEST} does not describe it: {first_line(error)}") from error

    def require_classes(self) -> None:
        if not self.classes:
            raise TckError(f"{self.folder}: has no classes yet.", Remedy.ADD_CLASSES)

    def embedder(self, device: Device = "auto") -> Embedder:
        with self._reading():
            return (Descriptors if self.config["features"] else Embedder)(self.read, self.config, device)

    def embeds_as(self, other: "Model") -> bool:
        return bool(self.manifest["files"].get(ONNX_FILE) == other.manifest["files"].get(ONNX_FILE))

    @cached_property
    def _vectors(self) -> np.ndarray:
        return arrays_from(self.read(VECTORS_FILE))["vectors"]

    @cached_property
    def head(self) -> Head:
        with self._reading():
            weights = arrays_from(self.read(HEAD_FILE))
            points = self._vectors[weights.pop("entries")]
            vectors = {"others": self._vectors[weights.pop("others", [])], "blind": weights.pop("blind", points[:0])}
            stored = {name: weights.pop(name) for name in STORED if name in weights}
            if stored["labels"].max(initial=-1) + 1 != len(self.classes):
                raise ValueError("its classes are not the head's")
            calibrator = Calibrator(**self.manifest["calibration"])
            parts: dict[str, Any] = {"settings": self.head_settings, "calibrator": calibrator, **vectors, **stored}
            return HEADS[self.manifest["head"]](self.classes, points, weights=weights, **parts)

    @property
    def _is_of_earlier_format(self) -> bool:
        return self.is_trained and self.manifest["format_version"] < FORMAT_VERSION

    @property
    def _is_of_format_2(self) -> bool:
        return self.is_trained and EXAMPLES_FILE not in self.manifest["files"]

    @cached_property
    def _contents(self) -> tuple[Collection, Examples]:
        def open_pack(name: str) -> Path | bytes:
            return self.unsaved.get(name) or self.folder / STORE / self.manifest["files"][name]

        with self._reading():
            if self._is_of_format_2:
                return format_2.read_contents(self.manifest, self.read, open_pack)
            tables = [digest(self.read(name)) for name in (COLLECTION_FILE, EXAMPLES_FILE)]
            unsaved = {name for name in self.unsaved if name.startswith(f"{STORE}/")}
            key = ascii((self.folder.absolute(), tables, self.classes, unsaved))
            if (found := _last_read.get(key)) is None:
                found = contents.read_contents(self.read, open_pack, self.classes, self.config["multi_label"])
                _last_read.clear()
                _last_read[key] = found
            return found

    @property
    def collection(self) -> Collection:
        """What the user gave."""
        return self._contents[0]

    @property
    def examples(self) -> Examples:
        """What the embedder was shown."""
        return self._contents[1]

    @cached_property
    def own_keys(self) -> list[int]:
        """Of the photos and the labelled clips that it may have learned from. A test on those flatters it."""
        held = self.collection
        clips = set(held.source[held.is_frame & (held.given[:, 0] >= 0)])
        photos = held.key[~held.is_frame & ~held.has_role(Role.TEST)].tolist()
        return sorted({*photos, *corrected_scenes(held.source), *map(source_key, clips)})

    @cached_property
    def taught(self) -> dict[str, list[int]]:
        return self.collection.taught

    @cached_property
    def needing_colour(self) -> list[str]:
        """The classes that it must not name in a grey picture. Zones have been taught those."""
        return [] if self.config.get("zones") else needing_colour(self.gallery, self.embedder("cpu"), self.head)

    @cached_property
    def desk(self) -> Desk:
        with self._reading():
            return Desk.from_bytes(self.read(DESK_FILE)) if self.has_desk else Desk()

    def with_desk(self, change: Callable[[Desk], Desk]) -> "Model":
        """A model that has no desk gets none."""
        return self.with_files({DESK_FILE: change(self.desk).to_bytes()}) if self.has_desk else self

    @property
    def has_desk(self) -> bool:
        return DESK_FILE in self.manifest["files"]

    @property
    def lacks(self) -> str | None:
        """What an earlier format did not keep, in words for whoever trains it again."""
        return format_2.FINDER_LACKS if SCENERY_FILE in self.manifest["files"] else self.manifest.get("lacks")

    @cached_property
    def gallery(self) -> Gallery:
        with self._reading():
            if len(self._vectors) != len(self.examples):
                raise ValueError("it has not one vector a picture")
            rows = arrays_from(self.read(HEAD_FILE))
            others = rows.get("others", np.zeros(0, np.int64))
            probes = arrays_from(self.read(PROBES_FILE))
            return Gallery(self.examples, self._vectors, rows["entries"], others=others, **probes)

    def with_files(self, files: Mapping[str, bytes], **entries: Any) -> "Model":
        """With these files and entries of the manifest, in place of any of their names."""
        digests = self.manifest["files"] | {name: digest(content) for name, content in files.items()}
        return Model(self.folder, {**self.manifest, "files": digests, **entries}, {**self.unsaved, **files})

    def with_calibrator(self, calibrator: Calibrator) -> "Model":
        return self.with_files({}, prior=dataclasses.asdict(self.prior), calibration=dataclasses.asdict(calibrator))

    def with_collection(self, collection: Collection) -> "Model":
        """For a change that alters nothing that it has learned."""
        return self.with_contents(collection, self.gallery, self.head)

    def with_contents(self, collection: Collection, gallery: Gallery, head: Head) -> "Model":
        packs = {self.folder / name: name for name in self.manifest["files"] if name.startswith(f"{STORE}/")}
        files, kept = contents.content_files(collection, gallery, head, packs)
        gone = {*packs.values(), SCENERY_FILE} - set(kept)
        others = {name: value for name, value in self.manifest["files"].items() if name not in gone}
        model = dataclasses.replace(self, manifest={**self.manifest, "files": others, "lacks": self.lacks})
        return model.with_files(files, classes=list(head.classes), head=head.kind).with_calibrator(head.calibrator)

    def in_this_format(self) -> "Model":
        if not self._is_of_earlier_format:
            return self
        model = self.with_contents(self.collection, self.gallery, self.head)
        model = model.with_files({ONNX_FILE: self.read(ONNX_FILE)}, format_version=FORMAT_VERSION)
        return dataclasses.replace(model, manifest=format_3.without_picture_files(model.manifest))


def open_state(folder: Path, manifest: Manifest) -> Model:
    """The model that a manifest of any format describes."""
    model = Model(folder, manifest)
    if manifest["format_version"] == 1:
        with model._reading():
            model = Model(folder, *format_1.migrated(manifest, model.read))
    if model.is_trained:
        _ = model.head  # a model that opens can answer
    return model


def require_trained(model: Model) -> Model:
    if not model.is_trained:
        raise TckError(f"{model.folder}: has not been trained yet. Train it in tck studio.")
    return model


def load_model(path: PathLike) -> Model:
    return require_trained(load_state(Path(path)))


def load_state(folder: Path) -> Model:
    """Trained or not."""
    while True:
        manifest = read_manifest(folder)
        try:
            return open_state(folder, manifest)
        except TckError:
            if read_manifest(folder) == manifest:  # else another command changed it while we read
                raise
