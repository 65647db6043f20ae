"""Try: answers for the camera and for dropped photos and clips, and correcting them."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from starlette.responses import Response

from tck.base.files import replacing
from tck.base.progress import Progress
from tck.data.pictures import content_key
from tck.errors import TckError, first_line
from tck.media.images import read_image
from tck.media.paths import is_video, media_under
from tck.media.source import Recording
from tck.media.video import RATE, Frame, Reader
from tck.model.recogniser import Recogniser
from tck.studio import pictures
from tck.studio.actions import correcting
from tck.studio.answers import answer, answers, bounded
from tck.studio.intake import uploads
from tck.studio.intake.reading import media_in, unzip_in
from tck.studio.intake.shelves import Box, checked_box, checked_name
from tck.studio.wording import plain, warnings_heard
from tck.studio.workspace import Values, Workspace

MOST_FRAMES = 3600  # of a timeline; a clip of over five minutes is sampled more thinly
FRAME_SIDE = 640  # pixels, at most, of a frame that is kept to be shown


def _frame_file(clip: Path, time: float) -> Path:
    return clip.with_name(f".{content_key(ascii(clip.name).encode())}") / f"{round(1000 * time)}.jpg"


class _Shown(Recording):
    """Keeps each frame that the model is given, for the page to play and scrub through."""

    def _arrivals(self, rate: float, progress: Progress, stop: threading.Event) -> Iterator[Frame]:
        for frame in super()._arrivals(rate, progress, stop):
            if not (file := _frame_file(self.path, frame.time)).exists():
                with replacing(file) as draft:
                    draft.write_bytes(pictures.jpeg(frame.pixels(FRAME_SIDE), FRAME_SIDE))
            yield frame


class Timeline(threading.Thread):
    """One model's answers along one clip, which the page fetches as they come."""

    def __init__(self, subject: tuple, clip: Path, recogniser: Recogniser) -> None:
        super().__init__(daemon=True)
        reader = Reader(clip)
        shape = next(iter(reader)).shape
        self.subject = subject
        self.seconds = reader.seconds
        self.answers: list[Values] = []
        self.remarks: list[object] = []
        self.stopping = threading.Event()
        fps = min(RATE, MOST_FRAMES / max(self.seconds, 1))
        self._coming = answers(recogniser, _Shown(clip), fps, shape)
        self.start()

    def run(self) -> None:
        with warnings_heard() as warnings:
            try:
                for each in self._coming:
                    if self.stopping.is_set():
                        return
                    if len(self.answers) > MOST_FRAMES:  # its header did not say how long it is
                        warnings.append(f"Only the first {each['time']:.0f} seconds are shown.")
                        break
                    self.answers.append(each)
            except Exception as error:  # nobody watches this thread, so the page must say what went wrong
                warnings.append(error if isinstance(error, TckError) else f"{first_line(error)}.")
        self.remarks = list(dict.fromkeys(warnings))

    def stop(self) -> None:
        self.stopping.set()
        self.join()


class Trying:
    """Dropped files stay in their batch, and are deleted when the page is done with them."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._timelines: dict[str, Timeline] = {}  # by batch
        self._changing = threading.Lock()

    def look(self, content: Any, threshold: float | None = None) -> Values:
        """At a frame of the camera."""
        return self._answer(read_image(content, "The picture"), threshold)

    def look_at(self, batch: str, path: str, threshold: float | None = None) -> Values:
        return self._answer(read_image(self._file(batch, path)), threshold)

    def _answer(self, image: np.ndarray, threshold: float | None) -> Values:
        recogniser = self.workspace.recogniser().at_threshold(threshold)
        return answer(recogniser, bounded(image))

    def tried(self, batch: str) -> list[Values]:
        folder = uploads.batch_folder(self.workspace, batch)
        faults: list[TckError] = []
        unzip_in(folder, faults.append)
        if faults and not media_in(folder):
            raise faults[0]
        return [{"path": file.relative_to(folder).as_posix(), "clip": is_video(file)} for file in media_under(folder)]

    def tried_picture(self, batch: str, path: str, side: int = pictures.VIEW) -> Response:
        return pictures.served(pictures.jpeg(pictures.still(self._file(batch, path)), max(side, 1)))

    def tried_frame(self, batch: str, path: str, time: float) -> Response:
        return pictures.served(_frame_file(self._file(batch, path), time).read_bytes())

    def timeline(self, batch: str, path: str, threshold: float | None = None, start: int = 0) -> Values:
        """The answers from number `start` on. They begin afresh whenever the model is another."""
        model = self.workspace.trained()
        subject = (path, threshold, model.learned)
        with self._changing:
            timeline = self._timelines.get(batch)
            if not timeline or timeline.subject != subject:
                self._stop(batch)
                recogniser = self.workspace.recogniser().at_threshold(threshold)
                timeline = Timeline(subject, self._file(batch, path), recogniser)
                self._timelines[batch] = timeline
        done = not timeline.is_alive()  # first, or the last answers could be missed
        remarks = [plain(self.workspace, remark) for remark in timeline.remarks]
        return {"answers": timeline.answers[start:], "done": done, "seconds": timeline.seconds, "remarks": remarks}

    def forget(self, batch: str) -> None:
        with self._changing:
            self._stop(batch)
        uploads.forget(self.workspace, batch)

    def _stop(self, batch: str) -> None:
        if timeline := self._timelines.pop(batch, None):
            timeline.stop()

    def correct(
        self,
        batch: str,
        path: str,
        time: float | None = None,
        name: str | None = None,
        box: Box | None = None,
        nothing: bool = False,
        zone: str | None = None,
    ) -> Values:
        """With no `name`, it is not one of the user's; or in a box there is `nothing` at all. Says what else moved."""
        if (self.workspace.kind == "name") != (box is None) or (self.workspace.kind == "states") != bool(zone):
            raise TckError("The model has changed its kind. Try the picture again.")
        file = self._file(batch, path)
        tried = correcting.Tried(self.workspace, file, pictures.still(file, time))
        name = None if name is None else checked_name(name)
        if zone:
            said = tried.name_zone(zone, checked_name(name or ""))
        else:
            said = tried.correct_box(name, checked_box(box), nothing) if box else tried.correct_whole(name)
        return {"moved": " ".join(said), "pending": correcting.TO_TRAIN in said} if said else {}

    def _file(self, batch: str, path: str) -> Path:
        if not (file := uploads.place_in(self.workspace, batch, path)).is_file():
            raise TckError(f"{path}: is no longer here. Drop it again.")
        return file
